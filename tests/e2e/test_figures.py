"""What the figures count, and the causes that they give."""

import json

import numpy as np
import pytest
from diffs import function, parse
from onnx import helper, numpy_helper
from stacks import save_sides, stack, text_model


@pytest.fixture
def figures(archdiff, tmp_path):
    def run(base, head):
        done = archdiff("diff", *save_sides(tmp_path, base, head), "--format=json")
        return json.loads(done.stdout)["models"][0]["metrics"]

    return run


def amounts(figure):
    return figure["base"], figure["head"]


def test_parameters_in_attributes_count(figures):
    def machine(vectors):
        model = text_model("g (float[1,4] x) => (float y) { y = ai.onnx.ml.SVMRegressor(x) }")
        model.graph.node[0].attribute.append(helper.make_attribute("support_vectors", vectors))
        return model

    found = figures(machine([0.5] * 8), machine([0.5] * 80))
    assert amounts(found["model_size_bytes"]) == (32, 320)
    assert amounts(found["parameters"]) == (8, 80)
    assert found["model_size_bytes"]["causes"][0]["name"] == "SVMRegressor"


PACKED = """g (float[1,32] x) => (float[1,8] y) <uint8[8,1,16] q, float[8] s>
    { y = com.microsoft.MatMulNBits<K=32, N=8, block_size=32>(x, q, s) }"""


def test_packing_keeps_the_number_of_parameters(figures):
    plain = parse("g (float[1,32] x) => (float[1,8] y) <float[32,8] w> { y = MatMul(x, w) }")
    assert amounts(figures(plain, parse(PACKED))["parameters"]) == (256, 256)


@pytest.mark.parametrize(("op", "nodes"), [("MatMulNBits", 1), ("MatMulOfOurOwn", 4)])
def test_the_body_of_an_op_that_runtimes_have_is_no_growth(figures, op, nodes):
    text = PACKED.replace("MatMulNBits", op)
    body = f"{op} (x, q, s) => (y) {{ k = Constant<value_float=1.0>() a = Mul(x, k) y = Neg(a) }}"
    found = figures(parse(text), parse(text + function(body, "com.microsoft")))
    assert amounts(found["num_nodes"]) == (1, nodes)


def chain(*ops):
    nodes = " ".join(f"v{i + 1} = {op}(v{i})" for i, op in enumerate(ops))
    return parse(f"g (float v0) => (float y) {{ {nodes} y = Identity(v{len(ops)}) }}")


def test_growth_is_explained_by_what_grew(figures):
    gone = ["Abs", "Neg", "Exp"] * 2
    come = ["Sin", "Cos", "Tan", "Erf", "Relu", "Elu", "Selu"]
    first, *_ = figures(chain("Tanh", *gone), chain(*come, "Tanh"))["num_nodes"]["causes"]
    assert first["head"] > first["base"]


def test_equal_layers_are_one_cause(figures):
    base, head = stack(layers=range(4), fused_norm=True), stack(layers=range(4))
    for model in (base, head):
        for node in model.graph.node:
            node.name = node.name.replace("/norm/", f"/norm/{node.op_type.lower()}/")
    (cause,) = figures(base, head)["num_nodes"]["causes"]
    assert (cause["name"], cause["head"] - cause["base"]) == ("encoder.layer.*", 28)


def test_copies_in_branches_are_told_apart(archdiff, tmp_path):
    text = """g (bool c, float[1,4] x) => (float[1,4] y) { y = If(c) <
        then_branch = a () => (float t) { t = MatMul(x, w) },
        else_branch = b () => (float e) { e = MatMul(x, w) }> }"""
    weight = numpy_helper.from_array(np.arange(16, dtype=np.float32).reshape(4, 4), "w")
    base, head = parse(text), parse(text)
    for graph in (base.graph, *(attribute.g for attribute in head.graph.node[0].attribute)):
        graph.initializer.append(weight)
    report = archdiff("diff", *save_sides(tmp_path, base, head)).stdout
    assert "Weight w is now a copy, where it was shared" in report
    assert "w in else_branch equals w in then_branch" in report
    assert "grew by 64 B: w is now stored more often" in report
