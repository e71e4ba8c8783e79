"""Budgets that hold however small each step towards them is."""

import json

import pytest
from report_schema import validated
from stacks import save_sides, text_model


def net(*ops, opset=21):
    values = ["x", *(f"v{i}" for i in range(len(ops) - 1)), "y"]
    nodes = " ".join(f"{values[i + 1]} = {op}({values[i]})" for i, op in enumerate(ops))
    model = text_model(f"g (float[2] x) => (float[2] y) {{ {nodes} }}")
    model.opset_import[0].version = opset
    return model


@pytest.fixture
def review(archdiff, tmp_path):
    """Gives whether the regression gate was hit, and the comments from the saved report."""

    def run(config, base, head, *flags):
        (tmp_path / ".archdiff.yml").write_text(config)
        sides = save_sides(tmp_path, base, head)
        done = archdiff(
            "diff", *sides, "--fail-on=regression", "--report-dir=out", *flags, status=None
        )
        report = validated((tmp_path / "out/report.json").read_text())
        assert done.returncode == len(report["gates_hit"])
        return done.returncode == 1, archdiff("comment", "out", "--dry-run").stdout

    return run


NODES = "thresholds: {num_nodes: {warn: off, block: off, max: 3}}"


@pytest.mark.parametrize(
    ("before", "after", "mark"),
    [(2, 3, None), (3, 4, "🔴"), (4, 5, "🔴"), (4, 4, "⚠️"), (5, 4, "⚠️")],
)
def test_only_growth_past_a_ceiling_is_a_regression(review, before, after, mark):
    hit, comments = review(NODES, net(*["Neg"] * before), net(*["Neg"] * after))
    assert hit == (mark == "🔴")
    assert (f"num_nodes is {after}, past its ceiling of 3." in comments) == (mark is not None)
    assert f"| {mark or '⚪'} |" in next(
        row for row in comments.splitlines() if "| num_nodes" in row
    )


@pytest.mark.parametrize("config", [NODES, "deny_ops: Neg", "max_opset: 20"])
def test_a_new_model_must_fit(review, config):
    old = {"old": net("Abs", opset=20)}
    assert review(config, old, old | {"new": net(*["Neg"] * 4)})[0]


def test_a_size_takes_a_unit_and_keeps_the_limits_on_growth(review):
    def padded(size):
        values = ",".join(["1"] * size)
        return text_model(
            f"g (float x) => (float y) <float[{size}] w = {{{values}}}> {{ y = Add(x, w) }}"
        )

    config = "thresholds: {model_size_bytes: {max: 1 KB}}"
    assert not review(config, padded(250), padded(256))[0]
    assert "past its ceiling of 1 KB" in review(config, padded(256), padded(260))[1]
    assert review(config, padded(100), padded(200))[0]


@pytest.mark.parametrize(
    ("denied", "head", "hit", "said"),
    [
        ("[Exp]", net("Exp", "Neg"), False, "has 1 node of the denied op `Exp`"),
        ("[Exp]", net("Exp", "Exp"), True, "has 2 nodes of the denied op `Exp`"),
        ("['ai.onnx::tanh']", net("Exp", "Tanh"), True, "Regressed: denied ops."),
        (
            "['com.microsoft::*']",
            net("Exp", "com.microsoft.Gelu"),
            True,
            "op `com.microsoft::Gelu`",
        ),
        ("[Gelu]", net("Exp", "com.microsoft.Gelu"), False, "No performance regressions."),
    ],
)
def test_denied_ops(review, denied, head, hit, said):
    outcome, comments = review(f"deny_ops: {denied}", net("Exp", "Abs"), head)
    assert (outcome, said in comments) == (hit, True)


def test_a_denied_op_is_found_in_a_branch(review):
    text = """g (bool c, float x) => (float y) {{ y = If(c) <
        then_branch = a () => (t) {{ t = {}(x) }}, else_branch = b () => (e) {{ e = Neg(x) }}> }}"""
    assert review("deny_ops: Exp", text_model(text.format("Abs")), text_model(text.format("Exp")))[
        0
    ]


@pytest.mark.parametrize(
    ("before", "after", "hit"), [(17, 17, None), (17, 18, True), (18, 18, False)]
)
def test_the_highest_opset(review, before, after, hit):
    outcome, comments = review("max_opset: 17", net("Neg", opset=before), net("Neg", opset=after))
    assert outcome == bool(hit)
    assert ("opset is 18, past its ceiling of 17" in comments) == (hit is not None)


def test_a_model_may_lift_the_ceilings_of_the_top(review):
    config = "max_opset: 9\ndeny_ops: Neg\nmodels: [{name: net, max_opset: off, deny_ops: []}]"
    assert "ceiling" not in review(config, net("Abs"), net("Neg"))[1]


def test_no_model_is_as_fast_as_a_ceiling_of_zero(review, tmp_path):
    comments = review("thresholds: {latency: {max: 0 ms}}", net("Neg"), net("Neg"), "--measure")[1]
    report = json.loads((tmp_path / "out/report.json").read_text())
    latency = report["models"][0]["sub_models"][0]["measurement"]["latency"]
    assert latency["max"] == 0 and latency["verdict"] != "ok" and ", past 0 µs" in comments


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("thresholds: {num_nodes: {max: 5%}}", "'max' cannot be a share"),
        ("deny_ops: NonZero, Loop", "is not the name of an op"),
        ("deny_ops: [com.microsoft.Gelu]", "com.microsoft::*"),
        ("max_opset: new", "is not a whole number"),
    ],
)
def test_a_ceiling_that_would_hold_nothing_is_refused(archdiff, tmp_path, config, cause):
    (tmp_path / ".archdiff.yml").write_text(config)
    error = archdiff("diff", *save_sides(tmp_path, net("Neg"), net("Neg")), status=2).stderr
    assert ".archdiff.yml:1" in error and cause in error
