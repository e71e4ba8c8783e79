"""Random networks of blocks, each of which has other ways to be written and ways to go wrong."""

import re
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import numpy_helper

WIDTH = 8
PORT = f"float[batch, seq, {WIDTH}]"
CONSTANTS = {
    "ZERO": np.float32(0),
    "HALF": np.float32(0.5),
    "ONE": np.float32(1),
    "TWO": np.float32(2),
    "FIVE": np.float32(5),
    "ROOT2": np.float32(2**0.5),
    "EPSILON": np.float32(1e-5),
    "FIRST": np.int64([0]),
    "SEQ": np.int64([1]),
    "LAST": np.int64([2]),
    "MIDDLE": np.int64([WIDTH // 2]),
    "END": np.int64([WIDTH]),
    "ROWS": np.int64([-1, WIDTH]),
}


@dataclass(frozen=True)
class Kind:
    """Reads x and z, and writes y. Names from w on are matrices, and g and b are vectors."""

    plain: str
    harmless: tuple
    harmful: tuple


def attention(scores="s = MatMul(q, t) c = Mul(s, HALF)", axis=-1, keys="k"):
    return f"""q = MatMul(x, wq) k = MatMul(x, wk) v = MatMul(x, wv)
        t = Transpose<perm = [0, 2, 1]>({keys}) {scores} p = Softmax<axis = {axis}>(c)
        o = MatMul(p, v) y = Add(x, o)"""


def spelled_norm(centre="m = ReduceMean(x, LAST) d = Sub(x, m)", epsilon="EPSILON"):
    return f"""{centre} q = Mul(d, d) v = ReduceMean(q, LAST) e = Add(v, {epsilon}) r = Sqrt(e)
        n = Div(d, r) s = Mul(n, g) y = Add(s, b)"""


def branch(otherwise):
    return f"""y = If(FLAG) <then_branch = t () => (float[?, ?, ?] p) {{ p = Tanh(x) }},
        else_branch = e () => (float[?, ?, ?] q) {{ {otherwise} }}>"""


SPLIT = "l, r = Split<axis = 2, num_outputs = 2>(x)"
SLICES = "l = Slice(x, FIRST, MIDDLE, LAST) r = Slice(x, MIDDLE, END, LAST)"
SUM = "s = ReduceSum(x, SEQ)"

KINDS = (
    Kind(
        "t = MatMul(x, w) y = Add(t, b)",
        (
            't = Einsum<equation = "bsi,io->bso">(x, w) y = Add(b, t)',
            "s = Shape(x) f = Reshape(x, ROWS) t = Gemm(f, w, b) y = Reshape(t, s)",
        ),
        (
            "t = MatMul(x, w) y = Sub(t, b)",
            't = Einsum<equation = "bsi,oi->bso">(x, w) y = Add(t, b)',
            "s = Shape(x) f = Reshape(x, ROWS) t = Gemm<beta = 0.5>(f, w, b) y = Reshape(t, s)",
        ),
    ),
    Kind(
        "s = Sigmoid(x) y = Mul(x, s)",
        ("n = Neg(x) e = Exp(n) d = Add(e, ONE) y = Div(x, d)", "s = Sigmoid(x) y = Mul(s, x)"),
        ("s = HardSigmoid(x) y = Mul(x, s)", "s = Sigmoid(z) y = Mul(s, s)"),
    ),
    Kind(
        "y = Gelu(x)",
        ("d = Div(x, ROOT2) e = Erf(d) p = Add(e, ONE) h = Mul(x, HALF) y = Mul(h, p)",),
        (
            'y = Gelu<approximate = "tanh">(x)',
            "e = Erf(x) p = Add(e, ONE) h = Mul(x, HALF) y = Mul(h, p)",
        ),
    ),
    Kind(
        "y = LayerNormalization(x, g, b)",
        (spelled_norm(), "n = LayerNormalization(x, g) y = Add(n, b)"),
        (
            "y = LayerNormalization<epsilon = 0.01>(x, g, b)",
            spelled_norm(centre="d = Identity(x)"),
            spelled_norm(epsilon="HALF"),
        ),
    ),
    Kind(
        attention(),
        (
            attention("h = Mul(q, HALF) c = MatMul(h, t)"),
            attention("s = MatMul(q, t) c = Div(s, TWO)"),
            attention(axis=2),
        ),
        (
            attention(axis=1),
            attention("c = MatMul(q, t)"),
            attention("s = MatMul(k, t) c = Mul(s, HALF)", keys="q"),
        ),
    ),
    Kind(
        "t = Tanh(z) y = Add(x, t)",
        ("t = Tanh(z) y = Sum(t, x)", "t = Tanh(z) n = Neg(t) y = Sub(x, n)"),
        ("t = Tanh(z) y = Sub(x, t)", "y = Add(x, z)"),
    ),
    Kind(
        "y = Relu(x)",
        ("y = Max(x, ZERO)", "y = Clip(x, ZERO)", "p = Greater(x, ZERO) y = Where(p, x, ZERO)"),
        ("y = LeakyRelu(x)", "y = Abs(x)", "y = Clip(x, ZERO, FIVE)"),
    ),
    Kind(
        f"{SPLIT} n = Neg(r) y = Concat<axis = 2>(n, l)",
        (f"{SLICES} n = Neg(r) y = Concat<axis = -1>(n, l)",),
        (
            f"{SPLIT} n = Neg(r) y = Concat<axis = 2>(l, n)",
            f"{SLICES} n = Neg(l) y = Concat<axis = 2>(r, n)",
        ),
    ),
    Kind(
        "m = ReduceMean(x, SEQ) y = Add(x, m)",
        (
            f"{SUM} n = Shape<start = 1, end = 2>(x) f = Cast<to = 1>(n) m = Div(s, f)"
            " y = Add(x, m)",
        ),
        (f"{SUM} m = Div(s, FIVE) y = Add(x, m)", "m = ReduceMean(x, FIRST) y = Add(x, m)"),
    ),
    Kind(
        branch("q = Softsign(x)"),
        (branch("a = Abs(x) d = Add(a, ONE) q = Div(x, d)"),),
        (branch("q = Erf(x)"), branch("a = Relu(x) d = Add(a, ONE) q = Div(x, d)")),
    ),
)

LOCAL = re.compile(r'"[^"]*"|<[^<>()]*>|\b(w[qkv]?|[a-z])\b')


def place(text, number, reads):
    """Gives a block's values the prefix `b3_`, and its x and z the names in `reads`."""
    return LOCAL.sub(
        lambda found: reads.get(found[1], f"b{number}_{found[1]}") if found[1] else found[0], text
    )


def block_of(name):
    return int(found[1]) if (found := re.match(r"b(\d+)_", name)) else None


def draw(name, rng):
    if "_w" in name:
        return np.float32(rng.standard_normal((WIDTH, WIDTH)) / WIDTH**0.5)
    return np.float32(name.endswith("g") + 0.2 * rng.standard_normal(WIDTH))


def name_nodes(graph):
    for node in graph.node:
        node.name = node.output[0]
        for attribute in node.attribute:
            name_nodes(attribute.g)


@dataclass
class Network:
    kinds: list
    reads: list  # for each block, the names of its x and z

    @classmethod
    def generate(cls, rng):
        kinds = [rng.choice(KINDS) for _ in range(rng.randint(3, 9))]
        values = ["input", *(f"b{number}_y" for number in range(len(kinds)))]
        return cls(
            kinds, [{"x": values[n], "z": rng.choice(values[: n + 1])} for n in range(len(kinds))]
        )

    def model(self, texts, seed):
        """`texts` has a way to write each block, and `seed` gives the weights."""
        body = "\n".join(place(text, n, self.reads[n]) for n, text in enumerate(texts))
        model = onnx.parser.parse_model(
            f"""<ir_version: 10, opset_import: ["": 21]> g ({PORT} input, bool FLAG)
            => ({PORT} output) {{ {body} output = Identity(b{len(texts) - 1}_y) }}"""
        )
        tensors = {name: value for name, value in CONSTANTS.items() if name in body}
        for name in sorted(set(re.findall(r"\bb\d+_(?:w[qkv]?|g|b)\b", body))):
            tensors[name] = draw(name, np.random.default_rng([seed, *name.encode()]))
        model.graph.initializer.extend(
            numpy_helper.from_array(np.asarray(value), name) for name, value in tensors.items()
        )
        name_nodes(model.graph)
        return model


def without_weights(model):
    """They stay declared, as a model zoo exports them."""
    for tensor in [t for t in model.graph.initializer if block_of(t.name) is not None]:
        model.graph.value_info.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
        model.graph.initializer.remove(tensor)
    return model
