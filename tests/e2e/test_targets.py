"""What head newly costs where it is deployed."""

import json

import numpy as np
import onnx
import pytest
from judging import declared
from perf_models import build, save, weights
from report_schema import validated


def net(middle="b = Sigmoid(a)", opset=17, ir=8, **tensors):
    text = f"""(float[n, 3, 8, 8] x) => (float[n, 3, ?, ?] y) {{
        ["/stem/Conv"] c = Conv(x, w) a = Tanh(c) {middle} ["/stem/Conv_1"] y = Conv(b, w) }}"""
    model = build((text, {"w": weights(3, 3, 3, 3), **tensors}))
    del model.opset_import[:]
    model.opset_import.extend([onnx.helper.make_opsetid("", opset)])
    model.ir_version = ir
    return model


def looping(op):
    body = f"""g (int64 i, bool go, float[n, 3, 6, 6] s) => (bool on, float[n, 3, 6, 6] o) {{
        on = Identity(go) p = Tanh(s) q = {op}(p) o = Tanh(q) }}"""
    return net(f"b = Loop(count, , a) <body = {body}>", count=np.int64(3))


@pytest.fixture
def told(archdiff, tmp_path):
    def run(base, head, target):
        flags = "--ignore=results", "--format=json", f"--target={target}"
        report = validated(archdiff("diff", *save(tmp_path, base, head), *flags).stdout)
        (part,) = report["models"][0]["sub_models"]
        notes = {note["id"]: note for note in part["notes"] if note.get("target") == target}
        return notes, [text for text in part["warnings"] if target in text]

    return run


@pytest.mark.parametrize("prepare", [build, declared])
def test_an_opset_bump_names_the_ops_the_place_and_the_remedies(told, prepare):
    notes, _ = told(prepare(net(opset=21, ir=10)), prepare(net(opset=22, ir=10)), "cuda@1.22")
    assert notes["target-fallback"]["summary"] == (
        "On cuda@1.22, it now runs 2 Conv in stem on the CPU, with about 2 new copies: that "
        "release has no Conv kernel for opset 22. Export at opset 21, or deploy cuda@1.30"
    )
    assert notes["target-fallback"]["ops"] == notes["target-capture"]["ops"] == ["Conv"]


DOUBLE = "d = Cast<to = 11>(a) e = {}(d) b = Cast<to = 1>(e)"
UNEVEN = {"k": weights(3, 3, 3, 3)}


@pytest.mark.parametrize(
    ("base", "head", "target", "note", "words"),
    [
        (net(), net(ir=10), "cpu@1.17", "refused", "Save it with IR version 9, or deploy cpu@1.22"),
        (net(), net(opset=23), "cuda@1.22", "refused", "Export at opset 21, or deploy cuda@1.30"),
        (net(), net(DOUBLE.format("Erf")), "cpu@1.22", "refused", "Use float32 there"),
        (net(), net(DOUBLE.format("Softmax")), "webgpu@1.31", "fallback", "for float64"),
        (looping("Relu"), looping("Hardmax"), "cuda@1.30", "fallback", "no Hardmax kernel"),
        (net(), looping("Relu"), "cuda@1.30", "capture", "control flow, Loop"),
        (
            net("b = ConvTranspose(a, k)", **UNEVEN),
            net("b = ConvTranspose<pads = [0, 0, 1, 1]>(a, k)", **UNEVEN),
            "cuda@1.30",
            "fallback",
            "Pad both ends alike",
        ),
    ],
)
def test_each_cause_has_its_words(told, base, head, target, note, words):
    assert words in told(base, head, target)[0][f"target-{note}"]["summary"]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (net("b = Hardmax(a)"), net("h = Hardmax(a) b = Neg(h)")),
        (net(), net("b = HardSwish(a)")),
        (net(), net("s = Shape(a) t = Add(s, z) b = Reshape(a, t)", z=np.int64([0] * 4))),
        (net(opset=18), net("b = Pad(a, p)", opset=19, p=np.int64([0, 0, 1, 1] * 2))),
        (net("b = Hardmax(a)"), net()),
    ],
)
def test_what_costs_nothing_new_is_not_said(told, base, head):
    assert told(base, head, "cuda@1.22") == ({}, [])


