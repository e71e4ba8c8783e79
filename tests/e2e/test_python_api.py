"""The Python package, with the binary under test in its place."""

import importlib
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from conftest import BINARY, ROOT
from perf_models import build, save, weights
from quantized import W, plain
from stacks import stack

BASE, TIDIED = (ROOT / f"examples/exported/{name}.onnx" for name in ("base", "tidied"))


@pytest.fixture
def api(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "python/archdiff", tmp_path / "site/archdiff")
    (package / "bin").mkdir()
    (package / "bin/archdiff").symlink_to(BINARY)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("archdiff")
    for name in [name for name in sys.modules if name.startswith("archdiff")]:
        del sys.modules[name]


class Program:
    """Saves itself as the result of torch.onnx.export does."""

    def __init__(self, path):
        self.model = onnx.load(path)

    def save(self, destination):
        onnx.save(self.model, destination, save_as_external_data=True, location="model.onnx.data")


@pytest.mark.parametrize("form", [str, lambda p: p, lambda p: p.read_bytes(), onnx.load, Program])
def test_each_form_of_a_model_gives_the_same_findings(api, form):
    report = api.compare(form(BASE), form(TIDIED))
    assert (report.verdict, report.severity) == ("different", "moderate")
    bug, *harmless = report.findings
    assert (bug.summary, bug.count, bug.effect) == ("Softmax: axis -1 → 1", 2, "different")
    assert bug.sources[0] == api.SourceLine("head", "model.py", 19)
    assert [finding.effect for finding in harmless] == ["same"] * 3
    assert report.json["schema_version"] == 1
    assert "gives other results" in str(report) and "/archdiff-" not in str(report).split("\n")[2]
    assert "&lt;code&gt;Softmax" in report._repr_html_()


def test_assert_same_passes_only_on_that_verdict(api):
    assert api.assert_same(stack(), stack(names="none")).findings == ()
    with pytest.raises(AssertionError, match="(?s)verdict is different.*base/model.onnx.*Gelu"):
        api.assert_same(stack(), stack(silu_in=(1,)))
    with pytest.raises(AssertionError, match="verdict is None"):
        api.assert_same(stack(), stack(), ignore="results")


def test_options_reach_the_binary(api, tmp_path):
    assert api.compare(stack(), stack(seed=1)).verdict == "different"
    report = api.compare(stack(), stack(seed=1), ignore=["weights", "metadata"])
    assert (report.verdict, report.json["ignored"]) == ("same", ["weights", "metadata"])

    (tmp_path / "strict.yml").write_text("max_opset: 9\nfail_on: regression")
    report = api.compare(BASE, BASE, dims={"length": 7}, config=tmp_path / "strict.yml")
    assert report.json["models"][0]["metrics"]["macs"]["dims"]["length"] == 7
    assert "past its ceiling of 9" in str(report)

    report = api.compare(BASE, BASE, sizes={"length": {"step": 8}}, config=tmp_path / "strict.yml")
    assert report.json["models"][0]["metrics"]["macs"]["dims"]["length"] == 8
    with pytest.raises(api.Error, match="length is no range"):
        api.compare(BASE, BASE, sizes={"length": {"stpe": 8}})


def test_what_cannot_be_compared_is_an_error(api):
    with pytest.raises(api.Error, match="head/model.onnx: .*not an ONNX model"):
        api.compare(BASE, b"PK\x03\x04 a checkpoint")
    with pytest.raises(api.Error, match="-missing.onnx: cannot be read"):
        api.compare("-missing.onnx", BASE)
    with pytest.raises(TypeError, match="head: NoneType is no model.*dynamo=True"):
        api.compare(BASE, None)


def test_weights_that_were_left_behind_do_not_pass_unnoticed(api, tmp_path):
    Program(BASE).save(tmp_path / "split.onnx")
    hollow = onnx.load(tmp_path / "split.onnx", load_external_data=False)
    with pytest.raises(api.Error, match="base: its external data is not loaded"):
        api.compare(hollow, hollow)
    with pytest.warns(UserWarning, match="not compared"):
        api.compare(hollow.SerializeToString(), hollow.SerializeToString())


