"""Small models with real weights, for the tests of metrics and measurement."""

import numpy as np
import onnx
from onnx import numpy_helper

HEADER = """<ir_version: 10,
    opset_import: ["": 21, "custom": 1, "ai.onnx.ml": 3, "com.microsoft": 1]> main """


def weights(*shape, seed=0):
    return (np.random.default_rng(seed).standard_normal(shape) / shape[-1] ** 0.5).astype(
        np.float32
    )


def build(model):
    """From a graph in text syntax, perhaps paired with its initializers by name."""
    if isinstance(model, onnx.ModelProto):
        return model
    text, tensors = (model, {}) if isinstance(model, str) else model
    built = onnx.parser.parse_model(HEADER + text)
    built.graph.initializer.extend(
        numpy_helper.from_array(array, name) for name, array in tensors.items()
    )
    return built


def save(folder, base, head, name="model.onnx", **options):
    paths = [folder / side / name for side in ("base", "head")]
    for path, model in zip(paths, (base, head), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        onnx.save(build(model), path, **options)
    return paths


def layers(seeds, prefix="layers", width=16, batch="batch", element="float", activations=()):
    """A MatMul and an activation for each seed. Layer n has `activations[n]`, or else Tanh."""
    port = f"{element}[{batch}, {width}]"
    nodes, tensors = [], {}
    for n, seed in enumerate(seeds):
        op = dict(activations).get(n, "Tanh")
        name = f"{prefix}.{n}.weight"
        tensors[name] = weights(width, width, seed=seed).astype(
            np.float32 if element == "float" else element
        )
        nodes.append(
            f'm{n} = MatMul(x{n}, "{name}") ["/{prefix}.{n}/act/{op}"] x{n + 1} = {op}(m{n})'
        )
    return f"({port} x0) => ({port} y) {{ {' '.join(nodes)} y = Identity(x{len(nodes)}) }}", tensors
