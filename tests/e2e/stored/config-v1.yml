setup: python -m venv "$ARCHDIFF_ENV"
python_path: [., src]
from_head: export.py
link: [checkpoints/]
models:
  - &small
    name: small
    export: python export.py --out "$ARCHDIFF_OUT"
    paths: [src/**]
    measure: {samples: 2, atol: 1e-4}
  - name: vad
    files: models/*.onnx
dims: {batch: 2}
thresholds:
  model_size_bytes: {warn: 5 %, block: 10 MB}
fail_on: [regression, major]
ignore: weights
comment: on-change
