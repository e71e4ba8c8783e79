"""Random token models whose blocks act otherwise past a limit, on one id, or on a padded row."""

import re
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import numpy_helper

WIDTH = 4
VOCABULARY = 3000
PRELUDE = """b0_x = Gather(table, ids) dims = Shape(ids) LENGTH = Gather(dims, ONE)
    KEYS = Range(ZERO, LENGTH, ONE) QUERIES = Unsqueeze(KEYS, AXIS1)
    counts = CumSum(attention_mask, ONE) POSITIONS = Unsqueeze(counts, AXIS2)
    IDS = Unsqueeze(ids, AXIS2) kept = Cast<to = 9>(attention_mask) KEPT = Unsqueeze(kept, AXIS1)
    CAUSAL = LessOrEqual(KEYS, QUERIES)"""
CONSTANTS = {
    "ZERO": np.int64(0),
    "ONE": np.int64(1),
    "AXIS1": np.int64([1]),
    "AXIS2": np.int64([2]),
    "MASKED": np.float32(-1e4),
    "table": np.float32(np.random.default_rng(0).standard_normal((VOCABULARY, WIDTH))),
}


@dataclass(frozen=True)
class Kind:
    """Each text computes the condition c, from the block's number n and the n1 after it."""

    numbers: range
    plain: str
    harmless: tuple
    harmful: tuple
    use: str = "t = MatMul(x, w) y = Where(c, t, x)"


ATTEND = """t = Transpose<perm = [0, 2, 1]>(x) s = MatMul(x, t) m = Where(c, s, MASKED)
    p = Softmax(m) o = MatMul(p, x) u = MatMul(o, w) y = Tanh(u)"""
BAND = "g = Sub(QUERIES, KEYS) {} a = And(CAUSAL, k) c = And(a, KEPT)"

KINDS = (
    Kind(
        range(14, 900),
        "c = Less(QUERIES, n)",
        ("c = Greater(n, QUERIES)", "k = GreaterOrEqual(QUERIES, n) c = Not(k)"),
        ("c = LessOrEqual(QUERIES, n)", "c = Less(QUERIES, n1)", "c = Less(QUERIES, LENGTH)"),
    ),
    Kind(
        range(14, 900),
        "c = Greater(LENGTH, n)",
        ("c = GreaterOrEqual(LENGTH, n1)",),
        ("c = GreaterOrEqual(LENGTH, n)", "c = Greater(LENGTH, n1)", "c = Equal(LENGTH, n1)"),
    ),
    Kind(
        range(14, 300),
        "r = Mod(QUERIES, n) c = Equal(r, ZERO)",
        ("d = Div(QUERIES, n) e = Mul(d, n) c = Equal(e, QUERIES)",),
        ("r = Mod(QUERIES, n1) c = Equal(r, ZERO)", "c = Equal(QUERIES, ZERO)"),
    ),
    Kind(
        range(2, VOCABULARY - 2),
        "c = Equal(IDS, n)",
        ("d = Sub(IDS, n) c = Equal(d, ZERO)", "a = Less(IDS, n1) e = Less(IDS, n) c = Xor(a, e)"),
        ("c = Equal(IDS, n1)", "c = Less(IDS, ZERO)", "d = Add(IDS, ONE) c = Equal(d, n)"),
    ),
    Kind(
        range(2, VOCABULARY - 2),
        "c = GreaterOrEqual(IDS, n)",
        ("k = Less(IDS, n) c = Not(k)",),
        ("c = Greater(IDS, n)", "c = GreaterOrEqual(IDS, n1)"),
    ),
    Kind(
        range(14, 300),
        "c = Greater(POSITIONS, n)",
        ("c = GreaterOrEqual(POSITIONS, n1)",),
        ("c = GreaterOrEqual(QUERIES, n)", "c = Greater(POSITIONS, n1)"),
    ),
    Kind(
        range(14, 200),
        BAND.format("k = Less(g, n)"),
        (BAND.format("e = Sub(QUERIES, n) k = Greater(KEYS, e)"),),
        (
            BAND.format("k = LessOrEqual(g, n)"),
            "c = And(CAUSAL, KEPT)",
            "g = Sub(QUERIES, KEYS) k = Less(g, n) c = And(CAUSAL, k)",
        ),
        ATTEND,
    ),
)

LOCAL = re.compile(r"<[^<>()]*>|\b([a-z]1?)\b")


@dataclass
class Decoder:
    kinds: list
    numbers: list

    @classmethod
    def generate(cls, rng):
        kinds = [rng.choice(KINDS) for _ in range(rng.randint(1, 4))]
        return cls(kinds, [rng.choice(kind.numbers) for kind in kinds])

    def model(self, texts, seed):
        tensors, blocks = dict(CONSTANTS), []
        for at, (kind, text, number) in enumerate(
            zip(self.kinds, texts, self.numbers, strict=True)
        ):
            names = {"y": f"b{at + 1}_x"}
            blocks.append(
                LOCAL.sub(
                    lambda found, names=names, at=at: (
                        names.get(found[1], f"b{at}_{found[1]}") if found[1] else found[0]
                    ),
                    f"{text} {kind.use}",
                )
            )
            weight = np.random.default_rng([seed, at]).standard_normal((WIDTH, WIDTH)) / 2
            tensors |= {
                f"b{at}_w": np.float32(weight),
                f"b{at}_n": np.int64(number),
                f"b{at}_n1": np.int64(number + 1),
            }
        body = f"{PRELUDE} {' '.join(blocks)} output = Identity(b{len(blocks)}_x)"
        model = onnx.parser.parse_model(
            f"""<ir_version: 10, opset_import: ["": 21]> g (int64[batch, seq] ids,
            int64[batch, seq] attention_mask) => (float[batch, seq, {WIDTH}] output) {{ {body} }}"""
        )
        words = set(re.findall(r"\w+", body))
        model.graph.initializer.extend(
            numpy_helper.from_array(np.asarray(value), name)
            for name, value in tensors.items()
            if name in words
        )
        return model
