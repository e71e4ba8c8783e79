"""Each `unknown` names a remedy. Here it is followed."""

import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import BINARY, ROOT
from judging import declared, model, rewritten, unary
from perf_models import build, weights
from quantized import layer, plain, static, trip


@dataclasses.dataclass
class Job:
    base: object
    head: object
    config: str = ""
    example: dict | None = None
    flags: tuple = ()

    def but(self, **changes):
        return self, dataclasses.replace(self, **changes)

    def exported_as(self, base, head):
        return self.but(base=base, head=head)


CASES = {}
FIGURES = "no other verdict, but a line for the example"
RELU, MAX = unary("y = Relu(x)"), unary("y = Max(x, zero)", zero=np.float32(0))


def remedy(cause, says, gives):
    """The function returns the job, and the job of a user who did what the remedy says."""
    return lambda jobs: CASES.setdefault(jobs.__name__, (cause, says, gives, jobs))


def runtime():
    folders = [Path(os.environ.get("CMAKE_PREFIX_PATH", "")), BINARY.parents[1]]
    return next(path for folder in folders for path in folder.glob("lib/**/libonnxruntime.so.1"))


def chain(length, op, port="float[batch, 8]", alone=False):
    """With `alone`, no two changes touch or are alike."""
    step = "s{0} = {1}(x{0}, k{0}) x{2} = Neg(s{0})" if alone else "x{2} = {1}(x{0}, k0)"
    steps = " ".join(step.format(n, op, n + 1) for n in range(length))
    terms = {f"k{n}": np.float32((n + 1) / 1024) for n in range(length if alone else 1)}
    return unary(f"x0 = Neg(x) {steps} y = Neg(x{length})", port, **terms)


@remedy("no-runtime", "--runtime", "same")
def a_library_that_does_not_load():
    return Job(RELU, MAX, flags=("--runtime", __file__)).but(flags=("--runtime", runtime()))


@remedy("unsupported", "--runtime", "broken")
def an_op_that_head_alone_has():
    return Job(RELU, unary("y = custom.NextYear(x)")).but(flags=("--runtime", runtime()))


@remedy("unsupported", "for the CPU", "same")
def an_op_for_a_gpu_on_both_sides():
    sides = (unary("y = custom.Gpu(x)"), unary("y = custom.Gpu<fast = 1>(x)"))
    return Job(*sides).exported_as(RELU, MAX)


@remedy("no-values", "values", "same")
def strings_without_values():
    sides = rewritten(
        "(float[2] x) => (float[2] y) { c = Cast<to = 1>(words) y = Add(x, c) }",
        "Cast<to = 1>(words)",
        "CastLike(words, x)",
        words=np.array([["1", "2"]], dtype=object),
    )
    return Job(*map(declared, sides)).exported_as(*sides)


def looping(count):
    text = """(float[2] x) => (float[2] y) { t = Loop(count, "", x) <body = b (int64 i, bool go,
        float[2] v) => (bool on, float[2] w) { on = Identity(go) w = Relu(v) }> y = Neg(t) }"""
    return model(text, count=np.int64(count))


@remedy("out-of-time", "measure.timeout", "same")
def a_long_loop():
    sides = looping(200_000), looping(1)
    return Job(*sides, "measure: {timeout: 0.01, latency: false}").but(config="")


@remedy("out-of-memory", "measure.memory", "same")
def a_large_value():
    text = """(float[2] x) => (float[2] y) { e = Exp(x) m = ReduceMin(e) c = Ceil(m) u = Div(c, c)
        i = Cast<to = 7>(u) s = Mul(i, count) f = ConstantOfShape(s) t = ReduceMax(f)
        y = Add(x, t) }"""
    sides = (model(text, count=np.int64([count])) for count in (80_000_000, 2))
    config = "measure: {{memory: {}, latency: false}}"
    return Job(*sides, config.format("256 MiB")).but(config=config.format("4 GiB"))


PICKY = "(float[n] x) => (float[7, m] y) { t = Tile(x, AXIS1) r = Reshape(t, rows) y = Relu(r) }"


@remedy("both-fail", "dims", "same")
def a_size_that_must_be_given():
    text = PICKY.replace("[7,", "[977,")
    sides = rewritten(text, "Relu(r)", "Max(r, NOUGHT)", rows=np.int64([977, -1]))
    return Job(*sides).but(config="dims: {n: 977}")


@remedy("base-nan", "examples", "same")
def a_domain_that_generated_inputs_miss():
    text = "(float[4] x) => (float[4] y) { d = Sub(x, far) y = Acos(d) }"
    new = "d = Sub(far, x) n = Neg(d) s = Asin(n) y = Sub(right, s)"
    sides = rewritten(
        text, "d = Sub(x, far) y = Acos(d)", new, far=np.float32(12345), right=np.float32(np.pi / 2)
    )
    return Job(*sides).but(example={"x": np.float32([12345] * 4)})


