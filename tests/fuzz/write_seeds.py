"""write_seeds.py ARCHDIFF FOLDER: starting inputs for the fuzzers, from onnx's own test models."""

import subprocess
import sys
from pathlib import Path

import onnx


def edited(path):
    """The model with another op in its middle."""
    model = onnx.load(path)
    model.graph.node[len(model.graph.node) // 2].op_type = "Sum"
    return model.SerializeToString()


binary, folder = sys.argv[1], Path(sys.argv[2])
for target in ("model", "report", "window"):
    (folder / target).mkdir(parents=True, exist_ok=True)

data = Path(onnx.__file__).parent / "backend" / "test" / "data"
paths = [path for path in sorted(data.rglob("model.onnx")) if path.stat().st_size < 4000][::4]
for number, (base, head) in enumerate(zip(paths, paths[1:], strict=False)):
    second = b"<<head>>" + head.read_bytes() if number % 2 else b""
    (folder / "model" / f"seed-{number}").write_bytes(base.read_bytes() + second)
    (folder / "window" / f"seed-{number}").write_bytes(
        base.read_bytes() + b"<<head>>" + edited(base)
    )
    if number % 20 == 0:
        output = folder / "report" / f"seed-{number}"
        subprocess.run(
            [binary, "diff", base, head, "--format", "json", "--output", output], check=True
        )