@pytest.mark.parametrize(("before", "after", "is_news"), [(4, 5, False), (1, 12, True)])
def test_many_times_as_much_of_an_old_fallback_is_news(archdiff, tmp_path, before, after, is_news):
    def side(count):
        ops = ["Hardmax"] * count + ["Softmax"] * (12 - count)
        steps = " ".join(f"h{n} = {op}(x{n}) x{n + 1} = Relu(h{n})" for n, op in enumerate(ops))
        return f"(float[4, 4] x0) => (float[4, 4] x12) {{ {steps} }}"

    done = archdiff("diff", *save(tmp_path, side(before), side(after)), "--target", "cuda@1.22")
    assert ("on the CPU" in done.stdout) == is_news


def test_a_base_that_does_not_load_either_is_a_warning(told):
    notes, (warning,) = told(net(ir=10), net("b = Relu(a)", ir=10), "cpu@1.17")
    assert (notes, "neither base nor head loads" in warning) == ({}, True)


def test_one_cause_in_many_models_is_said_once(archdiff, tmp_path):
    save(tmp_path, net(opset=21), net(opset=22), "a.onnx")
    more = "b = Conv(a, w)"
    save(tmp_path, net(more, opset=21), net(more, opset=22), "b.onnx")
    (tmp_path / ".archdiff.yml").write_text("targets: cuda@1.22")
    for form in ("text", "markdown", "html"):
        said = archdiff("diff", "base", "head", "--ignore=results", f"--format={form}").stdout
        assert said.count("for opset 22") == 1
        assert "The same goes for" in said


def test_a_model_has_its_own_targets(archdiff, tmp_path):
    for name in "ab":
        save(tmp_path, net(), net(ir=10), f"{name}.onnx")
    (tmp_path / ".archdiff.yml").write_text("targets: [cpu@1.17]\nmodels: [{name: b, targets: []}]")
    report = json.loads(archdiff("diff", "base", "head", "--format=json").stdout)
    ids = [[n["id"] for n in model["sub_models"][0]["notes"]] for model in report["models"]]
    assert ["target-refused" in each for each in ids] == [True, False]


def test_a_refusal_fails_a_run_and_a_fallback_points_at_its_line(repo):
    def traced(op, **options):
        model = net(f"b = {op}(a)", **options)
        trace = f'File "/work/net.py", line 2, in forward\n    return {op}(x)'
        model.graph.node[2].metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
        code = f"def forward(x):\n    return {op}(x)\n"
        return {"net.onnx": model.SerializeToString(), "net.py": code}

    repo.change("files: net.onnx\ntargets: cuda@1.30", traced("Softmax"), traced("Hardmax"))
    (line,) = [line for line in repo.run().stdout.splitlines() if "no `Hardmax` kernel" in line]
    assert "net.py:2" in line
    repo.commit(traced("Softmax", ir=10))
    assert repo.report("--target=cpu@1.17", status=1)["gates_hit"] == ["target-refused"]


def test_inspect_answers_for_one_model(archdiff, tmp_path):
    _, head = save(tmp_path, net(), net("b = Hardmax(a)", ir=10))
    said = archdiff("inspect", head, "--target=cpu@1.17,cuda@1.30").stdout
    assert "target cpu@1.17\n  does not load: the file has IR version 10" in said
    assert "loads, with 3 nodes on the GPU, 1 on the CPU, and about 2 copies" in said


def test_another_target_is_refused_with_the_list(archdiff):
    said = archdiff("diff", "a", "b", "--target=cuda@1.21", status=2).stderr
    assert "cpu@1.17, cpu@1.22, cuda@1.22, cuda@1.30, webgpu@1.31" in said
