"""Pairs for the tests of the verdict, and its report in a form that is easy to assert."""

import re

import numpy as np
import onnx
from perf_models import build


class Judged:
    def __init__(self, report):
        self.report = report
        self.sub_model = report["models"][0]["sub_models"][0]
        self.results = self.sub_model["results"]
        self.verdict = self.results["verdict"]
        self.reason = self.results.get("reason", "")

    def findings(self, effect):
        return [finding for finding in self.sub_model["findings"] if finding["effect"] == effect]

    def said(self, effect):
        return [finding["summary"] for finding in self.findings(effect)]


def unary(body, port="float[batch, 8]", **tensors):
    text = f"({port} x) => ({port} y) {{ {body} }}"
    return text, {name: np.asarray(value) for name, value in tensors.items()}


def declared(model):
    """Its matrices have a type and a shape, and no values."""
    model = build(model)
    for tensor in [t for t in model.graph.initializer if len(t.dims) > 1]:
        model.graph.value_info.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
        model.graph.initializer.remove(tensor)
    return model


def model(text, **tensors):
    """With those of `tensors` and of the small constants below that the text names."""
    words = set(re.findall(r"\w+", text))
    return text, {k: np.asarray(v) for k, v in (CONSTANTS | tensors).items() if k in words}


def rewritten(text, old, new, **tensors):
    assert text.count(old) == 1
    return model(text, **tensors), model(text.replace(old, new), **tensors)


CONSTANTS = {
    **{name: np.int64(n) for n, name in enumerate(("ZERO", "ONE", "TWO"))},
    **{name: np.int64([n]) for n, name in enumerate(("AXIS0", "AXIS1", "AXIS2"))},
    "NOUGHT": np.float32(0),
    "UNIT": np.float32(1),
    "MASKED": np.float32(-1e9),
    "MINUS_INFINITY": np.float32(-np.inf),
}
