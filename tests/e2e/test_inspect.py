"""archdiff inspect, alone and as git's textconv."""

import difflib
import subprocess

import onnx
import pytest
from conftest import BINARY
from onnx import helper
from stacks import stack, text_model

DEEP = tuple(range(40))


@pytest.fixture
def listing(archdiff, tmp_path):
    def run(model, *flags):
        onnx.save(model, tmp_path / "model.onnx")
        return archdiff("inspect", "model.onnx", *flags).stdout

    return run


def changed_nodes(before, after):
    lines = [text.partition("\ngraph\n")[2].splitlines() for text in (before, after)]
    return [line for line in difflib.ndiff(*lines) if line[0] in "+-"]


def test_ports_and_metrics(listing):
    rows = [line.split() for line in listing(stack(batch="n"), "--dim", "n=3").splitlines()]
    assert ["x", "float32[n,", "8]"] in rows
    assert ["num_nodes", "73"] in rows
    assert ["assuming", "n", "=", "3"] in rows


def test_names_and_order_leave_no_trace(listing):
    other = stack(names="none")
    other.graph.node.reverse()
    other.graph.initializer.reverse()
    assert listing(other) == listing(stack())


def test_an_edit_changes_only_the_lines_beside_it(listing):
    lines = changed_nodes(listing(stack(layers=DEEP)), listing(stack(layers=DEEP, silu_in=(3,))))
    assert any("Sigmoid" in line for line in lines)
    assert len(lines) <= 8


def test_a_value_that_every_layer_reads_keeps_its_name(listing):
    def masked(extra):
        steps = [f"v{i + 1} = Add({'k' if extra and i == 3 else f'v{i}'}, mask)" for i in DEEP]
        body = f"mask = Neg(m) {extra} {' '.join(steps)}"
        return text_model(f"g (float[2] v0, float[2] m) => (float[2] v40) {{ {body} }}")

    assert len(changed_nodes(listing(masked("")), listing(masked("k = Neg(v3)")))) == 3


def test_rewires_weights_and_branches_show(listing):
    def branch(operands):
        return text_model(f"""g (bool c, float[2] x) => (float[2] y) {{
            a = Relu(x) b = Relu(a) y = If(c) <
                then_branch = t () => (float[2] o) {{ o = Sub({operands}) }},
                else_branch = e () => (float[2] p) {{ p = Neg(x) }}> }}""")

    assert len(changed_nodes(listing(branch("a, b")), listing(branch("b, a")))) == 2
    assert len(changed_nodes(listing(stack()), listing(stack(seed=1, frozen=(0, 1, 2, 3, 4))))) == 6
    assert listing(stack(), "--ignore", "weights") == listing(stack(seed=1), "--ignore", "weights")


def test_names_cannot_steer_the_terminal(listing):
    model = stack()
    model.graph.node[1].attribute.append(helper.make_attribute("a\n::error::\x1b[2J", "##[x]"))
    text = listing(model)
    assert "::error::" in text
    assert not any(part in text for part in ("\n::", "\x1b", "##["))


def test_git_diff_of_a_model_with_external_data(environment, tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        return subprocess.run(command, check=True, **options)

    def export(model):
        (tmp_path / "weights").unlink(missing_ok=True)
        options = {"save_as_external_data": True, "location": "weights", "size_threshold": 100}
        onnx.save(model, tmp_path / "model.onnx", **options)

    git("init")
    (tmp_path / ".gitattributes").write_text("*.onnx diff=onnx\n")
    git("config", "diff.onnx.textconv", f"'{BINARY}' inspect")
    export(stack())
    git("add", "model.onnx", "weights")
    git("commit", "-m", "A model")
    export(stack(opset=21))
    done = git("diff", "-U0", "model.onnx")
    assert [line.split() for line in done.stdout.splitlines()[5:]] == [
        ["-", "ai.onnx", "20"],
        ["+", "ai.onnx", "21"],
    ]
    assert done.stderr == ""


LONG = "a" * 300


@pytest.mark.parametrize(
    "value",
    [
        lambda last: helper.make_tensor("t", onnx.TensorProto.FLOAT, [5000], [0] * 4999 + [last]),
        lambda last: helper.make_tensor("t", onnx.TensorProto.STRING, [1], [f"{LONG}{last}"]),
        lambda last: f"{LONG}{last}",
        lambda last: ["short", f"{LONG}{last}"],
    ],
    ids=["tensor", "string tensor", "string", "strings"],
)
def test_the_end_of_a_long_attribute_shows(listing, value):
    def model(last):
        result = text_model("g (float x) => (float y) { y = ai.onnx.ml.TreeEnsemble(x) }")
        result.graph.node[0].attribute.append(helper.make_attribute("leaves", value(last)))
        return result

    assert len(changed_nodes(listing(model(1)), listing(model(2)))) == 2
