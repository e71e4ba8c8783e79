"""A change of precision hides no other change, and what it loses itself is measured."""

import numpy as np
import onnx
import pytest
from judging import declared, model, rewritten, unary
from perf_models import build, layers, weights
from quantized import (
    FORMS,
    W,
    dynamic,
    half,
    layer,
    packed,
    plain,
    spelled_out,
    static,
    symmetric,
    trip,
)

each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
SCALED = "n = Mul(m, gain) y = Tanh(n)"


def with_gain(form, gain):
    return form(tail=SCALED, gain=np.float32(gain))


@each_form
def test_a_fair_conversion_is_close_both_ways(judge, form):
    judged = judge(plain(), form())
    assert judged.verdict == "close"
    assert 0 < judged.results["outputs"][0]["relative"] < 0.2
    assert {finding["effect"] for finding in judged.sub_model["findings"]} == {"close"}
    assert judge(form(), plain()).verdict == "close"


@each_form
def test_a_slight_bug_beside_it_has_its_own_finding(judge, form):
    judged = judge(with_gain(plain, 0.5), with_gain(form, 0.502))
    assert judged.verdict == "different"
    assert judged.said("different") == ["Constant of Mul: 0.5 → 0.502"]
    assert judged.said("close")


@each_form
def test_so_it_has_without_weights(judge, form):
    base = declared(with_gain(plain, 0.5))
    assert judge(base, declared(with_gain(form, 0.5))).verdict == "close"
    assert judge(base, declared(with_gain(form, 0.502))).verdict == "different"


@each_form
def test_and_where_both_sides_round(judge, form):
    assert judge(with_gain(form, 0.5), with_gain(form, 0.502)).verdict == "different"
    assert judge(with_gain(dynamic, 0.5), with_gain(form, 0.502)).verdict == "different"
    assert judge(form(), form(tail="n = Neg(m) u = Tanh(n) y = Neg(u)")).verdict == "same"


@each_form
def test_other_weights_are_no_rounding(judge, form):
    assert judge(plain(), form(W[::-1])).verdict == "different"


def test_one_quantization_in_place_of_another_is_close(judge):
    assert judge(dynamic(), packed(4)()).verdict == "close"
    assert judge(half(), static(np.int8)()).verdict == "close"


def test_half_precision_says_how_close_it_is(judge):
    def in_half(**options):
        text, tensors = layers(range(3), element="float16", **options)
        return text.replace("y)", "logits)").replace("y =", "logits ="), tensors

    judged = judge(layers(range(3)), in_half())
    (output,) = judged.results["outputs"]
    assert judged.verdict == "close"
    assert 0.95 < output["top1"] <= 1
    assert 0.9999 < output["cosine"] < 1
    assert judged.results["node"]
    assert judge(layers(range(3)), in_half(activations={1: "Sin"})).verdict == "different"


@pytest.mark.parametrize(
    ("scale", "zero", "verdict"),
    [(0.02, 0, "close"), (0.0201, 0, "different"), (0.02, 1, "different")],
)
def test_integers_must_be_read_as_they_were_written(judge, scale, zero, verdict):
    body = "q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, t, u) y = Sin(d)"
    head = unary(body, s=np.float32(0.02), z=np.int8(0), t=np.float32(scale), u=np.int8(zero))
    assert judge(unary("y = Sin(x)"), head).verdict == verdict


@pytest.mark.parametrize(
    ("activation", "top", "zero", "verdict"),
    [
        ("Relu(p)", 8, -128, "close"),
        ("Relu(p)", 16, 0, "different"),
        ("Clip(p, NOUGHT, six)", 6, -128, "close"),
        ("Clip(p, NOUGHT, six)", 8, -128, "different"),
        ("Identity(p)", 8, -128, "different"),
    ],
)
def test_a_range_stands_for_an_activation_only_if_it_does_its_work(
    judge, activation, top, zero, verdict
):
    base = layer(f"p = MatMul(x, w) m = {activation}", w=W, six=np.float32(6))
    head = layer(
        f"p = MatMul(x, w) {trip('p', 'm')}", w=W, s=np.float32(top / 255), z=np.int8(zero)
    )
    assert judge(base, head).verdict == verdict


