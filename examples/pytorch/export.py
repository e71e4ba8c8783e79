"""Writes the classifier as ONNX."""

import argparse
from pathlib import Path

import archdiff
import torch
from model import Classifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder to write into")
    out = parser.parse_args().out

    torch.manual_seed(0)  # or every weight would differ between base and head
    model = Classifier().eval()
    torch.onnx.export(
        model,
        (torch.zeros(2, 8, dtype=torch.int64),),
        out / "classifier.onnx",
        output_names=["logits"],
        dynamic_shapes={"tokens": {0: "batch", 1: "length"}},
        opset_version=20,
        external_data=False,
    )
    # Other tokens and sizes than were traced, so that archdiff can hold the export to the model.
    archdiff.record(out / "classifier.onnx", model, (torch.randint(32, (3, 11)),))


if __name__ == "__main__":
    main()
