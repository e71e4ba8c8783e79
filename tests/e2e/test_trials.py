"""What a verdict rests on: head as shipped, the user's sizes, and whose fault a failure is."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BINARY
from diffs import parse
from judging import declared, model, rewritten, unary
from onnx import TensorProto, helper, numpy_helper
from perf_models import build, save, weights

GQA = "com.microsoft.GroupQueryAttention"
RELU = unary("y = Relu(x)")
MAX = unary("y = Max(x, zero)", zero=np.float32(0))


def with_tensors(text, imports, ir_version, **tensors):
    built = parse("g " + text, imports, ir_version)
    built.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in tensors.items())
    return built


def test_an_annotation_that_freezes_the_batch_is_found(judge):
    text = """(float[batch, 8] x) => (float[batch, 8] y) {} {{
        c = Sin(x) s = Shape(c) y = Reshape(x, s) }}"""
    judged = judge(text.format(""), text.format("<float[1, 8] c>"))
    assert (judged.sub_model["changes"], judged.verdict) == ([], "broken")
    assert judge(text.format(""), text.format("<float[batch, 8] c>")).results["weights"] == "none"


@pytest.mark.parametrize("prepare", [build, declared])
def test_a_change_that_acts_only_on_packed_weights_shows(judge, prepare):
    def packed(level):
        body = f"""y = com.microsoft.MatMulNBits<K = 64, N = 64, bits = 4, block_size = 32,
            accuracy_level = {level}>(x, w, s)"""
        nibbles = np.random.default_rng(0).integers(256, size=(64, 2, 16), dtype=np.uint8)
        return prepare(unary(body, "float[n, 64]", w=nibbles, s=np.full(128, 0.02, np.float32)))

    judged = judge(packed(1), packed(4))
    assert judged.verdict == "close"
    assert judged.results["outputs"][0]["relative"] > 1e-3


def test_a_float16_model_that_the_optimizer_breaks_is_broken(judge):
    def norms(element):
        norm = """q{0} = Pow({1}, two) m{0} = ReduceMean(q{0}, AXIS1) v{0} = Add(m{0}, epsilon)
            r{0} = Sqrt(v{0}) u{0} = Div({1}, r{0}) n{0} = Mul(u{0}, gain{0})"""
        tensors = {"two": 2, "epsilon": 0.01, "w": weights(8, 8)}
        tensors |= {f"gain{n}": 1 + weights(8, seed=n) for n in range(2)}
        return model(
            f"""({element}[b, 8] x) => ({element}[b, 8] y) {{ {norm.format(0, "x")}
            h = MatMul(n0, w) {norm.format(1, "h")} y = Abs(n1) }}""",
            **{
                k: np.asarray(v, "f" if element == "float" else element) for k, v in tensors.items()
            },
        )

    assert judge(norms("float"), norms("float16")).results["cause"] == "head-does-not-load"


def attention(ending, heads=2):
    return model(
        f"""(float[batch, seq, {(heads + 2) * 16}] x, float[batch, 1, past, 16] keys,
            float[batch, 1, past, 16] values, int64[batch, total] attention_mask)
        => (float[batch, seq, {heads * 16}] y) {{
        kept = ReduceSum<keepdims = 0>(attention_mask, AXIS1) last = Sub(kept, ONE)
        ends = Cast<to = 6>(last) s = Shape(attention_mask) n = Gather(s, ONE) all = Cast<to = 6>(n)
        h, k, v = {GQA}<num_heads = {heads}, kv_num_heads = 1>(x, , , keys, values, ends, all)
        y = {ending} }}"""
    )


def test_fused_attention_gives_one_answer_every_time(archdiff, tmp_path):
    paths = save(tmp_path, attention("Relu(h)"), attention("Max(h, NOUGHT)"))
    reports = {archdiff("diff", *paths, "--format", "json").stdout for _ in range(6)}
    (report,) = map(json.loads, reports)
    assert report["results"]["verdict"] == "same"


def test_the_users_size_is_run_beside_sizes_that_base_takes(judge):
    flags = ["--dim", "seq=100", "--dim", "past=50"]
    judged = judge(attention("Relu(h)"), attention("Max(h, NOUGHT)"), *flags)
    assert judged.verdict == "same"
    assert {"batch": 1, "seq": 100, "past": 50, "total": 150} in judged.results["sizes"]


def test_a_size_that_base_refuses_is_not_dropped(judge):
    text = """(float[1, n] x) => (float[1, n] y) { s = Shape(x) k = Gather(s, ONE)
        at = Range(ZERO, k, ONE) e = Gather(table, at) t = Add(x, e) y = Relu(t) }"""
    pair = rewritten(text, "Relu(t)", "Max(t, NOUGHT)", table=weights(40))
    assert judge(*pair, "--dim", "n=40").verdict == "same"
    assert judge(*pair, "--dim", "n=41").results["cause"] == "given-sizes-refused"


@pytest.mark.parametrize(("length", "verdict"), [(40_000, "same"), (4_000_000, "unknown")])
def test_a_size_too_large_for_the_whole_model_is_run_in_windows(judge, length, verdict):
    steps = " ".join(f"x{n + 1} = Neg(x{n})" for n in range(60))
    text = f"(float[1, n, 64] x0) => (float[1, n, 64] y) {{ {steps} y = Add(x60, x60) }}"
    judged = judge(*rewritten(text, "Add", "Sum"), "--dim", f"n={length}")
    assert (judged.verdict, {"n": length} in judged.results["sizes"]) == (
        verdict,
        verdict == "same",
    )


def test_a_size_that_no_model_has_is_named(judge):
    assert judge(RELU, MAX, "--dim", "batch=4").report["warnings"] == []
    (warning,) = judge(RELU, MAX, "--dim", "bach=4").report["warnings"]
    assert "bach" in warning


@pytest.mark.parametrize(
    ("index", "cause"),
    [("i = Identity(far)", "head-fails"), ("i = Add(far, new)", "new-input-fails")],
)
def test_only_a_new_input_that_leads_there_excuses_a_failure(judge, index, cause):
    base = "(float[n] x) => (float y) { y = ReduceMax<keepdims = 0>(x) }"
    head = f"(float[n] x, int64 new) => (float y) {{ {index} y = Gather(x, i) }}"
    assert judge(base, model(head, far=np.int64(500))).results["cause"] == cause


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        (
            "r = RandomNormalLike<scale = 2.0>(x)",
            "u = RandomNormalLike(x) r = Mul(u, minus)",
            "unknown",
        ),
        ("r = RandomUniformLike(x)", "u = RandomUniformLike(x) r = Sub(UNIT, u)", "unknown"),
        ("r = RandomUniformLike<seed = 1.0>(x)", "r = RandomUniformLike<seed = 2.0>(x)", "same"),
        ("r = RandomUniformLike(x)", "r = RandomUniformLike<high = 3.0>(x)", "different"),
        ("r = Neg(x)", "r = RandomUniformLike(x)", "different"),
    ],
)
def test_other_draws_are_no_difference(judge, base, head, verdict):
    text = "(float[n, 8] x) => (float[n, 8] y) {{ {} y = Mul(r, x) }}"
    assert (
        judge(model(text.format(base)), model(text.format(head), minus=np.float32(-2))).verdict
        == verdict
    )


@pytest.mark.parametrize(("before", "verdict"), [("Tanh", "same"), ("Identity", "different")])
def test_float32s_range_counts_only_where_the_whole_model_reaches_it(judge, before, verdict):
    text = f"""(float[n, 8] x) => (float[n, 8] y) {{
        t = {before}(x) m = MatMul(t, w) y = LogSoftmax(m) }}"""
    pair = rewritten(text, "y = LogSoftmax(m)", "p = Softmax(m) y = Log(p)", w=4 * weights(8, 8))
    assert judge(*pair).verdict == verdict


def test_a_rewrite_that_rounds_badly_is_not_blamed_beside_a_bug(judge):
    text = """(float[n, 8] x) => (float[n, 8] y) {{
        t = Tanh(x) m = MatMul(t, w) {} s = Neg(l) y = {}(s) }}"""
    judged = judge(
        model(text.format("l = LogSoftmax(m)", "Sin"), w=4 * weights(8, 8)),
        model(text.format("p = Softmax(m) l = Log(p)", "Cos"), w=4 * weights(8, 8)),
    )
    assert ["Cos" in said for said in judged.said("different")] == [True]
    assert ["LogSoftmax" in said for said in judged.said("same")] == [True]


@pytest.mark.parametrize("prepare", [build, declared])
@pytest.mark.parametrize("element", [TensorProto.INT2, TensorProto.UINT2])
def test_two_bit_weights_run(judge, prepare, element):
    bits = np.resize([0, 1], (8, 8)).astype(helper.tensor_dtype_to_np_dtype(element))

    def side(ending):
        text = f"""(float[n, 8] x) => (float[n, 8] y) {{
            w = DequantizeLinear(q, s) m = MatMul(x, w) {ending} }}"""
        return prepare(with_tensors(text, '"": 25', 13, q=bits, s=np.float32(0.5)))

    assert judge(side("y = Add(m, m)"), side("y = Sum(m, m)")).verdict == "same"


@pytest.mark.parametrize("element", [TensorProto.FLOAT4E2M1, TensorProto.FLOAT8E8M0])
def test_a_type_that_the_runtime_lacks_is_no_breakage(judge, element):
    text = "(float[n] x) => (float[n] y) {{ {} }}"
    head = text.format(f"c = Cast<to = {element}>(x) y = Cast<to = 1>(c)")
    sides = (with_tensors(body, '"": 24', 12) for body in (text.format("y = Identity(x)"), head))
    assert judge(*sides).verdict != "broken"


def test_an_op_that_its_opset_lacks_is_broken(judge):
    text = "(float[n] x) => (float[n] y) { y = Mish(x) }"
    judged = judge(*(with_tensors(text, f'"": {opset}', 8) for opset in (18, 17)))
    assert judged.results["cause"] == "head-does-not-load"


def test_an_opset_that_gives_an_op_another_meaning_is_blamed(judge):
    text = "(float[2, 3, 4] x) => (float[2, 3, 4] y) {{ y = Softmax<axis = {}>(x) }}"
    judged = judge(
        with_tensors(text.format(1), '"": 12', 7), with_tensors(text.format(-2), '"": 13', 7)
    )
    assert any("Opset" in said for said in judged.said("different"))


def filled(count):
    """No inference can tell how much it takes."""
    return model(
        """(float[n] x) => (float[n] y) { e = Exp(x) m = ReduceMin(e) c = Ceil(m) u = Div(c, c)
        i = Cast<to = 7>(u) s = Mul(i, count) f = ConstantOfShape(s)
        t = ReduceMax(f) y = Add(x, t) }""",
        count=np.int64([count]),
    )


def endless(count):
    return model(
        """(float[2] x) => (float[2] y) { y = Loop(count, "", x) <body = b (int64 i, bool go,
        float[2] v) => (bool on, float[2] w) { on = Identity(go) w = Neg(v) }> }""",
        count=np.int64(count),
    )


@pytest.mark.parametrize(
    ("side", "limit"), [(filled, "memory limit of 512 MiB"), (endless, "time limit of 3 s")]
)
def test_a_limit_is_named_with_the_side_that_passed_it(judge, tmp_path, side, limit):
    (tmp_path / ".archdiff.yml").write_text(
        "measure: {memory: 512 MiB, timeout: 3, latency: false}"
    )
    judged = judge(side(2), side(2**36))
    assert (judged.verdict, judged.reason) == (
        "broken",
        f"head passes the {limit}, which base stays far below",
    )
    judged = judge(side(2**36), side(2))
    assert (judged.verdict, judged.reason) == ("unknown", f"base passed the {limit}")


def test_a_model_that_runs_now_is_said_to(archdiff, tmp_path):
    paths = save(tmp_path, unary("y = Reshape(x, s)", s=np.int64([99, 8])), RELU)
    text = archdiff("diff", *paths).stdout
    assert "runs now" in text
    assert "could not be checked" not in text


def workers_of(process):
    workers = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"PPid:\t{process.pid}\n" in path.read_text():
                workers.append(int(path.parent.name))
    return workers


def is_running(pid):
    with contextlib.suppress(OSError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


@contextlib.contextmanager
def started(environment, *paths):
    command = [BINARY, "diff", *paths, "--format", "json"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_worker_that_is_ended_from_outside_breaks_nothing(environment, tmp_path):
    with started(environment, *save(tmp_path, endless(2), endless(2**36))) as process:
        opted_out = set()
        while process.poll() is None:
            time.sleep(0.3)
            for worker in workers_of(process):
                with contextlib.suppress(OSError):
                    if variables := Path(f"/proc/{worker}/environ").read_bytes():
                        opted_out.add(b"ORT_DISABLE_TELEMETRY=1" in variables)
                    os.kill(worker, signal.SIGTERM)
        report = json.load(process.stdout)
    assert report["models"][0]["sub_models"][0]["results"]["cause"] == "interrupted"
    assert True in opted_out


def test_no_worker_outlives_the_command(environment, tmp_path):
    with started(environment, *save(tmp_path, endless(2**36), endless(2**37))) as process:
        while not (workers := workers_of(process)) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        process.kill()
    assert workers
    for _ in range(600):
        if not any(is_running(worker) for worker in workers):
            return
        time.sleep(0.1)
    pytest.fail("a worker is still running")


def test_weights_that_were_fused_under_a_new_name_are_never_different(judge):
    base = unary(
        "a = MatMul(x, gate) b = MatMul(x, up) y = Mul(a, b)", gate=weights(8, 8), up=weights(8, 8)
    )
    head = unary(
        """m = MatMul(x, both) a = Slice(m, AXIS0, half, AXIS1) b = Slice(m, half, all, AXIS1)
        y = Mul(a, b)""",
        both=weights(8, 16),
        half=np.int64([8]),
        all=np.int64([16]),
        AXIS0=np.int64([0]),
        AXIS1=np.int64([1]),
    )
    assert judge(declared(base), declared(head)).results["cause"] == "unrelated-weights"


def test_a_weight_that_head_no_longer_reads_is_said_first(archdiff, tmp_path):
    tensors = {"proj": weights(8, 8), "layer_scale": weights(1, 8)}
    base = unary("m = MatMul(x, proj) s = Mul(m, layer_scale) y = Tanh(s)", **tensors)
    head = unary("m = com.microsoft.FusedMatMul(x, proj) y = Tanh(m)", **tensors)
    text = archdiff("diff", *save(tmp_path, declared(base), declared(head))).stdout
    assert "gives other results: head no longer reads layer_scale" in text