@remedy("no-input", "Declare", "same")
def an_input_that_is_a_list():
    text = "({} x) => (float[n] y) {{ t = ConcatFromSequence<axis = 0>(x) y = {} }}"
    sides = (model(text.format("seq(float[n])", last)) for last in ("Relu(t)", "Max(t, NOUGHT)"))
    return Job(*sides).exported_as(RELU, MAX)


@remedy("inputs-misfit", "symbolic", "same")
def inputs_of_other_fixed_sizes():
    sides = (unary("y = Relu(x)", f"float[{rows}, 8]") for rows in (2, 3))
    return Job(*sides).exported_as(RELU, MAX)


@remedy("new-input-fails", "examples", "same")
def a_new_input_that_must_fit():
    base = model("(float[3] x) => (float y) { y = Gather(x, ONE) }")
    text = "(float[3] x, int64 new) => (float y) { i = Sub(new, far) y = Gather(x, i) }"
    job = Job(base, model(text, far=np.int64(70_000)))
    return job.but(example={"x": weights(3), "new": np.int64(70_001)})


@remedy("given-sizes-refused", "dims", "same")
def a_size_that_base_refuses():
    text = """(float[1, n] x) => (float[1, n] y) { s = Shape(x) k = Gather(s, ONE)
        at = Range(ZERO, k, ONE) e = Gather(table, at) t = Add(x, e) y = Relu(t) }"""
    sides = rewritten(text, "Relu(t)", "Max(t, NOUGHT)", table=weights(40))
    return Job(*sides, "dims: {n: 41}").but(config="dims: {n: 40}")


@remedy("too-large", "smaller", "same")
def a_huge_input():
    port = "float[4000000, 64]"
    return Job(chain(60, "Add", port), chain(60, "Sum", port)).exported_as(
        chain(60, "Add"), chain(60, "Sum")
    )


@remedy("too-many-windows", "fewer", "same")
def hundreds_of_changes():
    sides = [[chain(n, op, alone=True) for op in ("Add", "Sum")] for n in (610, 20)]
    return Job(*sides[0]).exported_as(*sides[1])


SECRET = """(int64[1, 7] ids, float[4] x) => (float[4] y) { t = ReduceSum<keepdims = 0>(ids)
    hit = Equal(t, secret) y = Where(hit, NOUGHT, x) }"""
HITS = {"ids": np.int64([[100_003, 0, 0, 0, 0, 0, 0]]), "x": weights(4)}


@remedy("decision-unreached", "examples", "different")
def a_changed_sum_that_no_input_hits():
    sides = (model(SECRET, secret=np.int64(secret)) for secret in (100_003, 100_004))
    return Job(*sides).but(example=HITS)


@remedy("decision-unreached", "examples", "same")
def a_rewritten_sum_that_no_input_hits():
    new = "d = Sub(t, secret) hit = Equal(d, ZERO)"
    sides = rewritten(SECRET, "hit = Equal(t, secret)", new, secret=np.int64(100_003))
    return Job(*sides).but(example=HITS)


@remedy("size-unreached", "sizes", "same")
def a_limit_past_all_that_fits():
    text = """(float[b, n, 4] x) => (float[b, n, n] y) { s = Shape(x) k = Gather(s, ONE)
        at = Range(ZERO, k, ONE) p = Unsqueeze(at, AXIS1) gap = Sub(p, at) near = Less(gap, limit)
        t = Transpose<perm = [0, 2, 1]>(x) m = MatMul(x, t) y = Where(near, m, NOUGHT) }"""
    sides = rewritten(text, "Less", "LessOrEqual", limit=np.int64(200_000))
    return Job(*sides).but(config="sizes: {n: {max: 8192}}")


@remedy("unrelated-weights", "same weights", "same")
def a_fusion_without_weights():
    p, q = weights(8, 8), weights(8, 8, seed=1)
    split = unary("a = MatMul(x, p) b = MatMul(x, q) y = Mul(a, b)", p=p, q=q)
    body = "m = MatMul(x, pq) a, b = Split<axis = 1, num_outputs = 2>(m) y = Mul(a, b)"
    fused = unary(body, pq=np.hstack([p, q]))
    return Job(declared(split), declared(fused)).exported_as(split, fused)


@remedy("not-lifted", "before they are quantized", "same")
def a_code_that_is_not_known():
    body = "m = com.microsoft.MatMulBnb4<K = 32, N = 16, block_size = 32, quant_type = 1>(x, w, k)"
    head = layer(body, w=np.arange(256, dtype=np.uint8), k=np.ones(16, np.float32))
    return Job(plain(), head).exported_as(plain(), plain())


@remedy("out-of-calibration", "examples", "close")
def ids_that_the_calibration_never_saw():
    table = np.float32([[0.5, -0.5]] * 8 + [[1, -1]] * 8)
    text = "(int64[n] ids) => (float[n, 2] y) {{ e = Gather(w, ids) {} }}"
    base = model(text.format("y = Identity(e)"), w=table)
    head = model(text.format(trip("e", "y")), w=table, s=np.float32(0.9 / 2**15), z=np.int16(0))
    return Job(base, head).but(example={"ids": np.int64([1, 2])})