def test_it_leaves_the_summary_of_a_ci_job_alone(api, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    api.compare(BASE, TIDIED)
    assert not (tmp_path / "summary.md").exists()


def test_the_command_hands_on_its_status(api, tmp_path):
    command = [sys.executable, "-m", "archdiff", "diff", BASE, TIDIED, "--fail-on=drift"]
    assert subprocess.run(command, cwd=tmp_path / "site").returncode == 1


def test_assert_same_does_not_pass_over_a_missing_data_file(api, tmp_path):
    files = save(tmp_path, plain(), plain(), save_as_external_data=True, location="w.data")
    api.assert_same(*files)
    for file in files:
        file.with_name("w.data").unlink()
    with pytest.warns(UserWarning), pytest.raises(AssertionError, match="w.data is missing"):
        api.assert_same(*files)
    api.assert_same(*files, ignore="weights")


ARRAYS = {"x": np.ones((2, 32))}


@pytest.mark.parametrize(
    ("examples", "names"),
    [
        ([ARRAYS, "real.npz"], ["1", "real"]),
        (ARRAYS, ["1"]),
        ({"prefill": ARRAYS}, ["prefill"]),
        ("real.npz", ["real"]),
    ],
)
def test_examples_are_arrays_or_paths(api, examples, names):
    np.savez("real.npz", **ARRAYS)
    report = api.compare(build(plain()), build(plain(-W)), examples=examples)
    (part,) = report.json["models"][0]["sub_models"]
    assert [example["name"] for example in part["results"]["examples"]] == names


def test_targets_reach_the_binary(api):
    assert "no longer loads" not in str(api.compare(build(plain()), build(plain(-W))))
    older = build(plain())
    older.ir_version = 9
    del older.opset_import[1:]
    older.opset_import[0].version = 20
    assert "no longer loads" in str(api.compare(older, build(plain()), targets=["cpu@1.17"]))


class Module:
    """Has what `record` uses of a torch.nn.Module."""

    training = True

    def modules(self):
        return [self]

    def __call__(self, *args, **kwargs):
        return self.forward(*args, **kwargs)

    def forward(self, x, past, flag=None, *, gain=None, bias=None):
        assert not self.training
        x -= bias
        return {"first": x * gain, "rest": (None, past[0]["k"] - past[0]["v"])}


def exported(path, names):
    x, k, v, gain, bias = (f'"{name}"' for name in names)
    inputs = ", ".join(f"float[n] {name}" for name in (x, k, v, gain, bias))
    body = f"d = Sub({x}, {bias}) a = Mul(d, {gain}) b = Sub({k}, {v})"
    return save(path, *[f"({inputs}) => (float[n] a, float[n] b) {{ {body} }}"] * 2)


@pytest.mark.parametrize(
    "names", [("x", "past_0_k", "past_0_v", "gain", "bias"), ("file", "1", "2", "onnx::Mul_3", "4")]
)
def test_record_finds_the_port_of_each_tensor(api, tmp_path, names):
    base, head = exported(tmp_path, names)
    x, k, v, gain, bias = weights(5, 3)
    wanted = dict(zip(names, (x.copy(), k, v, gain, bias), strict=True))
    module = Module()
    arguments = (x, [{"k": k, "v": v}], np.array(True), {"bias": bias, "gain": gain})
    example = api.record(head, module, arguments)
    assert (example.name, module.training) == ("model.eager.npz", True)
    arrays = np.load(example)
    assert all(np.array_equal(arrays[name], array) for name, array in wanted.items())
    assert np.array_equal(arrays["b"], k - v)
    assert "mistake" not in str(api.compare(base, head))


def test_record_does_not_guess(api, tmp_path):
    _, head = exported(tmp_path, "12345")
    x, k, v, unused, gain, bias = weights(6, 3)
    with pytest.raises(api.Error, match="cannot tell which tensor is which input"):
        api.record(
            head, Module(), (x, [{"k": k, "v": v}], unused), kwargs={"gain": gain, "bias": bias}
        )
