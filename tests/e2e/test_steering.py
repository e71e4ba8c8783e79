"""Faults that only some inputs show, their harmless twins, and the evidence."""

import json

import numpy as np
import onnx
import pytest
from diffs import function, parse
from judging import declared, model, rewritten, unary
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from perf_models import build, save, weights

PORTS = "(float[b, n, 4] x) => (float[b, n, 4] y)"
POSITIONS = "s = Shape(x) k = Gather(s, ONE) at = Range(ZERO, k, ONE) p = Unsqueeze(at, AXIS1)"
FADING = "near = Less(p, limit) y = Where(near, x, NOUGHT)"


def when(judged):
    return judged.verdict, judged.results.get("when")


def test_a_limit_that_is_off_by_one_is_found_and_named(judge):
    pair = rewritten(
        f"{PORTS} {{ {POSITIONS} {FADING} }}", "Less", "LessOrEqual", limit=np.int64(3000)
    )
    assert when(judge(*pair)) == ("different", "where n is above 3,000")


def test_a_limit_that_the_first_trial_passes_is_named_too(judge):
    pair = rewritten(
        f"{PORTS} {{ {POSITIONS} {FADING} }}", "Less", "LessOrEqual", limit=np.int64(4)
    )
    assert when(judge(*pair)) == ("different", "where n is above 4")


def test_the_same_limit_in_other_words_says_what_was_covered(archdiff, tmp_path):
    text = f"{PORTS} {{ {POSITIONS} {FADING} }}"
    pair = rewritten(text, "Less(p, limit)", "Greater(limit, p)", limit=np.int64(3000))
    said = archdiff("diff", *save(tmp_path, *pair)).stdout
    assert "keeps the results" in said
    assert "up to n=3095" in said
    assert "both outcomes of" in said


def test_a_limit_in_a_function_is_reached_in_each_call(judge):
    def side(op):
        built = parse(
            f"""g {PORTS} <int64 short = {{90}}, int64 long = {{700}}> {{ {POSITIONS}
            h = local.Fade(x, p, long) y = local.Outer(h, p, short) }}"""
            + function("Outer (x, p, limit) => (y) { t = local.Fade(x, p, limit) y = Add(t, x) }")
            + function(
                f"""Fade (x, p, limit) => (y) {{ near = {op}(p, limit) n = Neg(x)
                y = Where(near, x, n) }}"""
            )
        )
        built.graph.initializer.extend(
            numpy_helper.from_array(v, k) for k, v in model(POSITIONS)[1].items()
        )
        return built

    assert when(judge(side("Less"), side("LessOrEqual"))) == ("different", "where n is above 90")


def test_a_limit_in_a_branch_that_no_input_takes_is_reached(judge):
    text = f"""{PORTS} {{ {POSITIONS} t = ReduceSum<keepdims = 0>(x) c = Greater(t, huge)
        y = If(c) <then_branch = a () => (float[b, n, 4] u) {{ near = Less(p, limit)
        u = Where(near, x, NOUGHT) }},
        else_branch = e () => (float[b, n, 4] v) {{ v = Neg(x) }}> }}"""
    pair = rewritten(text, "Less", "LessOrEqual", limit=np.int64(600), huge=np.float32(1e9))
    assert when(judge(*pair)) == ("different", "where n is above 600")


def test_a_limit_is_reached_in_a_model_too_large_to_run(judge):
    def side(limit):
        text = f"""(float[b, n, 4] x) => (float[b, n, 4] y, float[b, n, 4] z)
            <float[4, 40000] up,
            float[40000, 40000] inner, float[40000, 4] down> {{ {POSITIONS} near = Less(p, limit)
            y = Where(near, x, NOUGHT) u = MatMul(x, up) h = MatMul(u, inner)
            z = MatMul(h, down) }}"""
        return model(text, limit=np.int64(limit))

    assert when(judge(side(512), side(513))) == ("different", "where n is above 512")


