"""Exports the models in this folder, which the demo and the tests read without PyTorch.

Each is examples/pytorch with one edit. They were made with PyTorch 2.9 and onnxscript.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

HERE = Path(__file__).resolve().parent
DYNAMIC_SHAPES = 'dynamic_shapes={"tokens": {0: "batch", 1: "length"}}'
TRACED = {
    DYNAMIC_SHAPES: 'dynamo=False, input_names=["tokens"], '
    'dynamic_axes={"tokens": {0: "batch", 1: "length"}, "logits": {0: "batch"}}'
}


def export(name: str, *, patch: str = "", edits: dict[str, str] | None = None) -> None:
    """`edits` are replacements in export.py."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        shutil.copytree(HERE.parent / "pytorch", folder, dirs_exist_ok=True)
        if patch:
            subprocess.run(["git", "apply", HERE / patch], cwd=folder, check=True)
        script = folder / "export.py"
        for old, new in (edits or {}).items():
            script.write_text(script.read_text().replace(old, new))
        environment = os.environ | {"PYTHONPATH": str(HERE.parents[1] / "python")}
        subprocess.run([sys.executable, script, "--out", folder], env=environment, check=True)
        model = onnx.load(folder / "classifier.onnx")

    # Stack traces name the folders of this machine, which would differ from run to run.
    for node in model.graph.node:
        for entry in node.metadata_props:
            entry.value = entry.value.replace(str(folder), "/src").replace(sys.prefix, "/usr")
    onnx.save(model, HERE / f"{name}.onnx")


if __name__ == "__main__":
    export("base")
    export("tidied", patch="tidy-up.patch")
    export("window", patch="window.patch")
    export("training", edits={".eval()": ""})
    export("traced-base", edits=TRACED)
    export("traced-tidied", patch="tidy-up.patch", edits=TRACED)