def large(side):
    """With an unchanged part that is too large to be run."""
    built = build(side)
    part = "(float[60000, 60000] u) => (float[60000, 60000] v) { v = Neg(u) }"
    for field in ("input", "output", "node"):
        getattr(built.graph, field).extend(getattr(build(part).graph, field))
    return built


@remedy("loss-unmeasured", "smaller", "close")
def a_static_quantization_of_a_large_model():
    sides = plain(), static(np.int8)()
    return Job(*map(large, sides)).exported_as(*sides)


@remedy("other-choices", "precision.max_error", "close")
def a_coarse_choice_in_a_branch():
    text = """(float[16, 16] x, bool c) => (int64[16, 1] y) {{ y = If(c) <then_branch = t () =>
        (int64[16, 1] a) {{ {} m = MatMul(x, d) a = ArgMax<axis = 1>(m) }}, else_branch = e () =>
        (int64[16, 1] b) {{ b = ArgMin<axis = 1>(x) }}> }}"""
    forms = "d = Identity(w)", trip("w", "d")
    tensors = {"w": weights(16, 16), "s": np.float32(100), "z": np.int8(0)}
    job = Job(*(model(text.format(d), **tensors) for d in forms))
    return job.but(config="precision: {max_error: 100%}")


@remedy("misdeclared", "value_info", "same")
def a_wrong_annotation_in_a_large_model():
    right, wrong = (large(unary("t = Relu(x) y = Neg(t)")) for _ in range(2))
    wrong.graph.value_info.append(onnx.helper.make_tensor_value_info("t", 1, ["batch", 9]))
    return Job(right, wrong).but(head=right)


@remedy("table-changed", "how far", FIGURES)
def an_entry_that_generated_strings_miss():
    text = """(string[n] a) => (float[n] y) {{ y = ai.onnx.ml.LabelEncoder<keys_strings = ["cat"],
        values_floats = [{}]>(a) }}"""
    return Job(text.format(1.0), text.format(2.0)).but(example={"a": np.array(["cat"])})


@remedy("small-errors", "how far", FIGURES)
def many_factors_near_one():
    steps = " ".join(f"s{n} = Mul(x{n}, k) x{n + 1} = Neg(s{n})" for n in range(200))
    sides = (unary(f"x0 = Neg(x) {steps} y = Neg(x200)", k=np.float32(k)) for k in (1, 1.000004))
    return Job(*sides).but(example={"x": weights(2, 8)})


def guarded(then):
    text = f"""(float[4] x) => (float[4] y) {{ m = ReduceMin<keepdims = 0>(x) c = Greater(m, NOUGHT)
        y = If(c) <then_branch = t () => (float[4] a) {{ {then} }},
        else_branch = e () => (float[4] b) {{ b = Neg(x) }}> }}"""
    return model(text)


@remedy("not-separable", "how far", FIGURES)
def a_branch_that_gets_only_some_values():
    job = Job(guarded("a = Abs(x)"), guarded("a = Identity(x)"))
    return job.but(example={"x": np.float32([1, 2, 3, 4])})


@remedy("part-fails", "how far", FIGURES)
def a_body_that_fails_on_other_states():
    text = """(float[4] x) => (float[n] y) { last, y = Loop(TWO, "", ZERO) <body = b (int64 i,
        bool go, int64 state) => (bool on, int64 next, float item) { on = Identity(go)
        next = Identity(state) at = Mul(state, ZERO) item = Gather(x, at) }> }"""
    sides = rewritten(text, "Mul(state, ZERO)", "Mul(state, far)", far=np.int64(1000))
    return Job(*sides).but(example={"x": weights(4)})


@pytest.fixture
def run(judge, tmp_path):
    def run(job):
        (tmp_path / ".archdiff.yml").write_text(job.config or "{}")
        if job.example is None:
            return judge(job.base, job.head, *job.flags)
        np.savez(tmp_path / "real.npz", **job.example)
        return judge(job.base, job.head, *job.flags, "--example", "real.npz")

    return run


@pytest.mark.parametrize("name", CASES)
def test_a_remedy_that_is_followed_works(run, name):
    cause, says, gives, jobs = CASES[name]
    before, after = jobs()
    results = run(before).results
    assert (results.get("cause"), says in results.get("remedy", "")) == (cause, True), results
    results = run(after).results
    if gives == FIGURES:
        assert [example.get("trouble") for example in results["examples"]] == [None], results
    else:
        assert results["verdict"] == gives, results


def test_no_cause_is_left_out():
    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    causes = schema["$defs"]["results"]["properties"]["cause"]["enum"]
    followed = {cause for cause, *_ in CASES.values()}
    assert set(causes[causes.index("not-tried") :]) - followed == {
        # These ask a person to look, to run it again, or to upgrade.
        *("base-fails", "made-up-values", "random-draws", "new-output"),
        *("interrupted", "unknown-fields"),
        "over-budget",  # takes minutes to reach, and has the remedy of too-large
        "not-tried",  # a safeguard, which no known pair reaches
    }