def test_a_limit_that_costs_too_much_is_unknown_until_the_sizes_exclude_it(judge, tmp_path):
    text = f"""(float[b, n, 4] x) => (float[b, n, n] y) {{ {POSITIONS} gap = Sub(p, at)
        near = Less(gap, limit) t = Transpose<perm = [0, 2, 1]>(x) m = MatMul(x, t)
        y = Where(near, m, NOUGHT) }}"""
    pair = rewritten(text, "Less", "LessOrEqual", limit=np.int64(200_000))
    judged = judge(*pair)
    assert (judged.results["cause"], "n=20000" in judged.reason) == ("size-unreached", True)
    assert "sizes" in judged.results["remedy"]
    (tmp_path / ".archdiff.yml").write_text("sizes: {n: {max: 8192}}")
    assert judge(*pair).verdict == "same"


def test_a_long_length_goes_into_the_cache(judge):
    text = """(float[b, 1, new, 4] k, float[b, 1, past, 4] cache) => (float[b, 1, all, 4] y) {
        j = Concat<axis = 2>(cache, k) y = Slice(j, start, end, AXIS2) }"""
    base = model(text, start=np.int64([-20_000]), end=np.int64([2**62]))
    head = model(text, start=np.int64([-20_001]), end=np.int64([2**62]))
    assert when(judge(base, head)) == ("different", "past 20,000 tokens")


@pytest.mark.parametrize("prepare", [build, declared])
def test_one_special_id_is_found_behind_an_offset(judge, prepare):
    def side(special):
        text = """(int64[b, n] ids) => (float[b, n, 4] y) { e = Gather(table, ids)
            own = Sub(ids, offset) hit = Equal(own, special) u = Unsqueeze(hit, AXIS2)
            y = Where(u, NOUGHT, e) }"""
        return prepare(
            model(text, table=weights(5000, 4), offset=np.int64(4000), special=np.int64(special))
        )

    verdict, said = when(judge(side(321), side(322)))
    assert (verdict, said in ("where ids holds 4,321", "where ids holds 4,322")) == (
        "different",
        True,
    )


def test_a_table_that_lost_rows_is_broken(judge):
    text = "(int64[b, n] ids) => (float[b, n, 4] y) { y = Gather(table, ids) }"
    judged = judge(model(text, table=weights(900, 4)), model(text, table=weights(900, 4)[:899]))
    assert when(judged) == ("broken", "where ids holds 899")


def test_a_sum_that_no_input_hits_is_never_the_same(judge):
    text = """(int64[1, 7] ids, float[4] x) => (float[4] y) { t = ReduceSum<keepdims = 0>(ids)
        hit = Equal(t, secret) y = Where(hit, NOUGHT, x) }"""
    judged = judge(model(text, secret=np.int64(100_003)), model(text, secret=np.int64(100_004)))
    assert judged.results["cause"] == "decision-unreached"


@pytest.mark.parametrize(("before", "after"), [(700, 700.5), (0.001, 0.002), (-40_000, -40_100)])
def test_a_threshold_that_moved_a_little_is_found(judge, before, after):
    body = "n = Neg(x) past = Greater(n, bound) y = Where(past, x, n)"
    assert (
        judge(unary(body, bound=np.float32(before)), unary(body, bound=np.float32(after))).verdict
        == "different"
    )


def test_an_exponential_that_lost_its_guard_overflows(judge):
    guarded = "m = ReduceMax(x) d = Sub(x, m) e = Exp(d) t = ReduceSum(e) y = Div(e, t)"
    bare = "e = Exp(x) t = ReduceSum(e) y = Div(e, t)"
    assert when(judge(unary(guarded), unary(bare))) == ("different", "on the value 89")


def test_a_half_that_is_rounded_the_other_way_is_found(judge):
    head = unary("up = Add(x, half) y = Floor(up)", half=np.float32(0.5))
    assert when(judge(unary("y = Round(x)"), head)) == ("different", "on the value 0.5")


def test_positions_that_pass_through_float16_are_not_close(judge):
    text = f"{PORTS} {{ {POSITIONS} f = Cast<to = 1>(p) wave = Sin(f) y = Add(x, wave) }}"
    pair = rewritten(text, "f = Cast<to = 1>(p)", "h = Cast<to = 10>(p) f = Cast<to = 1>(h)")
    assert when(judge(*pair))[0] == "different"


def test_a_bound_that_its_producer_never_reaches_is_the_same(judge):
    head = unary("t = Tanh(x) y = Min(t, bound)", bound=np.float32(1.5))
    assert judge(unary("y = Tanh(x)"), head).verdict == "same"