def floored(element, floor, rest):
    dtype = np.float32 if element == "float" else np.float16
    text = f"""({element}[b, 32] x) => ({element}[b, 16] y) {{
        m = MatMul(x, w) n = ReduceL2(m, AXIS1) f = Max(n, floor) {rest} }}"""
    return model(text, w=W.astype(dtype), floor=dtype(floor))


@pytest.mark.parametrize(
    ("floor", "rest", "verdict"),
    [
        (1e-7, "l = Log(f) y = Add(m, l)", "different"),
        (1e-7, "y = Div(m, f)", "close"),
        (0, "y = Div(m, f)", "different"),
    ],
)
def test_a_floor_that_the_converter_moved_is_an_edit(judge, floor, rest, verdict):
    assert judge(floored("float", 1e-10, rest), floored("float16", floor, rest)).verdict == verdict


def test_a_value_past_float16_is_found(judge):
    def squares(element):
        text = f"""({element}[b, 8] x) => ({element}[b, 8] y) {{
            m = Mul(x, k) s = Mul(m, m) y = Sqrt(s) }}"""
        return model(text, k=np.asarray(500, "f" if element == "float" else element))

    assert judge(squares("float"), squares("float16")).results["cause"] == "rounds-to-nan"


@pytest.mark.parametrize("reach", [0.01, 3, 255])
def test_a_range_tells_which_inputs_it_is_for(judge, reach):
    form = static(np.int8, reach, 4 * reach)
    assert judge(with_gain(plain, 1 / reach), with_gain(form, 1 / reach)).verdict == "close"


def test_a_recalibration_has_to_hold_what_base_did(judge):
    assert judge(static(np.int8)(), static(np.int8, 3.2, 13)()).verdict == "close"
    judged = judge(static(np.int8)(), static(np.int8, 3 / 16, 12 / 16)())
    assert (judged.verdict, judged.results["when"]) == ("different", "on inputs from -3.02 to 3")


def test_a_later_range_has_to_hold_what_the_first_lets_in(judge):
    assert judge(plain(), static(np.int8, 3, 0.1)()).verdict == "different"


@pytest.mark.parametrize(("dtype", "verdict"), [(np.int8, "close"), (np.int16, "different")])
def test_the_limit_follows_the_type(judge, dtype, verdict):
    head = unary(f"t = Tanh(x) {trip('t', 'd')} y = Neg(d)", s=np.float32(0.2), z=dtype(0))
    assert judge(unary("t = Tanh(x) y = Neg(t)"), head).verdict == verdict


def test_scores_that_share_a_scale_with_boxes_are_lost(judge):
    def detector(ending):
        text = f"""(float[1, n, 32] x) => (float[1, n, 17] y) {{ m = MatMul(x, w) g = Sigmoid(m)
            boxes = Mul(g, side) r = MatMul(x, v) scores = Sigmoid(r) {ending} }}"""
        scales = {"s": np.float32(640 / 255), "t": np.float32(1 / 255), "z": np.uint8(0)}
        return model(text, w=W, v=W[:, :1], side=np.float32(640), **scales)

    base = detector("y = Concat<axis = 2>(boxes, scores)")
    judged = judge(base, detector(f"c = Concat<axis = 2>(boxes, scores) {trip('c', 'y')}"))
    assert judged.reason == "rounding ruins y[:, :, 16]"
    apart = f"{trip('boxes', 'b')} {trip('scores', 'c', 't')} y = Concat<axis = 2>(b, c)"
    assert judge(base, detector(apart)).verdict == "close"


def test_a_classifier_must_keep_its_classes(judge):
    alike = 1 + 0.02 * W
    q, k = symmetric(alike, 4)
    text = "(float[n, 32] x) => (float[n, 16] logits) {{ {} logits = MatMul(x, {}) }}"
    head = model(text.format("d = DequantizeLinear(w, k)", "d"), w=np.int8(q), k=k)
    assert judge(model(text.format("", "w"), w=alike), head).results["cause"] == "one-class"


