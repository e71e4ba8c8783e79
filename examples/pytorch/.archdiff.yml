export: python export.py --out "$ARCHDIFF_OUT"
from_head: [export.py]
python_path: [., ../../python] # for archdiff.record, in place of the wheel
dims: {batch: 1, length: 128}