ATTENDING = """(float[b, n, 4] x, int64[b, n] attention_mask) => (float[b, n, 4] y) {
    s = Shape(x) k = Gather(s, ONE) at = Range(ZERO, k, ONE) p = Unsqueeze(at, AXIS1)
    seen = LessOrEqual(at, p) m = Cast<to = 9>(attention_mask) u = Unsqueeze(m, AXIS1)
    keep = And(seen, u) t = Transpose<perm = [0, 2, 1]>(x) q = MatMul(x, t)
    w = Where(keep, q, MASKED) a = Softmax(w) y = MatMul(a, x) }"""


def test_a_mask_that_only_left_padding_needs_is_missed(judge):
    judged = judge(*rewritten(ATTENDING, "Where(keep,", "Where(seen,"))
    assert when(judged) == ("different", "with a left-padded row")


@pytest.mark.parametrize(
    ("mask", "verdict"), [(-100, "different"), (-1e4, "different"), (-1e12, "same")]
)
def test_a_weaker_mask_is_passed_by_large_scores(judge, mask, verdict):
    text = """(float[b, n] x, bool[b, n] attention_mask) => (float[b, n] y) {
        f = Mul(x, small) m = Where(attention_mask, NOUGHT, MASKED) w = Add(f, m)
        y = Softmax(w) }"""
    base = model(text, small=np.float32(0.1))
    head = model(text, small=np.float32(0.1), MASKED=np.float32(mask))
    assert judge(base, head).verdict == verdict


def test_padded_positions_may_hold_other_numbers_but_no_nan(judge):
    lowest = rewritten(
        ATTENDING,
        "w = Where(keep, q, MASKED)",
        "l = Where(keep, NOUGHT, low) w = Add(q, l)",
        low=np.float32(-1e4),
    )
    assert judge(*lowest).verdict == "same"
    assert judge(*rewritten(ATTENDING, "MASKED", "MINUS_INFINITY")).results["cause"] == "new-nan"


HALVING = """(float[1, 1, h, 8] x) => (float[1, 1, h, 8] y) {
    p = AveragePool<kernel_shape = [8, 1], strides = [8, 1]>(x) s = Shape(x)
    r = Resize(p, , , s) y = Add(x, r) }"""


def test_a_side_that_is_no_multiple_breaks_unless_the_user_never_feeds_one(judge, tmp_path):
    text = HALVING.replace("h, 8]", "h, w]")
    pair = rewritten(text, "p, , , s", "p, , times", times=np.float32([1, 1, 8, 1]))
    assert when(judge(*pair)) == ("broken", "where h is 33")
    (tmp_path / ".archdiff.yml").write_text("sizes: {h: {min: 16, step: 8}}")
    assert judge(*pair).verdict == "same"


def test_a_head_that_needs_a_row_of_a_list_is_broken(judge):
    text = """(float[b, 4] x, float[images, 4] features) => (float[b, 4] y) {
        all = Concat<axis = 0>(features, blank) first = Gather(all, ZERO) y = Add(x, first) }"""
    pair = rewritten(text, "Gather(all,", "Gather(features,", blank=np.zeros((1, 4), np.float32))
    assert when(judge(*pair)) == ("broken", "where images is 0")


def test_a_grid_is_found_that_fits_the_patches(judge):
    text = """(float[patches, 4] x, int64[images, 3] grid) => (float[merged, 16] y) {
        each = ReduceProd<keepdims = 0>(grid, AXIS1) all = ReduceSum(each) n = Div(all, four)
        s = Concat<axis = 0>(n, sixteen) r = Reshape(x, s) y = Relu(r) }"""
    pair = rewritten(text, "Relu(r)", "Max(r, NOUGHT)", four=np.int64(4), sixteen=np.int64([16]))
    judged = judge(*pair)
    assert (judged.verdict, {"images": 1, "patches": 16} in judged.results["sizes"]) == (
        "same",
        True,
    )