def test_a_table_is_lifted_with_its_lookup(judge):
    table = weights(50, 16)
    q, k = symmetric(table, 8)
    text = "(int64[b, n] ids) => (float[b, n, 16] y) {{ {} y = {}(e) }}"
    base = model(text.format("e = Gather(w, ids)", "Tanh"), w=table)
    for op, verdict in (("Tanh", "close"), ("Sin", "different")):
        body = "r = Gather(w, ids) e = DequantizeLinear(r, k)"
        assert judge(base, model(text.format(body, op), w=np.int8(q), k=k)).verdict == verdict


@pytest.mark.parametrize(("direction", "verdict"), [("forward", "close"), ("reverse", "different")])
def test_so_is_a_recurrent_layer(judge, direction, verdict):
    text = "(float[n, b, 8] x) => (float[n, 1, b, 4] y) {{ y = {} }}"
    w, r = weights(1, 16, 8), weights(1, 16, 4, seed=1)
    (qw, kw), (qr, kr) = (symmetric(each.transpose(0, 2, 1), 8) for each in (w, r))
    call = f"""com.microsoft.DynamicQuantizeLSTM<hidden_size = 4, direction = "{direction}">
        (x, w, r, , , , , , kw, z, kr, z)"""
    tensors = {"w": np.int8(qw), "r": np.int8(qr), "kw": [kw], "kr": [kr], "z": np.int8([0])}
    base = model(text.format("LSTM<hidden_size = 4>(x, w, r)"), w=w, r=r)
    assert judge(base, model(text.format(call), **tensors)).verdict == verdict


@pytest.mark.parametrize(("op", "verdict"), [("Tanh", "close"), ("Sin", "different")])
def test_so_is_a_branch(judge, op, verdict):
    def branching(body, last, **tensors):
        return layer(
            f"""total = ReduceSum<keepdims = 0>(x) c = Greater(total, NOUGHT) m = If(c) <
            then_branch = a () => (float[batch, 16] t) {{ {body} t = {last}(p) }},
            else_branch = b () => (float[batch, 16] e) {{ e = MatMul(x, v) }}>""",
            v=W[::-1],
            **tensors,
        )

    q, k = symmetric(W, 8)
    head = branching("d = DequantizeLinear(w, k) p = MatMul(x, d)", op, w=np.int8(q), k=k)
    assert judge(branching("p = MatMul(x, w)", "Tanh", w=W), head).verdict == verdict


def test_a_body_for_runtimes_that_lack_the_op_changes_nothing(judge):
    head = build(packed(4)())
    body = """<domain: "com.microsoft", opset_import: ["": 21]>
        MatMulNBits (a, b, k) => (c) { d = DequantizeLinear(b, k) c = MatMul(a, d) }"""
    head.functions.append(onnx.parser.parse_function(body))
    assert judge(packed(4)(), head).verdict == "same"


def test_what_cannot_be_lifted_is_unknown(judge):
    body = """m = com.microsoft.MatMulBnb4<K = 32, N = 16, block_size = 32,
        quant_type = 1>(x, w, k)"""
    head = layer(body, w=np.arange(256, dtype=np.uint8), k=np.ones(16, np.float32))
    assert judge(plain(), head).results["cause"] == "not-lifted"


@pytest.mark.parametrize("name", spelled_out())
def test_so_is_a_weight_that_plain_ops_decode(judge, name):
    body, tensors = spelled_out()[name]

    def head(gain=0.5, **others):
        tail = "n = Tanh(m) y = Mul(n, gain)"
        return layer(body, tail=tail, gain=np.float32(gain), **(tensors | others))

    base = plain(tail="n = Tanh(m) y = Mul(n, gain)", gain=np.float32(0.5))
    for pair in ((base, head()), (head(), base)):
        judged = judge(*pair)
        assert judged.results["cause"] == "not-lifted"
        assert not any("new values" in each["summary"] for each in judged.sub_model["findings"])
    assert judge(base, head(0.51)).said("different") == ["Constant of Mul: 0.5 → 0.51"]
    assert judge(head(), head(w=tensors["w"][::-1])).verdict == "different"


