export: python export.py --out "$ARCHDIFF_OUT"
from_head: [export.py]
dims: {batch: 1, length: 128}