def replay(folder, witness, paths):
    """Whether the outputs differ, in ONNX's reference evaluator."""
    inputs = dict(np.load(folder / witness["inputs"]))
    outputs = []
    for side, path in zip(("base", "head"), paths, strict=True):
        own = onnx.load(folder / witness[side] if side in witness else path)
        feeds = {port.name: inputs[port.name] for port in own.graph.input}
        outputs.append(ReferenceEvaluator(own).run(None, feeds))
    return not all(np.allclose(*both) for both in zip(*outputs, strict=True))


@pytest.mark.parametrize(
    ("pair", "files"),
    [
        (rewritten(ATTENDING, "Where(keep,", "Where(seen,"), {"inputs"}),
        (
            [
                declared(unary(f"m = MatMul(x, w) y = {op}(m)", w=weights(8, 8)))
                for op in ("Sin", "Cos")
            ],
            {"inputs", "base", "head"},
        ),
        (
            [unary('"/a/Neg" = Neg(x) y = Min("/a/Neg", c)', c=np.float32(c)) for c in (5e3, 6e3)],
            {"inputs", "base", "head"},
        ),
    ],
    ids=["own files", "seeded", "window"],
)
def test_a_witness_replays(judge, tmp_path, pair, files):
    witness = judge(*pair, "--witness-dir", "proof").results["witness"]
    assert set(witness) == files
    assert replay(
        tmp_path / "proof", witness, [tmp_path / side / "model.onnx" for side in ("base", "head")]
    )


def test_a_witness_holds_scalars_and_strings(judge, tmp_path):
    text = """(string[n] words, float k, bool on) => (string[n] y, float z) {{
        y = Identity(words) z = {}(k) }}"""
    witness = judge(text.format("Sin"), text.format("Cos"), "--witness-dir", "proof").results[
        "witness"
    ]
    arrays = np.load(tmp_path / "proof" / witness["inputs"])
    assert {name: (arrays[name].dtype.kind, arrays[name].ndim) for name in arrays} == {
        "words": ("U", 1),
        "k": ("f", 0),
        "on": ("b", 0),
    }


def test_no_witness_is_written_unasked_or_for_the_same(judge, tmp_path):
    assert "witness" not in judge(unary("y = Sin(x)"), unary("y = Cos(x)")).results
    judge(unary("y = Add(x, x)"), unary("y = Sum(x, x)"), "--witness-dir", "proof")
    assert not list(tmp_path.rglob("*.npz"))


def test_a_models_name_leads_no_witness_out_of_its_folder(archdiff, tmp_path):
    paths = save(tmp_path, unary("y = Sin(x)"), unary("y = Cos(x)"), name="...onnx")
    report = archdiff("diff", *paths, "--witness-dir", "a/b/proof", "--format", "json").stdout
    witness = json.loads(report)["models"][0]["sub_models"][0]["results"]["witness"]
    assert list(tmp_path.rglob("*.npz")) == [tmp_path / "a/b/proof" / witness["inputs"]]


def test_a_folder_for_witnesses_that_cannot_be_made_is_refused_at_once(archdiff, tmp_path):
    (tmp_path / "proof").touch()
    paths = save(tmp_path, unary("y = Sin(x)"), unary("y = Sin(x)"))
    assert (
        "proof: cannot be made"
        in archdiff("diff", *paths, "--witness-dir", "proof", status=2).stderr
    )


def test_a_residual_does_not_water_down_one_position_more(judge):
    text = f"""(float[1, n, 4] x) => (float[1, 1, 4] y) {{ {POSITIONS} near = Less(p, limit)
        kept = Where(near, x, NOUGHT) m = ReduceMean(kept, AXIS1) small = Mul(m, weight)
        y = Add(small, UNIT) }}"""
    pair = rewritten(text, "Less", "LessOrEqual", limit=np.int64(3000), weight=np.float32(0.01))
    assert judge(*pair).verdict != "same"


def test_the_figure_is_from_well_past_the_limit(judge):
    text = """(float[n] x) => (float y) { s = Slice(x, AXIS0, end) a = Abs(s)
        y = ReduceSum<keepdims = 0>(a) }"""
    judged = judge(model(text, end=np.int64([2**62])), model(text, end=np.int64([4096])))
    assert when(judged) == ("different", "where n is above 4,096")
    assert judged.results["outputs"][0]["relative"] > 0.4
