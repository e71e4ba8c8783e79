"""A small stack of layers, named as PyTorch's exporter would, with a hook for every usual edit."""

from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


@dataclass
class Stack:
    layers: tuple = (0, 1, 2, 3, 4, 5)  # each number stands for one layer's weights
    silu_in: tuple = ()
    fused_norm: bool = False
    epsilon: float = 1e-6
    width: int = 8
    seed: int = 0
    frozen: tuple = ()
    dtype: type = np.float32
    quantized: bool = False
    cache: bool = False
    batch: object = 2
    opset: int = 20
    names: str = "nodes"  # or "metadata", "weights", "none"
    graph: onnx.GraphProto = field(default_factory=lambda: onnx.GraphProto(name="stack"))

    def node(self, module, op, *inputs, outputs=1, **attributes):
        names = [f"v{len(self.graph.node)}_{i}" for i in range(outputs)]
        node = helper.make_node(op, inputs, names, **attributes)
        if self.names == "nodes":
            node.name = f"/{module.replace('.', '/')}/{op}"
            if twins := sum(other.name.startswith(node.name) for other in self.graph.node):
                node.name += f"_{twins}"
        elif self.names == "metadata":
            scopes = repr(["", module, op.lower()])
            trace = 'File "/home/runner/work/model.py", line 7, in forward'
            node.metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
            node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
        self.graph.node.append(node)
        return names[0] if outputs == 1 else names

    def constant(self, values, name=None, dtype=None):
        named = name and self.names != "none"
        name = name if named else f"c{len(self.graph.initializer)}"
        array = np.asarray(values, dtype or self.dtype)
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def random(self, layer, part, *shape):
        seed = 0 if layer in self.frozen else self.seed
        return np.random.default_rng([seed, layer, part]).uniform(-1, 1, shape)

    def port(self, ports, name):
        ports.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [self.batch, 8]))
        return name

    def dense(self, module, x, weight):
        if not self.quantized:
            return self.node(module, "MatMul", x, self.constant(weight, f"{module}.weight"))
        small, scale, zero = self.node(module, "DynamicQuantizeLinear", x, outputs=3)
        # In 7 bits: with 8, ONNX Runtime saturates on processors that lack VNNI.
        weight = self.constant(weight * 63, f"{module}.weight_quantized", np.int8)
        product = self.node(module, "MatMulInteger", small, weight, zero)
        scale = self.node(module, "Mul", scale, self.constant(1 / 63))
        return self.node(module, "Mul", self.node(module, "Cast", product, to=1), scale)

    def norm(self, module, x, scale):
        scale = self.constant(scale, f"{module}.weight")
        if self.fused_norm:
            return self.node(module, "LayerNormalization", x, scale)
        centred = self.node(module, "Sub", x, self.node(module, "ReduceMean", x))
        variance = self.node(module, "ReduceMean", self.node(module, "Mul", centred, centred))
        padded = self.node(module, "Add", variance, self.constant(self.epsilon))
        normal = self.node(module, "Div", centred, self.node(module, "Sqrt", padded))
        return self.node(module, "Mul", normal, scale)

    def layer(self, index, identity, x):
        at = f"encoder.layer.{index}"
        h = self.dense(f"{at}.intermediate", x, self.random(identity, 0, 8, self.width))
        if index in self.silu_in:
            gate = self.node(f"{at}.intermediate", "Sigmoid", h)
            h = self.node(f"{at}.intermediate", "Mul", h, gate)
        else:
            h = self.node(f"{at}.intermediate", "Gelu", h)
        h = self.dense(f"{at}.output", h, self.random(identity, 1, self.width, 8))
        for part in ("key", "value") if self.cache else ():
            past = self.port(self.graph.input, f"past_key_values.{index}.{part}")
            h = self.node(f"{at}.output", "Max", h, past)
        h = self.node(f"{at}.output", "Add", h, x)
        return self.norm(f"{at}.norm", h, self.random(identity, 2, 8))

    def model(self):
        x = self.port(self.graph.input, "x")
        half = self.dtype == np.float16
        x = self.node("input", "Cast", x, to=TensorProto.FLOAT16) if half else x
        for index, identity in enumerate(self.layers):
            x = self.layer(index, identity, x)
        x = self.node("head", "Softmax", x)
        if half:
            self.node("output", "Cast", x, to=TensorProto.FLOAT)
        self.graph.node[-1].output[0] = self.port(self.graph.output, "y")
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(self.graph, ir_version=10, opset_imports=opsets)


def stack(**edits):
    return Stack(**edits).model()


def text_model(text, ir_version=10):
    imports = '["": 21, "com.microsoft": 1, "ai.onnx.ml": 3, "local": 1]'
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: {imports}>{text}")


def save_sides(folder, base, head):
    """Each side is a model, or a dict from paths to models. Returns what `diff` takes."""
    for side, models in (("base", base), ("head", head)):
        for name, model in (models if isinstance(models, dict) else {"net": models}).items():
            path = folder / side / f"{name}.onnx"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return "base", "head"