def test_and_a_table_with_a_scale_for_each_row(judge):
    w = weights(64, 16)
    q, k = symmetric(w, 8, axis=1)
    text = "(int64[n] x) => (float[n, 16] y) {{ {} y = Sin(e) }}"
    body = "g = Gather(q, x) s = Gather(k, x) c = Cast<to = 1>(g) e = Mul(c, s)"
    head = model(text.format(body), q=np.int8(q), k=k.reshape(64, 1))
    assert judge(model(text.format("e = Gather(w, x)"), w=w), head).verdict == "unknown"


@pytest.mark.parametrize("factor", ["a = Mul(c, far)", "o = Sub(UNIT, c) a = Mul(o, far)"])
def test_a_mask_in_bytes_is_no_quantized_weight(judge, factor):
    text = "(float[32, 32] x) => (float[32, 32] y) {{ {} y = Softmax(s) }}"

    def masked(diagonal):
        body = f"c = Cast<to = 1>(mask) {factor} s = Add(x, a)"
        return model(
            text.format(body), mask=np.tri(32, k=diagonal, dtype=np.uint8), far=np.float32(-1e4)
        )

    assert judge(masked(0), masked(1)).results["cause"] == "new-weights"
    assert judge(model(text.format("s = Identity(x)")), masked(0)).verdict == "different"


def test_a_measurement_changes_no_verdict(judge):
    assert judge(plain(), dynamic(), "--measure").verdict == "close"


def test_a_witness_is_for_the_files_themselves_if_they_show_it(judge, tmp_path):
    judged = judge(with_gain(plain, 0.5), with_gain(dynamic, 2), "--witness-dir", tmp_path / "w")
    assert set(judged.results["witness"]) == {"inputs"}
    judged = judge(
        with_gain(plain, 0.5), with_gain(dynamic, 0.502), "--witness-dir", tmp_path / "v"
    )
    assert set(judged.results["witness"]) == {"inputs", "base", "head"}


def test_a_computed_scale_keeps_its_axis(judge):
    text = """(float[8, 8] x) => (float[8, 8] y) { a = Abs(x) m = ReduceMax<keepdims = 0>(a, AXIS1)
        s = Div(m, most) q = QuantizeLinear<axis = 0>(x, s, z)
        y = DequantizeLinear<axis = 0>(q, s, z) }"""
    tensors = {"most": np.float32(127), "z": np.zeros(8, np.int8)}
    pair = rewritten(text, "DequantizeLinear<axis = 0>", "DequantizeLinear<axis = 1>", **tensors)
    assert judge(*pair).verdict in ("unknown", "different")


@pytest.mark.parametrize(
    ("shape", "is_close"), [((16,), True), ((1, 16), True), ((16, 1), False), ((1, 1, 16), False)]
)
def test_the_scales_of_an_integer_op_must_meet_its_channels(judge, shape, is_close):
    w = weights(16, 16) * np.logspace(-1, 1, 16, dtype=np.float32)
    q, k = symmetric(w, 8, axis=0)
    text = "(float[16, 16] x) => (float[] y) {{ {} y = Softmax<axis = 1>(m) }}"
    body = """a, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(a, w, z) c = Cast<to = 1>(i)
        both = Mul(s, k) m = Mul(c, both)"""
    base = model(text.format("m = MatMul(x, w)"), w=w)
    head = model(text.format(body), w=np.int8(q), k=k.reshape(shape))
    assert (judge(base, head).verdict == "close") == is_close


def test_a_negative_scale_turns_a_maximum_round(judge):
    text = "(float[16, 8] x) => (float[16, 1] y) {{ {} }}"
    body = "q = QuantizeLinear(x, s, z) r = ReduceMax(q, AXIS1) y = DequantizeLinear(r, s, z)"
    head = model(text.format(body), s=np.float32(-2 / 127), z=np.int8(0))
    assert judge(model(text.format("y = ReduceMax(x, AXIS1)")), head).verdict != "close"


