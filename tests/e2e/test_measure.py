"""Both sides in the real ONNX Runtime."""

import json

import numpy as np
import onnx
import pytest
from conftest import SANITIZED
from onnx import numpy_helper
from perf_models import build, layers, save, weights


@pytest.fixture
def measure(archdiff, tmp_path):
    """Gives the measurement, or with `says` checks the comments for those words."""

    def run(base, head, *, settings="latency: false", status=0, says=(), **options):
        paths = save(tmp_path, base, head, **options)
        config = f"thresholds: {{num_nodes: off, model_size_bytes: off}}\nmeasure: {{{settings}}}"
        (tmp_path / "config.yml").write_text(config)
        command = ["diff", *paths, "--config", "config.yml", "--fail-on", "regression,drift"]
        if says:
            comments = archdiff(*command, "--format", "markdown", status=status).stdout
            assert all(words in comments for words in says), comments
        report = json.loads(archdiff(*command, "--format", "json", status=status).stdout)
        return report["models"][0]["sub_models"][0].get("measurement")

    return run


def unary(body, port="float[2, 8]"):
    return f"({port} x) => ({port} y) {{ {body} }}"


RELU = unary("y = Relu(x)")


def test_nothing_is_measured_unless_asked(archdiff, tmp_path):
    paths = save(tmp_path, RELU, RELU)
    assert "measurement" not in archdiff("diff", *paths, "--format", "json").stdout
    assert '"measured"' in archdiff("diff", *paths, "--format", "json", "--measure").stdout


def test_a_refactoring_is_said_to_have_equal_outputs(measure):
    head = unary(
        "one = Constant<value_float = 1.0>() n = Neg(x) e = Exp(n) d = Add(e, one) y = Div(one, d)"
    )
    result = measure(
        unary("y = Sigmoid(x)"), head, says=["outputs equal within 1e-", "on 3 inputs"]
    )
    assert 0 < result["outputs"][0]["max_abs"] < 1e-6


def test_drift_gates_and_names_the_first_node_that_parts(measure):
    head = layers(range(4), activations={1: "Sigmoid", 3: "Sigmoid"})
    result = measure(
        layers(range(4)), head, status=1, says=["first part at `Sigmoid`", "layers.1.act"]
    )
    assert (result["drifted"], result["regression"], result["weights_differ"]) == (
        True,
        False,
        False,
    )


def test_a_difference_that_evens_out_is_not_the_cause(measure):
    def model(scale, last):
        return unary(
            f"k = Constant<value_float = {scale}>() a = Mul(x, k) b = Div(a, k) y = {last}(b)"
        )

    assert measure(model(2.0, "Tanh"), model(4.0, "Sin"), status=1)["divergence"]["op"] == "Sin"


def test_an_added_node_is_named_before_the_first_matched_one(measure):
    measure(
        unary("y = Tanh(x)"),
        unary("n = Neg(x) y = Tanh(n)"),
        status=1,
        says=["after the new `Neg`"],
    )


def test_differences_are_held_against_the_tolerance(measure):
    def model(shift):
        return unary(f"k = Constant<value_float = {shift}>() y = Add(x, k)")

    assert measure(model(1.0), model(1.25), status=1)["outputs"][0]["max_abs"] == pytest.approx(
        0.25, abs=1e-6
    )
    assert not measure(model(1.0), model(1.25), settings="latency: false, atol: 0.3")["drifted"]


def test_a_new_nan_is_drift_and_an_old_one_is_not(measure):
    root = unary("y = Sqrt(x)")
    assert (
        measure(unary("r = Relu(x) y = Sqrt(r)"), root, status=1, says=["new NaN"])["outputs"][0][
            "new_nans"
        ]
        > 0
    )
    assert not measure(root, root)["drifted"]


def test_other_weights_are_named_beside_drift(measure):
    measure(layers([0, 1]), layers([2, 3]), status=1, says=["The weights differ too"])


def test_a_head_that_no_longer_loads_is_a_regression(measure):
    broken = unary("y = Relu<bogus = 1>(x)")
    result = measure(RELU, broken, status=1, says=["no longer loads", "bogus"])
    assert (result["status"], result["regression"]) == ("load_failed", True)
    assert (
        measure(broken, broken, says=["not measured", "base does not load"])["status"]
        == "not_measured"
    )


def test_a_head_that_no_longer_runs_is_a_regression(measure):
    def model(index):
        return f"(float[n] x) => (float y) <int64 i = {{{index}}}> {{ y = Gather(x, i) }}"

    assert measure(model(0), model(9999), status=1)["status"] == "run_failed"


def test_a_crash_of_the_runtime_is_contained(measure):
    base = "(int64[4] x) => (int64[4] y) <int64 k = {1}> { d = Add(x, k) y = Mod(x, d) }"
    head = "(int64[4] x) => (int64[4] y) <int64 k = {0}> { d = Mul(x, k) y = Mod(x, d) }"
    assert "crashed" in measure(base, head, status=1)["reason"]


