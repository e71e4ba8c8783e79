"""Records folded into findings.

After a change of wording, run this with UPDATE_EXPECTED=1 and review the diff of expected/.
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from onnx import helper, numpy_helper
from report_schema import validated
from stacks import Stack, save_sides, stack, text_model

EXPECTED = Path(__file__).parent / "expected"
ALL = (0, 1, 2, 3, 4, 5)
BRANCH = """g (bool c, float[2,2] x, float[2,2] z) => (float y) {{ y = If(c) <
    then_branch = a () => (float t) {{ k = Concat<axis={}>(x, z) t = ReduceSum(k) }},
    else_branch = b () => (float e) {{ d = Sub({}) e = ReduceSum(d) }}> }}"""
CALLS = """g (float[2] x) => (float[2] y) {{ k = local.Block(x) y = local.Block(k) }}
    <domain: "local", opset_import: ["": 21]> Block (x) => (y) {{ n = Neg(x) y = {}(n) }}"""

SHAPES = {
    "nothing": lambda: (stack(), stack(names="none")),
    "rewrite": lambda: (stack(), stack(silu_in=ALL)),
    "rewrite-that-misses-a-layer": lambda: (stack(), stack(silu_in=(0, 1, 2, 4, 5))),
    "fusion": lambda: (stack(), stack(fused_norm=True)),
    "layer-inserted": lambda: (stack(), stack(layers=(0, 1, 2, 9, 3, 4, 5))),
    "constant": lambda: (stack(), stack(epsilon=1e-5)),
    "resized": lambda: (stack(), stack(width=16)),
    "retrained": lambda: (stack(), stack(seed=1)),
    "precision": lambda: (stack(), stack(dtype=np.float16)),
    "quantization": lambda: (stack(), stack(quantized=True)),
    "ports": lambda: (stack(), stack(cache=True, batch="batch")),
    "branches": lambda: (
        text_model(BRANCH.format(0, "x, z")),
        text_model(BRANCH.format(1, "z, x")),
    ),
    "function": lambda: (text_model(CALLS.format("Relu")), text_model(CALLS.format("Tanh"))),
    "many-models": lambda: (
        {"bert": stack(), "t5/encoder": stack(), "t5/decoder": stack(), "vit": stack(seed=2)},
        {
            "bert": stack(opset=21),
            "t5/encoder": stack(opset=21),
            "t5/decoder_with_past": stack(),
            "vit": stack(seed=2),
            "whisper": stack(layers=(7,)),
        },
    ),
}


@pytest.fixture
def compare(archdiff, tmp_path):
    def run(base, head):
        done = archdiff("diff", *save_sides(tmp_path, base, head), "--format", "json")
        return validated(done.stdout)["models"][0]["sub_models"][0]

    return run


@pytest.fixture
def findings(compare):
    return lambda base, head: compare(base, head)["findings"]


@pytest.mark.parametrize("shape", SHAPES)
def test_comments(archdiff, tmp_path, shape):
    sides = save_sides(tmp_path, *SHAPES[shape]())
    comments = archdiff("diff", *sides, "--format", "markdown").stdout
    architecture = comments.partition("## Performance Comparison")[0].strip() + "\n"
    expected = EXPECTED / f"{shape}.md"
    if os.environ.get("UPDATE_EXPECTED"):
        expected.write_text(architecture)
    assert architecture == expected.read_text()

    saved = archdiff("diff", *sides, "--format", "json").stdout
    validated(saved)
    (tmp_path / "report.json").write_text(saved)
    assert architecture in archdiff("comment", "report.json", "--dry-run").stdout


@pytest.mark.parametrize(
    ("names", "where"),
    [
        ("nodes", "encoder.layer.{0-5}.intermediate"),
        ("metadata", "encoder.layer.{0-5}.intermediate"),
        ("weights", "encoder.layer.{0-5}"),
        ("none", "node[{1,14,27,40,53,66}] Sigmoid"),
    ],
)
def test_places_come_from_whatever_names_there_are(findings, names, where):
    (found,) = findings(stack(names=names), stack(names=names, silu_in=ALL))
    assert (found["summary"], found["count"], found["where"]) == ("Gelu → Sigmoid + Mul", 6, where)


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_stack_traces_never_show(archdiff, tmp_path, form):
    sides = save_sides(tmp_path, stack(names="metadata"), stack(names="metadata", silu_in=ALL))
    assert "/home/runner" not in archdiff("diff", *sides, "--format", form).stdout


def test_exceptions_are_named_only_where_most_layers_changed(findings):
    (most,) = findings(stack(), stack(silu_in=(0, 2, 3, 5)))
    assert most["except"] == "encoder.layer.{1,4}.intermediate"
    (few,) = findings(stack(), stack(silu_in=(1, 4)))
    assert "except" not in few


@pytest.mark.parametrize("names", ["nodes", "weights", "none"])
@pytest.mark.parametrize("layers", [(1, 2, 3, 4, 5), (0, 1, 3, 4, 5), (0, 1, 2, 3, 4)])
def test_a_removed_layer_is_one_finding(findings, names, layers):
    (found,) = findings(stack(names=names), stack(names=names, layers=layers))
    assert found["summary"] == "Whole layer removed (12 nodes, 3 weights)"


@pytest.mark.parametrize(("names", "where"), [("nodes", "encoder.layer.{2-4}"), ("none", "node[")])
def test_layers_in_a_row_are_one_finding(findings, names, where):
    (found,) = findings(stack(names=names), stack(names=names, layers=(0, 1, 6, 7, 8, 2, 3, 4, 5)))
    assert found["summary"] == "3 whole layers added (36 nodes, 9 weights)"
    assert found["where"].startswith(where)


@pytest.mark.parametrize("names", ["nodes", "metadata"])
@pytest.mark.parametrize("depth", [2, 3, 6])
def test_among_layers_with_new_weights_the_last_is_the_new_one(compare, names, depth):
    sides = (stack(names=names, layers=range(depth + more), seed=more) for more in (0, 1))
    added = [record for record in compare(*sides)["changes"] if record["kind"] == "added_node"]
    assert {record["head"]["module"].split(".")[2] for record in added} == {str(depth)}


def mixture(experts):
    built = Stack()
    x = built.port(built.graph.input, "x")
    for layer in range(2):
        at = f"layers.{layer}.mlp"
        scores = built.dense(f"{at}.gate", x, built.random(layer, 9, 8, experts))
        best = built.node(at, "ArgMax", scores, axis=1)
        total = None
        for n in range(experts):
            chosen = built.node(at, "Equal", best, built.constant(n, dtype=np.int64))
            h = built.dense(f"{at}.experts.{n}.up", x, built.random(layer, n, 8, 8))
            h = built.node(f"{at}.experts.{n}", "Relu", h)
            h = built.node(at, "Mul", h, built.node(at, "Cast", chosen, to=1))
            total = h if total is None else built.node(at, "Add", total, h)
        x = total
    built.graph.node[-1].output[0] = built.port(built.graph.output, "y")
    return helper.make_model(
        built.graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)]
    )


@pytest.mark.parametrize("flags", [[], ["--ignore", "weights"]])
def test_one_more_expert_leaves_its_neighbours_alone(judge, flags):
    findings = judge(mixture(3), mixture(4), *flags).sub_model["findings"]
    (expert,) = [found for found in findings if found["severity"] == "moderate"]
    assert expert["summary"] == "2 whole layers added (12 nodes, 2 weights)"
    assert expert["where"] == "layers.{0-1}.mlp.experts.3"


@pytest.mark.parametrize(
    ("scale", "summary"),
    [
        ("Div(q, two)", "Div moved from after MatMul to before it"),
        ("Mul(q, half)", "Div after MatMul → Mul before it"),
    ],
)
def test_a_scale_that_crosses_a_product_is_one_finding(findings, scale, summary):
    text = """g (float[n, 4] x, float[4, m] k) => (float[n, m] y) <float two = {{2}},
        float half = {{0.5}}> {{ q = Tanh(x) {} y = Softmax(s) }}"""
    base = text_model(text.format("p = MatMul(q, k) s = Div(p, two)"))
    head = text_model(text.format(f"p = {scale} s = MatMul(p, k)"))
    assert [(found["summary"], found["effect"]) for found in findings(base, head)] == [
        (summary, "same")
    ]


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_finding_under_a_verdict_shows_no_severity(archdiff, tmp_path, form):
    sides = save_sides(tmp_path, stack(), stack(silu_in=ALL))
    shown = archdiff("diff", *sides, "--format", form).stdout.splitlines()
    line = next(line for line in shown if "Gelu" in line and "×6" in line)
    assert not re.search(r"🟡|^ *moderate|>moderate<", line)


def test_a_layer_inserted_amid_numbered_cache_ports_is_still_one_layer(findings):
    found = findings(stack(cache=True), stack(cache=True, layers=(0, 1, 9, *ALL[2:])))
    layer, ports, shift = sorted(found, key=lambda finding: finding["summary"], reverse=True)
    assert "past_key_values.6" in ports["summary"]
    assert layer["summary"].startswith("Whole layer added")
    assert layer["where"] == "encoder.layer.2"
    assert (shift["summary"], shift["count"]) == ("2 Max rewired", 4)


def test_the_weights_of_a_new_layer_do_not_count_as_unmoved(findings):
    _, retraining = findings(stack(), stack(seed=1, layers=(*ALL, 6)))
    assert retraining["summary"].startswith("All 18 weights")


def test_a_partial_retraining_names_the_rest_and_gives_no_hint(findings):
    (found,) = findings(stack(), stack(seed=1, frozen=(2,)))
    assert "15 of 18 weights" in found["summary"]
    assert "but not encoder.layer.2.{intermediate,norm,output}.weight" in found["summary"]
    assert "unseeded" not in found["summary"]


@pytest.mark.parametrize("conversion", [{"quantized": True}, {"dtype": np.float16}])
def test_a_conversion_hides_no_other_edit(findings, conversion):
    found = findings(stack(), stack(**conversion, silu_in=(3,), epsilon=0.25))
    others = [
        f["summary"] for f in found if not f["summary"].startswith(("Quantized", "Precision"))
    ]
    assert len(others) == len(found) - 1
    assert all(edit in "\n".join(others) for edit in ("Gelu", "Sigmoid + Mul", "→ 0.25"))


def test_removing_a_quantization_is_one_finding(findings):
    (found,) = findings(stack(quantized=True), stack())
    assert found["summary"].startswith("No longer quantized")


def test_a_value_that_all_layers_read_does_not_merge_their_rewrites(findings):
    def chain(prelude, step):
        steps = " ".join(f"k{i} = {step.format(f'v{i}')} v{i + 1} = Softmax(k{i})" for i in ALL)
        return text_model(f"g (float[2] v0, float[2] m) => (float[2] v6) {{ {prelude} {steps} }}")

    found = findings(chain("", "Add({}, m)"), chain("e = Exp(m)", "Mul({}, e)"))
    assert [(f["summary"][:9], f["count"]) for f in found] == [("Add → Mul", 6), ("Exp added", 1)]


def calibrated(scales, zero_points, dtype=np.uint8):
    """A quantization after each of some ops. A list for one of them makes it per channel."""
    steps = "".join(
        f"m{i} = Tanh(v{i}) q{i} = QuantizeLinear(m{i}, s{i}, z{i})"
        f" v{i + 1} = DequantizeLinear(q{i}, s{i}, z{i}) "
        for i in range(len(scales))
    )
    model = text_model(f"g (float[2,4] v0) => (float[2,4] v{len(scales)}) {{ {steps} }}")
    for i, (scale, zero_point) in enumerate(zip(scales, zero_points, strict=True)):
        model.graph.initializer.append(numpy_helper.from_array(np.float32(scale), f"s{i}"))
        model.graph.initializer.append(numpy_helper.from_array(dtype(zero_point), f"z{i}"))
    return model


SCALES = [0.01, 0.02, 0.03]


@pytest.mark.parametrize(
    ("head", "summaries"),
    [
        (
            calibrated([0.011, 0.02, 0.04], [127, 121, 131]),
            ["Quantization: 2 scales (by up to 25%) and 2 zero points changed"],
        ),
        (
            calibrated(SCALES, [128] * 3),
            ["Quantization asymmetric → symmetric: 2 zero points changed"],
        ),
        (
            calibrated([[0.01] * 4, 0.02, 0.03], [[128] * 4, 120, 131]),
            ["Quantization per tensor → per channel: 1 scale and 1 zero point changed"],
        ),
        (
            calibrated([0.01, 0.025, 0.03], [128, 120, 255]),
            [
                "Scale of QuantizeLinear: 0.02 → 0.025",
                "Zero point of QuantizeLinear: 131 → 255, the top of its range: "
                "no positive value can be held",
            ],
        ),
    ],
)
def test_quantization_parameters_have_their_own_words(archdiff, tmp_path, head, summaries):
    sides = save_sides(tmp_path, calibrated(SCALES, [128, 120, 131]), head)
    report = validated(archdiff("diff", *sides, "--ignore=results", "--format=json").stdout)
    assert (
        sorted(f["summary"] for f in report["models"][0]["sub_models"][0]["findings"]) == summaries
    )