@pytest.mark.parametrize(("zero", "verdict"), [(0, "close"), (7, "different")])
def test_nonzero_does_not_know_the_zero_point(judge, zero, verdict):
    text = "(float[16] x) => (int64[1, n] y) {{ r = Relu(x) {} }}"
    body = "q = QuantizeLinear(r, s, z) y = NonZero(q)"
    head = model(text.format(body), s=np.float32(1 / 124), z=np.uint8(zero))
    assert judge(model(text.format("y = NonZero(r)")), head).verdict == verdict


@pytest.mark.parametrize(
    ("zero", "filler", "verdict"), [(0, 0.0, "close"), (100, 0.0, "unknown"), (0, 5.0, "unknown")]
)
def test_nor_does_what_a_crop_is_filled_with(judge, zero, filler, verdict):
    text = "(float[1, 1, 8, 8] x) => (float[1, 1, 8, 8] y) {{ r = Abs(x) {} }}"
    crop = f"""Resize<coordinate_transformation_mode = "tf_crop_and_resize",
        extrapolation_value = {filler}>({{}}, roi, "", sizes)"""
    tensors = {"roi": np.float32([0, 0, -0.5, -0.5, 1, 1, 1.5, 1.5]), "s": np.float32(1 / 70)}
    tensors |= {"sizes": np.int64([1, 1, 8, 8]), "z": np.uint8(zero)}
    body = f"q = QuantizeLinear(r, s, z) p = {crop.format('q')} y = DequantizeLinear(p, s, z)"
    sides = (model(text.format(each), **tensors) for each in (f"y = {crop.format('r')}", body))
    assert judge(*sides).verdict == verdict


@pytest.mark.parametrize("element", ["uint8", "int64", "float"])
def test_an_overflow_counts_whatever_the_input_is(judge, element):
    def side(to, dtype):
        text = f"""({element}[8, 16] x) => (float[8, 16] y) {{ a = Cast<to = {to}>(x)
            b = MatMul(a, w) c = Mul(b, b) y = Cast<to = 1>(c) }}"""
        return model(text, w=(300 + 50 * weights(16, 16)).astype(dtype))

    assert judge(side(1, np.float32), side(10, np.float16)).results["cause"] == "rounds-to-nan"


def wiped(before="t = Identity(x)", after="y = Identity(m)", ports="float[16, 16] y", step=100.0):
    """A product, and the same with its weight rounded in the graph: to 0, with that step."""
    text = f"(float[16, 16] x) => ({ports}) {{{{ {before} {{}} m = MatMul(t, d) {after} }}}}"
    tensors = {"w": weights(16, 16), "k": np.int64([16]), "s": np.float32(step), "z": np.int8(0)}
    tensors |= {"far": np.float32(-1e5)}
    return (model(text.format(d), **tensors) for d in ("d = Identity(w)", trip("w", "d")))


@pytest.mark.parametrize(("step", "verdict"), [(100, "different"), (0.01, "close")])
def test_what_follows_a_choice_is_measured_too(judge, step, verdict):
    labels = "y = ArgMax<axis = 1>(m)", "int64[16, 1] y"
    assert judge(*wiped("t, at = TopK(x, k)", *labels, step)).verdict == verdict


def test_an_output_that_is_as_low_as_a_mask_is_measured(judge):
    after = "a = Abs(m) b = Mul(a, far) y = Add(b, far)"
    assert judge(*wiped(after=after)).verdict == "different"


def test_a_weight_that_a_large_model_rounds_itself_is_not_passed(judge):
    steps = " ".join(f"m{n + 1} = Neg(m{n})" for n in range(8100))
    pair = wiped(after=f"m0 = Neg(m) {steps} y = Neg(m8100)")
    assert judge(*pair).results["cause"] == "loss-unmeasured"


def test_odd_models_end_with_a_verdict(judge):
    quantized = unary(trip("x", "y"), s=np.float32(1), z=np.uint8(0))
    assert judge(unary('r = Relu("") y = Add(x, r)'), quantized).verdict == "unknown"

    text = """(float[4] x) => (float[4] y, float[a, b] e) {{ h = Cast<to = {}>(x) r = Relu(h)
        y = Cast<to = 1>(r) e = ConstantOfShape(empty) }}"""
    sides = (model(text.format(to), empty=np.int64([0, 2**40])) for to in (1, 10))
    assert judge(*sides).verdict == "close"