@pytest.mark.parametrize("field", ["opset", "ir_version"])
def test_a_model_too_new_for_the_runtime_is_not_measured(measure, field):
    head = build(RELU)
    if field == "opset":
        head.opset_import[0].version = 99
    else:
        head.ir_version = 99
    result = measure(RELU, head, says=["not measured", "too old"])
    assert (result["status"], result["regression"]) == ("not_measured", False)
    assert ".cc:" not in result["reason"]


def test_the_time_limit_ends_a_run(measure):
    endless = unary("""yes = Constant<value = bool {1}>() y = Loop("", yes, x)
        <body = b (int64 i, bool go, float[2, 8] v) => (bool on, float[2, 8] w) {
            on = Identity(go) w = Neg(v) }>""")
    assert "time limit" in measure(endless, RELU, settings="timeout: 2")["reason"]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's allocator ends the child instead of throwing")
def test_the_memory_limit_ends_a_run(measure):
    greedy = unary("""s = Constant<value_ints = [30000000, 2, 8]>() wide = Expand(x, s)
        first = Constant<value_ints = [0]>() y = ReduceSum<keepdims = 0>(wide, first)""")
    assert "memory limit" in measure(greedy, RELU, settings="memory: 512 MiB")["reason"]


def test_token_ids_fit_the_smaller_table_and_padding_shows_a_lost_mask(measure):
    def model(rows, result):
        text = f"""(int64[batch, seq] ids, int64[batch, seq] attention_mask)
            => (float[batch, seq] y) {{
            e = Gather(table, ids) keep = Cast<to = 1>(attention_mask) y = {result} }}"""
        return text, {"table": weights(200)[:rows]}

    assert (
        measure(model(200, "Mul(e, keep)"), model(3, "Mul(keep, e)"))["outputs"][0]["max_abs"] == 0
    )
    assert measure(model(200, "Mul(e, keep)"), model(200, "Identity(e)"), status=1)["drifted"]


def test_renamed_ports_and_another_precision_get_the_same_numbers(measure):
    result = measure(RELU, "(float16[2, 8] a) => (float16[2, 8] b) { b = Relu(a) }")
    assert [(output["name"], output["max_abs"]) for output in result["outputs"]] == [("b", 0)]


@pytest.mark.parametrize("file", ["x.npy", "x.pb"])
def test_the_users_own_tensor_is_fed(measure, tmp_path, file):
    values = np.array([[1, -7, 3]], np.float64)
    np.save(tmp_path / "x.npy", values)
    onnx.save_tensor(numpy_helper.from_array(values), tmp_path / "x.pb")
    sides = (unary(body, "float[n, m]") for body in ("y = Relu(x)", "y = Abs(x)"))
    result = measure(*sides, settings=f"latency: false, inputs: {{x: {file}}}", status=1)
    assert (result["samples"], result["dims"], result["outputs"][0]["max_abs"]) == (
        1,
        {"m": 3, "n": 1},
        7,
    )


def test_a_tensor_file_that_is_cut_short_is_refused(archdiff, tmp_path):
    np.save(tmp_path / "x.npy", weights(2, 8))
    (tmp_path / "x.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    (tmp_path / "config.yml").write_text("measure: {inputs: {x: x.npy}}")
    done = archdiff("diff", *save(tmp_path, RELU, RELU), "--config", "config.yml", status=2)
    assert "x.npy: is not a whole tensor" in done.stderr


def test_random_ops_draw_the_same_numbers_on_both_sides(measure):
    noisy = unary("a = RandomNormalLike(x) y = Add(a, a)")
    assert not measure(noisy, unary("a = RandomNormalLike(x) y = Sum(a, a)"))["drifted"]
    assert measure(noisy, unary("a = RandomNormalLike(x) y = Neg(a)"), status=1)["drifted"]


def test_maps_and_strings_are_compared(measure):
    def model(label):
        return f"""(float[2, 2] x) => (seq(map(string, float)) y) {{
            y = ai.onnx.ml.ZipMap<classlabels_strings = ["a", "{label}"]>(x) }}"""

    sides = [build(model(label)) for label in "bc"]
    for side in sides:
        side.graph.output[
            0
        ].type.sequence_type.elem_type.map_type.value_type.tensor_type.ClearField("shape")
    assert not measure(sides[0], sides[0])["drifted"]
    assert measure(*sides, status=1)["outputs"][0]["mismatches"] > 0


@pytest.mark.parametrize(
    "storage",
    [
        {"name": "model.onnxtxt"},
        {"save_as_external_data": True, "location": "data", "size_threshold": 0},
    ],
)
def test_text_forms_and_external_data_run(measure, storage):
    assert (
        measure(layers([0]), layers([0], activations={0: "Sin"}), status=1, **storage)[
            "divergence"
        ]["op"]
        == "Sin"
    )


def test_latency_comes_with_an_interval_and_does_not_gate_unasked(measure):
    latency = measure(RELU, RELU, settings="latency: true", says=["| latency |"])["latency"]
    assert 0 < latency["low"] <= latency["ratio"] <= latency["high"]
    assert latency["rounds"] >= 8
