"""Whether head computes what base does, and which change is to blame."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import BINARY
from diffs import function, parse
from judging import declared, unary
from onnx import TensorProto, numpy_helper
from perf_models import build, layers, save, weights

RELU = unary("y = Relu(x)")
MAX = unary("y = Max(x, zero)", zero=np.float32(0))
SILU = "s{n} = Sigmoid(m{n}) x{next} = Mul(m{n}, s{n})"
SPELLED_SILU = "n{n} = Neg(m{n}) e{n} = Exp(n{n}) d{n} = Add(e{n}, one) x{next} = Div(m{n}, d{n})"
WRONG_SILU = SPELLED_SILU.replace("Neg", "Abs")


def stack(activations, seed=0, width=16):
    nodes, tensors = [], {"one": np.ones((), np.float32)}
    for n, activation in enumerate(activations):
        tensors[f"layers.{n}.weight"] = 2 * weights(width, width, seed=seed + n)
        nodes.append(f'm{n} = MatMul(x{n}, "layers.{n}.weight")')
        nodes.append(activation.format(n=n, next=n + 1))
    port = f"float[batch, {width}]"
    body = f"{' '.join(nodes)} y = Add(x{len(activations)}, one)"
    return f"({port} x0) => ({port} y) {{ {body} }}", tensors


def two_bugs():
    return [WRONG_SILU if n in (1, 4) else SPELLED_SILU for n in range(6)]


def test_a_pair_without_records_is_the_same_with_nothing_run(judge):
    assert judge(RELU, RELU).results == {"verdict": "same", "weights": "none"}


def test_a_harmless_rewrite_is_tried_at_several_sizes(judge):
    judged = judge(stack([SILU] * 3), stack([SPELLED_SILU] * 3))
    assert (judged.verdict, judged.report["results"]) == ("same", {"verdict": "same"})
    assert judged.results["sizes"] == [{"batch": 2}, {"batch": 3}, {"batch": 1}]
    assert len(judged.said("same")) == len(judged.sub_model["findings"]) == 1


@pytest.mark.parametrize(
    ("prepare", "flags", "seed", "used"),
    [
        (build, [], 0, "own"),
        (declared, [], 0, "seeded"),
        (build, ["--ignore", "weights"], 50, "seeded"),
        (build, [], 50, "base"),
    ],
)
def test_every_bug_is_found_and_the_rewrites_around_them_are_cleared(
    judge, prepare, flags, seed, used
):
    judged = judge(prepare(stack([SILU] * 6)), prepare(stack(two_bugs(), seed)), *flags)
    assert (judged.verdict, judged.results["weights"]) == ("different", used)
    wrong = [f for f in judged.findings("different") if "new values" not in f["summary"]]
    assert [(f["where"], "Abs" in f["summary"]) for f in wrong] == [("layers.{1,4}", True)]
    assert [f["where"] for f in judged.findings("same")] == ["layers.{0,2-3,5}"]


def test_a_model_too_large_to_run_is_judged_in_windows(judge):
    def large(activations):
        model = declared(stack(activations))
        for value in (*model.graph.value_info, *model.graph.input, *model.graph.output):
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_value:
                    dim.dim_value = 8192
        return model

    assert judge(large([SILU] * 6), large([SPELLED_SILU] * 6)).verdict == "same"
    judged = judge(large([SILU] * 6), large(two_bugs()))
    assert "outputs" not in judged.results
    assert [f["where"] for f in judged.findings("different")] == ["layers.{1,4}"]


def test_new_weights_differ_with_nothing_run(judge):
    judged = judge(layers([0, 1]), layers([2, 3]))
    assert (judged.verdict, judged.reason) == ("different", "weights have new values")
    assert "runtime_version" not in judged.results


def test_new_weights_do_not_excuse_another_epsilon(judge):
    def model(epsilon, seed):
        body = f"m = MatMul(x, w) y = LayerNormalization<epsilon = {epsilon}>(m, g)"
        return unary(body, w=weights(8, 8, seed=seed), g=np.ones(8, np.float32))

    assert any(
        "epsilon" in said for said in judge(model(1e-5, 0), model(1e-6, 1)).said("different")
    )


def test_a_folded_scale_is_the_same(judge):
    w, scale = weights(8, 8), 1 + weights(8, seed=1)
    base = unary("m = MatMul(x, w) s = Mul(m, k) y = Tanh(s)", w=w, k=scale)
    assert judge(base, unary("m = MatMul(x, w) y = Tanh(m)", w=w * scale)).verdict == "same"
    assert judge(base, unary("m = MatMul(x, w) y = Tanh(m)", w=w / scale)).verdict == "different"


def test_weights_without_values_that_were_fused_cannot_be_judged(judge):
    split = unary(
        "a = MatMul(x, p) b = MatMul(x, q) y = Mul(a, b)", p=weights(8, 8), q=weights(8, 8)
    )
    fused = unary(
        "m = MatMul(x, pq) a, b = Split<axis = 1, num_outputs = 2>(m) y = Mul(a, b)",
        pq=weights(8, 16),
    )
    judged = judge(declared(split), declared(fused))
    assert (judged.verdict, "weights" in judged.results["remedy"]) == ("unknown", True)


@pytest.mark.parametrize(("op", "verdict"), [("Sub", "different"), ("Add", "same")])
def test_weights_without_values_that_traded_places_are_told_by_name(judge, op, verdict):
    def model(*names):
        body = f'a = MatMul(x, "{names[0]}") b = MatMul(x, "{names[1]}") y = {op}(a, b)'
        return declared(unary(body, **{name: weights(8, 8) for name in names}))

    assert judge(model("q.weight", "k.weight"), model("k.weight", "q.weight")).verdict == verdict
    assert judge(model("val_1", "val_2"), model("val_2", "val_1")).verdict == "same"


def test_a_new_layer_is_one_finding(judge):
    def model(count):
        nodes = [
            f"""["/layers.{n}/norm/Softmax"] s{n} = Softmax(x{n})
            ["/layers.{n}/mix/MatMul"] m{n} = MatMul(s{n}, "layers.{n}.w")
            ["/layers.{n}/Add"] x{n + 1} = Add(x{n}, m{n})"""
            for n in range(count)
        ]
        tensors = {f"layers.{n}.w": weights(8, 8, seed=n) for n in range(count)}
        return unary(f"x0 = Neg(x) {' '.join(nodes)} y = Neg(x{count})", **tensors)

    (finding,) = judge(model(3), model(4)).sub_model["findings"]
    assert (finding["effect"], "Whole layer added" in finding["summary"]) == ("different", True)


def with_stray_value(model, attribute_of, **stray):
    edited = onnx.ModelProto()
    edited.CopyFrom(model)
    attribute_of(edited).MergeFrom(onnx.AttributeProto(**stray))
    return edited


def first_attribute(model):
    return model.graph.node[0].attribute[0]


@pytest.mark.parametrize(
    ("node", "stray"),
    [
        ("LeakyRelu<alpha = 0.25>", {"i": 1}),
        ("LeakyRelu<alpha = 0.01>", {"i": 0}),  # the default
        ("Softmax<axis = 0>", {"f": 1}),
        ("Softmax<axis = 0>", {"ints": [1]}),
        ("Transpose<perm = [1, 0]>", {"i": 1}),  # a default in prose
    ],
)
def test_a_value_of_another_type_in_an_attribute_breaks_the_model(judge, node, stray):
    base = build(unary(f"y = {node}(x)", port="float[8, 8]"))
    judged = judge(base, with_stray_value(base, first_attribute, **stray))
    assert (judged.verdict, "mismatch in attribute" in judged.reason) == ("broken", True)
    (said,) = judged.said("broken")
    assert "and a value of another type" in said


@pytest.mark.parametrize(
    "attribute_of",
    [
        first_attribute,
        lambda model: model.functions[0].attribute_proto[0],
        lambda model: model.functions[0].node[0].attribute[0],
    ],
    ids=["call", "default", "body"],
)
def test_a_value_of_another_type_breaks_a_function(judge, attribute_of):
    base = parse(
        "g (float[8] x) => (float[8] y) { t = local.F<a = 0.25>(x) y = local.F(t) }"
        + function(
            "F <a: float = 0.5> (x) => (y) { e = Elu<alpha=2.0>(x) y = Elu<alpha: float = @a>(e) }"
        )
    )
    assert judge(base, with_stray_value(base, attribute_of, i=1)).verdict == "broken"


def test_a_value_of_another_type_in_a_constant_is_no_change(judge):
    base = build(unary("c = Constant<value_float = 2.0>() y = Add(x, c)"))
    assert judge(base, with_stray_value(base, first_attribute, i=1)).sub_model["changes"] == []


def test_a_failure_is_blamed_in_every_layer_and_other_rewrites_are_cleared(judge):
    def model(first, activation):
        text, tensors = stack([first, activation, SILU, activation])
        return text, tensors | {"fixed": np.int64([7, 16])}

    baked = "r{n} = Reshape(m{n}, fixed) x{next} = Relu(r{n})"
    judged = judge(model(SILU, "x{next} = Relu(m{n})"), model(SPELLED_SILU, baked))
    assert judged.verdict == "broken"
    assert ["Sigmoid" in said for said in judged.said("same") if "→" in said] == [True]
    assert [f["where"] for f in judged.findings("broken")] == ["layers.{1,3}"]


@pytest.mark.parametrize("baked", [1, 2, 3])
def test_a_baked_in_batch_is_broken_with_its_size_node_and_reason(judge, baked):
    base = unary("s = Shape(x) [flat] y = Reshape(x, s)")
    judged = judge(base, unary("[flat] y = Reshape(x, s)", s=np.int64([baked, 8])))
    assert (judged.verdict, judged.results["node"]) == ("broken", "Reshape flat")
    assert judged.results["sizes"] != [{"batch": baked}]
    assert "cannot be reshaped" in judged.reason
    assert judged.said("broken")


def test_a_lost_data_file_is_broken(judge_files, tmp_path):
    storage = {"save_as_external_data": True, "location": "m.data", "size_threshold": 0}
    base, head = save(tmp_path, layers([0]), layers([0]), **storage)
    (head.parent / "m.data").unlink()
    judged = judge_files(base, head, "--fail-on", "broken", status=1)
    assert judged.reason == "head's data file m.data is missing"
    (base.parent / "m.data").unlink()
    assert judge_files(base, head).verdict == "same"


def test_a_wrong_annotation_is_cause_to_run(judge):
    text = "(float[2] x) => (float[2] y) {} {{ t = Relu(x) y = Neg(t) }}"
    judged = judge(text.format(""), text.format("<float16[2] t>"))
    assert (judged.sub_model["changes"], judged.verdict) == ([], "broken")


def test_so_are_two_nodes_of_one_name(judge):
    text = "(float[2] x) => (float[2] y) {{ [a] t = Relu(x) [{}] y = Neg(t) }}"
    assert judge(text.format("b"), text.format("a")).verdict == "broken"


@pytest.fixture
def no_runtime(tmp_path):
    (tmp_path / "empty.so").touch()
    return "--runtime", tmp_path / "empty.so"


def test_without_a_runtime_the_verdict_is_unknown_and_all_else_works(judge, no_runtime):
    judged = judge(RELU, MAX, *no_runtime)
    assert (judged.verdict, len(judged.said("unknown"))) == ("unknown", 1)
    assert "cannot be loaded" in judged.reason


@pytest.mark.parametrize("weight", [weights(8, 8).astype(np.float16), weights(7, 8)])
def test_a_contradiction_in_head_needs_no_runtime(judge, no_runtime, weight):
    sides = (unary("y = MatMul(x, w)", w=w) for w in (weights(8, 8), weight))
    judged = judge(*sides, *no_runtime)
    assert (judged.verdict, judged.reason.startswith("MatMul cannot take")) == ("broken", True)


def test_an_op_that_the_runtime_lacks_is_broken_only_if_that_runtime_was_named(judge):
    head = unary("y = custom.NextYear(x)")
    judged = judge(RELU, head)
    assert (judged.verdict, "--runtime" in judged.results["remedy"]) == ("unknown", True)
    folders = [Path(os.environ.get("CMAKE_PREFIX_PATH", "")), BINARY.parents[1]]
    library = next(path for folder in folders for path in folder.glob("lib/**/libonnxruntime.so.1"))
    assert judge(RELU, head, "--runtime", library).verdict == "broken"
    assert judge(RELU, MAX, "--runtime", library).verdict == "same"


@pytest.mark.parametrize(
    ("call", "verdict"),
    [("Gelu(x, x)", "unknown"), ("Gelu<next_year = 1>(x)", "unknown"), ("BiasGelu(x)", "broken")],
)
def test_a_newer_form_of_the_runtimes_own_op_is_no_breakage(judge, call, verdict):
    judged = judge(RELU, unary(f"y = com.microsoft.{call}"))
    assert judged.verdict == verdict
    assert "tensor(float)" not in judged.reason


def test_a_runtime_that_is_no_file_is_refused(archdiff, tmp_path):
    done = archdiff("diff", *save(tmp_path, RELU, MAX), "--runtime", "nowhere.so", status=2)
    assert "nowhere.so: --runtime names no file" in done.stderr


def test_a_crash_costs_one_verdict(archdiff, tmp_path):
    text = "(int64[4] x) => (int64[4] y) {{ a = Mul(x, x) d = {} y = Mod(x, d) }}"
    tensors = {"one": np.ones((), np.int64)}
    save(tmp_path, (text.format("Add(a, one)"), tensors), text.format("Sub(a, a)"), name="a.onnx")
    save(tmp_path, RELU, MAX, name="b.onnx")
    report = json.loads(archdiff("diff", "base", "head", "--format", "json").stdout)
    crashed, other = (model["sub_models"][0]["results"] for model in report["models"])
    assert (crashed["verdict"], other["verdict"]) == ("broken", "same")
    assert "crashed" in crashed["reason"]


def test_an_image_with_mask_in_its_name_is_no_mask(judge):
    text = "(float[1, 8] masked_image) => (float[1, 8] y) {{ y = {}(masked_image) }}"
    assert judge(text.format("Relu"), text.format("Abs")).verdict == "different"


def test_a_mask_is_padded(judge):
    text = "(float[b, n] x, int64[b, n] keep) => (float[b, n] y) {{ m = Cast<to = 9>(keep) {} }}"
    base = text.format("n = Neg(x) y = Where(m, x, n)")
    assert judge(base, text.format("y = Identity(x)")).verdict == "different"


def test_dropout_in_training_mode_differs(judge):
    def model(training):
        return unary("y = Dropout(x, p, t)", p=np.float32(0.5), t=np.bool_(training))

    assert judge(model(False), model(True)).verdict == "different"
    assert judge(unary("y = Identity(x)"), model(False)).verdict == "same"


def test_outputs_are_paired_as_the_ports_are(judge):
    text = "(float[4] x) => (float[4] {0}, float[4] {1}) {{ {0} = Exp(x) {1} = Neg(x) }}"
    flags = ["--ignore", "port-names", "--measure", "--fail-on", "drift"]
    assert judge(text.format("a", "b"), text.format("b", "c"), *flags).verdict == "same"


def test_a_bound_that_ordinary_values_never_reach_is_not_the_same(judge):
    head = unary("y = Clip(x, low, high)", low=np.float32(0), high=np.float32(1000))
    judged = judge(RELU, head)
    assert (judged.verdict, judged.results["when"]) == ("different", "for some inputs only")


def test_a_branch_that_no_input_takes_is_judged_too(judge):
    def model(op):
        return unary(
            f"""s = ReduceSum<keepdims = 0>(x) c = Greater(s, huge) y = If(c) <
            then_branch = t () => (float[batch, 8] a) {{ a = {op}(x) }},
            else_branch = e () => (float[batch, 8] b) {{ b = Neg(x) }}>""",
            huge=np.float32(1e9),
        )

    assert judge(model("Tanh"), model("Erf")).verdict == "different"


def test_a_change_in_a_function_is_judged_through_its_callers(judge):
    def model(body):
        main = "g (float[n] x) => (float[n] y) { y = local.F(x) }"
        return parse(main + function(f"F (a) => (b) {{ {body} }}"))

    base = model("b = Add(a, a)")
    assert judge(base, model("b = Sum(a, a)")).verdict == "same"
    assert len(judge(base, model("b = Mul(a, a)")).said("different")) == 1

    body = "s = {}(a, a) t = Tanh(s) u = Sin(t) b = {}(u)"
    judged = judge(model(body.format("Add", "Relu")), model(body.format("Sum", "Abs")))
    assert ["Abs" in said for said in judged.said("different")] == [True]


def test_a_base_that_computes_only_nan_proves_nothing(judge):
    body = "a = Abs(x) n = Neg(a) r = Sqrt(n) y = {}(r)"
    assert judge(unary(body.format("Tanh")), unary(body.format("Erf"))).verdict != "same"


def decoder(last):
    """The cache's heads and their size have names, as has the mask's length."""
    return (
        f"""(float[batch, 2, seq, 128] k, float[batch, heads, past, size] cache,
            float[batch, total] bias) => (float[batch, 2, total] y) {{
        all = Concat<axis = 2>(cache, k) m = ReduceMean<keepdims = 0>(all, last)
        b = Unsqueeze(bias, one) s = Add(m, b) y = {last} }}""",
        {"last": np.int64([3]), "one": np.int64([1]), "zero": np.zeros((), np.float32)},
    )


def test_sizes_are_worked_out_from_the_graph(judge):
    judged = judge(decoder("Relu(s)"), decoder("Max(s, zero)"))
    assert judged.verdict == "same"
    for sizes in judged.results["sizes"]:
        assert (sizes["heads"], sizes["size"]) == (2, 128)
        assert sizes["total"] in (1, sizes["past"] + sizes["seq"])
    assert not judged.report["models"][0]["metrics"]["peak_activation_bytes"].get("partial")


def test_a_size_may_be_an_expression(judge):
    flags = ["--dim", "past=40", "--dim", "seq=2", "--dim", "total=past + seq"]
    judged = judge(decoder("Relu(s)"), decoder("Max(s, zero)"), *flags)
    assert judged.results["sizes"][-1]["total"] == 42


def test_external_data_behind_the_links_of_a_download_cache_runs(judge_files, tmp_path):
    storage = {"save_as_external_data": True, "location": "m.data", "size_threshold": 0}
    paths = save(tmp_path, stack([SILU]), stack([SPELLED_SILU]), **storage)
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate(file for path in paths for file in list(path.parent.iterdir())):
        shutil.move(file, tmp_path / "blobs" / str(number))
        file.symlink_to(f"../blobs/{number}")
    judged = judge_files(*paths, "--measure")
    assert (judged.verdict, judged.sub_model["measurement"]["status"]) == ("same", "measured")


@pytest.mark.parametrize(
    ("element", "values", "apart"), [(TensorProto.INT2, (-2, 1), 3), (TensorProto.UINT2, (2, 1), 1)]
)
def test_two_bit_outputs_keep_their_sign(judge, element, values, apart):
    def model(value):
        text = f"""g (float[4] x) => (float[4] y) {{
            zero = Sub(x, x) v = Add(zero, k) y = Cast<to = {element}>(v) }}"""
        built = parse(text, '"": 25', 13)
        built.graph.initializer.append(numpy_helper.from_array(np.float32([value]), "k"))
        built.graph.output[0].type.tensor_type.elem_type = element
        return built

    judged = judge(*map(model, values), "--measure")
    assert judged.sub_model["measurement"]["outputs"][0]["max_abs"] == apart


@pytest.mark.parametrize(
    ("head", "gate"),
    [
        (unary("y = Abs(x)"), "drift"),
        (unary("y = Reshape(x, s)", s=np.int64([1, 8])), "broken"),
        (unary("y = custom.NextYear(x)"), "unchecked"),
        (MAX, None),
    ],
)
def test_each_verdict_hits_its_own_gate(judge, head, gate):
    judged = judge(RELU, head, "--fail-on", "drift,broken,unchecked", status=1 if gate else 0)
    assert judged.report["gates_hit"] == ([gate] if gate else [])


def test_ignored_results_give_no_verdict(archdiff, tmp_path):
    paths = save(tmp_path, RELU, unary("y = Abs(x)"))
    report = archdiff("diff", *paths, "--ignore", "results", "--format", "json").stdout
    assert '"effect"' not in report
    assert '"results":' not in report


@pytest.mark.parametrize(
    ("event", "fork", "verdict"),
    [
        ("pull_request_target", 2, "unknown"),
        ("pull_request_target", 1, "same"),
        ("pull_request", 2, "same"),
    ],
)
def test_a_job_with_secrets_does_not_run_a_forks_model(judge, tmp_path, event, fork, verdict):
    pull = {"number": 1, "head": {"repo": {"id": fork}}, "base": {"repo": {"id": 1}}}
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": pull}))
    job = {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": "event.json"}
    judged = judge(RELU, MAX, "--measure", env=job)
    assert judged.verdict == verdict
    assert (judged.sub_model["measurement"]["status"] == "measured") == (verdict == "same")


@pytest.mark.parametrize(("project", "verdict"), [("1", "unknown"), ("2", "same")])
def test_nor_does_a_forks_pipeline_in_the_parent_project(judge, project, verdict):
    job = {
        "GITLAB_CI": "true",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2",
        "CI_PROJECT_ID": project,
    }
    assert judge(RELU, MAX, env=job).verdict == verdict


def test_equal_input_gives_the_same_words(archdiff, tmp_path):
    paths = save(tmp_path, declared(stack([SILU] * 6)), declared(stack(two_bugs())))
    assert len({archdiff("diff", *paths, "--threads", n).stdout for n in (1, 2, 2)}) == 1


@pytest.mark.parametrize(("edit", "verdict"), [("Tanh(x)", "different"), ("Max(x, zero)", "same")])
def test_an_edit_under_branches_that_no_input_takes(judge, edit, verdict):
    def nested(innermost):
        body = f"t0 = {innermost}"
        for level in range(1, 5):
            body = f"""t{level} = If(never) <then_branch = a () => (t{level - 1}) {{ {body} }},
                else_branch = b () => (e{level}) {{ e{level} = Neg(x) }}>"""
        prelude = "s = ReduceSum<keepdims = 0>(x) never = Greater(s, huge)"
        return unary(f"{prelude} {body} y = Identity(t4)", huge=np.float32(1e9), zero=np.float32(0))

    assert judge(nested("Relu(x)"), nested(edit)).verdict == verdict


def ending_in(last, body, **tensors):
    """`body` computes t. Only a window tells the two ends apart: no input reaches the bound."""
    ends = {"Relu": "y = Relu(t)", "Clip": "y = Clip(t, low, high)"}
    return unary(f"{body} {ends[last]}", low=np.float32(0), high=np.float32(1000), **tensors)


@pytest.mark.parametrize(("rewrites", "verdict"), [(20, "different"), (610, "unknown")])
def test_a_change_past_the_last_window_is_not_the_same(judge, rewrites, verdict):
    def model(op, last):
        steps = [f"s{n} = {op}(x{n}, k{n}) x{n + 1} = Neg(s{n})" for n in range(rewrites)]
        terms = {f"k{n}": np.float32(n / 1024) for n in range(rewrites)}
        return ending_in(last, f"x0 = Neg(x) {' '.join(steps)} t = Neg(x{rewrites})", **terms)

    judged = judge(model("Add", "Relu"), model("Sum", "Clip"))
    assert (judged.verdict, any("Clip" in said for said in judged.said(verdict))) == (verdict, True)


@pytest.mark.parametrize(("rewrites", "verdict"), [(20, "different"), (1600, "unknown")])
def test_nor_is_one_in_a_window_that_is_too_large(judge, rewrites, verdict):
    def model(op, last):
        steps = [f"x{n + 1} = {op}(x{n}, k)" for n in range(rewrites)]
        body = f"x0 = Neg(x) {' '.join(steps)} t = {op}(x{rewrites}, k)"
        return ending_in(last, body, k=np.float32(1 / 1024))

    assert judge(model("Add", "Relu"), model("Sum", "Clip")).verdict == verdict


def test_a_window_that_crashes_hides_no_later_change(judge):
    """The model never divides by 0, but the first window does."""

    def model(rest, last):
        body = f"""a = Mul(x, x) p = Add(a, one) i = Cast<to = 7>(p) r = {rest}
            f = Cast<to = 1>(r) t = Add(x, f)"""
        return ending_in(last, body, one=np.float32(1))

    judged = judge(model("Mod(i, i)", "Relu"), model("Sub(i, i)", "Clip"))
    assert ["Clip" in said for said in judged.said("different")] == [True]


def test_base_may_fail_in_a_window_at_a_node_that_head_lacks(judge):
    steps = " ".join(f"x{n + 1} = Neg(x{n})" for n in range(200))
    base = unary(f"x0 = Neg(x) {steps} y = Gather(x200, row)", row=np.array([99]))
    judged = judge(base, RELU)
    assert (judged.verdict, "base does not run" in judged.reason) == ("unknown", True)


def test_a_weight_without_values_may_have_any_rank(judge):
    text = "(float[2, 2] x) => (float[2, 2] y) <float w> {{ n = Neg(x) y = {}(n, w) }}"
    assert judge(text.format("MatMul"), text.format("Gemm")).verdict == "unknown"


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        ({"near": 2.0}, "different"),
        ({"far": 2.0}, "unknown"),
        ({"hits": 0.5}, "same"),
    ],
)
def test_a_leaf_that_no_input_reaches_is_not_the_same(judge, edit, verdict):
    def stump(near=1.0, far=1.0, hits=1.0):
        return f"""(float[n, 1] x) => (float[n, 1] y) {{ y = ai.onnx.ml.TreeEnsembleRegressor<
            n_targets = 1, nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2],
            nodes_featureids = [0, 0, 0], nodes_values = [1e9, 0.0, 0.0],
            nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_hitrates = [1.0, {hits}, 1.0],
            nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0], target_ids = [0, 0],
            target_treeids = [0, 0], target_nodeids = [1, 2],
            target_weights = [{near}, {far}]>(x) }}"""

    assert judge(stump(), stump(**edit)).verdict == verdict


def encoded(body):
    """Generated strings are never "cat", so the table answers all of them alike."""
    table = 'ai.onnx.ml.LabelEncoder<keys_strings = ["cat"], values_int64s = [1]>'
    text = (
        f"(string[n, 2] a, string[n, 2] b) => (int64[n, m] y) {{ {body.replace('Table', table)} }}"
    )
    return text, {"first": np.array([0]), "second": np.array([1])}


COLUMN = "c = Gather<axis = 1>(a, first) y = Table(c)"
RECODED = "ai.onnx.ml.LabelEncoder<keys_int64s = [1], values_int64s = [7]>"


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("y = Table(a)", "y = Table(b)", "unknown"),
        (COLUMN, COLUMN.replace("first", "second"), "unknown"),
        ("y = Table(a)", "c = StringConcat(a, b) y = Table(c)", "unknown"),
        ("y = Table(a)", f"e = Table(a) y = {RECODED}(e)", "unknown"),
        (f"e = Table(a) y = {RECODED}(e)", "y = Table(a)", "unknown"),
        ("y = Table(a)", "c = Identity(a) y = Table(c)", "same"),
        (COLUMN, "c = Slice(a, first, second, second) y = Table(c)", "same"),
    ],
)
def test_a_table_hides_no_change_in_front_of_it(judge, base, head, verdict):
    judged = judge(encoded(base), encoded(head))
    assert (judged.verdict, bool(judged.said(verdict))) == (verdict, True)
