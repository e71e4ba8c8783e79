"""Writes the classifier as ONNX."""

import argparse
from pathlib import Path

import torch
from model import Classifier

FEATURES = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder to write into")
    out = parser.parse_args().out

    torch.manual_seed(0)  # or every weight would differ between base and head
    torch.onnx.export(
        Classifier(FEATURES).eval(),
        (torch.zeros(2, FEATURES),),
        out / "classifier.onnx",
        input_names=["features"],
        output_names=["logits"],
        dynamic_axes={"features": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=20,
        dynamo=False,  # needs no package beside torch and onnx
    )


if __name__ == "__main__":
    main()
