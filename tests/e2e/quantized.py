"""One layer, y = Tanh(x @ w), in the forms that quantizers and converters write it."""

import ml_dtypes
import numpy as np
from judging import model
from perf_models import weights

W = weights(32, 16)


def layer(body, element="float", tail="y = Tanh(m)", **tensors):
    ports = f"({element}[batch, 32] x) => ({element}[batch, 16] y)"
    return model(f"{ports} {{ {body} {tail} }}", **tensors)


def plain(w=W, **options):
    return layer("m = MatMul(x, w)", w=w, **options)


def symmetric(w, bits, axis=None):
    """The integers, and their scale."""
    scale = np.abs(w).max(axis=axis) / (2 ** (bits - 1) - 1)
    return np.round(w / (scale if axis is None else np.expand_dims(scale, axis))), np.float32(scale)


def trip(source, target, scale="s", zero="z"):
    """Into integers, and back."""
    return f"""{target}_q = QuantizeLinear({source}, {scale}, {zero})
        {target} = DequantizeLinear({target}_q, {scale}, {zero})"""


def weights_only(dtype, bits):
    def make(w=W, **options):
        q, k = symmetric(w, bits, axis=0)
        body = "d = DequantizeLinear(w, k) m = MatMul(x, d)"
        return layer(body, w=q.astype(dtype), k=k, **options)

    return make


def blocked(w=W, **options):
    q, k = symmetric(w.reshape(2, 16, 16), 4, axis=1)
    body = "d = DequantizeLinear<axis = 0, block_size = 16>(w, k) m = MatMul(x, d)"
    return layer(body, w=q.reshape(32, 16).astype(ml_dtypes.int4), k=k, **options)


def float8(w=W, **options):
    k = np.float32(np.abs(w).max() / 448)
    body = "d = DequantizeLinear(w, k) m = MatMul(x, d)"
    return layer(body, w=(w / k).astype(ml_dtypes.float8_e4m3fn), k=k, **options)


def dynamic(w=W, **options):
    q, k = symmetric(w, 8)
    body = """a, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(a, w, z) c = Cast<to = 1>(i)
        both = Mul(s, k) m = Mul(c, both)"""
    return layer(body, w=np.int8(q), k=k, **options)


def fused_dynamic(w=W, **options):
    q, k = symmetric(w, 8)
    body = "m = com.microsoft.DynamicQuantizeMatMul(x, w, k)"
    return layer(body, w=np.int8(q), k=k, **options)


def static(dtype, reach=3.0, later=12.0):
    """Inputs go as far as `reach`, and products as far as `later`."""
    most = np.iinfo(dtype).max

    def make(w=W, **options):
        q, k = symmetric(w, np.iinfo(dtype).bits)
        body = f"{trip('x', 'a')} d = DequantizeLinear(w, k) p = MatMul(a, d) {trip('p', 'm', 't')}"
        scales = {"s": np.float32(reach / most), "t": np.float32(later / most)}
        return layer(body, w=q.astype(dtype), k=k, z=dtype(0), **scales, **options)

    return make


def operator(w=W, **options):
    q, k = symmetric(w, 8)
    body = """a = QuantizeLinear(x, s, z) p = QLinearMatMul(a, s, z, w, k, wz, t, z)
        m = DequantizeLinear(p, t, z)"""
    scales = {"s": np.float32(3 / 127), "t": np.float32(12 / 127), "k": k}
    return layer(body, w=np.int8(q), z=np.uint8(128), wz=np.int8(0), **scales, **options)


def packed(bits):
    def make(w=W, **options):
        q, k = symmetric(w.T.reshape(16, 2, 16), bits, axis=2)
        codes = np.uint8(q + 2 ** (bits - 1)).reshape(16, 2, -1, 8 // bits)
        data = np.uint8((codes << np.arange(0, 8, bits)).sum(-1))
        body = f"""m = com.microsoft.MatMulNBits<K = 32, N = 16, bits = {bits},
            block_size = 16>(x, w, k)"""
        return layer(body, w=data, k=k.ravel(), **options)

    return make


def half(w=W, **options):
    body = "a = Cast<to = 10>(x) p = MatMul(a, w) m = Cast<to = 1>(p)"
    return layer(body, w=np.float16(w), **options)


def bfloat16(w=W, **options):
    body = "d = Cast<to = 1>(w) h = Cast<to = 16>(x) a = Cast<to = 1>(h) m = MatMul(a, d)"
    return layer(body, w=w.astype(ml_dtypes.bfloat16), **options)


FORMS = {
    "int8 weights": weights_only(np.int8, 8),
    "int4 weights": weights_only(ml_dtypes.int4, 4),
    "blocked": blocked,
    "float8": float8,
    "dynamic": dynamic,
    "fused dynamic": fused_dynamic,
    "static int8": static(np.int8),
    "static int16": static(np.int16),
    "operator": operator,
    "packed in 4 bits": packed(4),
    "packed in 8 bits": packed(8),
    "float16": half,
    "bfloat16": bfloat16,
}


def spelled_out():
    """By name, a body that decodes the weight in plain ops, and its tensors."""
    q, k = symmetric(W, 8, axis=0)
    grouped, group_scales = symmetric(W.reshape(2, 16, 16), 4, axis=1)
    nibbles, nibble_scales = symmetric(W, 4, axis=0)
    nibbles = np.uint8(nibbles + 8)
    cast, product = "c = Cast<to = 1>(w)", "m = MatMul(x, d)"
    return {
        "shifted": (
            f"{cast} e = Sub(c, z) d = Mul(e, k) {product}",
            {"w": np.uint8(q + 128), "z": np.float32(128), "k": k},
        ),
        "divided": (f"{cast} d = Div(c, k) {product}", {"w": np.int8(q), "k": 1 / k}),
        "scaled last": (
            f"{cast} d = Transpose(c) p = MatMul(x, d) m = Mul(p, k)",
            {"w": np.int8(q.T), "k": k},
        ),
        "grouped": (
            f"{cast} r = Reshape(c, groups) e = Mul(r, k) d = Reshape(e, rows) {product}",
            {"w": np.int8(grouped.reshape(32, 16)), "k": group_scales.reshape(2, 1, 16)}
            | {"groups": np.int64([2, 16, 16]), "rows": np.int64([32, 16])},
        ),
        "unpacked": (
            f"""low = BitwiseAnd(w, bits) high = BitShift<direction = "RIGHT">(w, four)
            j = Concat<axis = 0>(low, high) c = Cast<to = 1>(j) e = Sub(c, z) d = Mul(e, k)
            {product}""",
            {"w": nibbles[:16] | (nibbles[16:] << 4), "k": nibble_scales}
            | {"bits": np.uint8(15), "four": np.uint8(4), "z": np.float32(8)},
        ),
        "looked up": (
            f"i = Cast<to = 7>(w) d = Gather(book, i) {product}",
            {"w": np.uint8(np.round((W - W.min()) / np.ptp(W) * 255))}
            | {"book": np.linspace(W.min(), W.max(), 256, dtype=np.float32)},
        ),
    }
