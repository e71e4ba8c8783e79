"""Which files are models, and what else belongs to one."""

import json

import numpy as np
import pytest
from diffs import parse
from onnx import TensorProto, helper
from report_schema import validated
from repos import COPY, RELU, Repo, write

PLAIN = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }").SerializeToString()
EDITED = parse("g (float[2] x) => (float[2] y) { y = Tanh(x) }").SerializeToString()
COMPILED = parse("""g (float[2] x) => (float[2] y)
    { y = com.microsoft.EPContext<embed_mode=0, ep_cache_context="net.bin">(x) }""")


@pytest.fixture
def folders(archdiff, tmp_path):
    def run(base, head, *flags, **options):
        write(tmp_path / "base", {"a.onnx": PLAIN} | base)
        write(tmp_path / "head", {"a.onnx": PLAIN} | head)
        return archdiff("diff", "base", "head", *flags, **options).stdout

    return run


def test_an_extension_in_capitals_is_read(folders):
    assert "Relu → Tanh" in folders({"b.ONNX": PLAIN}, {"b.ONNX": EDITED})


def test_stray_files_are_no_models(folders):
    stray = {"._a.onnx": b"\0\5\26\7", "labels.textproto": 'item { name: "cat" }'}
    assert "The graphs did not change." in folders({}, stray)


def test_a_broken_model_in_protobuf_text_still_fails(folders):
    assert "not valid protobuf text" in folders({}, {"b.textproto": "ir_version: {"}, status=2)


@pytest.mark.parametrize("name", ["b.ort", "b.onnx.gz"])
def test_a_form_that_is_not_read_is_named(folders, name):
    changed = folders({name: b"old"}, {name: b"new"})
    assert f"{name}. The bytes differ" in changed
    assert "No architecture changes" not in changed
    same = validated(folders({name: b"old"}, {name: b"old"}, "--format=json"))
    assert same["unread_files"] == [{"path": name, "changed": False}]


def test_run_names_them_too(archdiff, environment, tmp_path):
    repo = Repo(tmp_path / "repo", environment, archdiff).create()
    repo.change(f"export: {COPY}", {"models/net.onnxtxt": RELU}, {"models/net.ort": b"new"})
    assert repo.report()["unread_files"] == [{"path": "net.ort", "changed": True}]


@pytest.mark.parametrize("flags", [[], ["--ignore", "weights"]])
def test_a_compiled_network_is_compared_and_counted(folders, flags):
    def side(network):
        return {"a.onnx": COMPILED.SerializeToString(), "net.bin": network}

    old = bytes(10_000)
    assert "No architecture changes" in folders(side(old), side(old), *flags)
    assert "file net.bin" in folders(side(old), side(old[:-1] + b"!"), *flags)
    (model,) = json.loads(folders(side(old), side(old * 2), "--format=json", *flags))["models"]
    for metric in ("model_size_bytes", "file_size_bytes"):
        assert model["metrics"][metric]["head"] - model["metrics"][metric]["base"] == len(old)


def test_ignoring_weights_keeps_the_warning_for_a_small_constant(diff):
    text = "g (float[2] x) => (float[2] y) <float k, float[2,8] w> { y = other.Use(x, k, w) }"
    assert "values of 1 tensor were not compared" in diff(text, text, "--ignore=weights").warnings


@pytest.mark.parametrize("damaged", ["base", "head"])
def test_a_damaged_weight_is_blamed_on_its_side(folders, damaged):
    def side(name):
        model = parse("g (int32[2] x) => (int32[2] y) { y = other.Use(x, w) }")
        weight = helper.make_tensor("w", TensorProto.INT32, [9000], np.arange(9000))
        if name == damaged:
            del weight.int32_data[-1]
        model.graph.initializer.append(weight)
        return {"a.onnx": model.SerializeToString()}

    report = json.loads(folders(side("base"), side("head"), "--format=json", status=2))
    (failure,) = report["models"][0]["sub_models"][0]["failures"]
    assert failure["side"] == damaged
    assert failure["message"].startswith(f"{damaged}/a.onnx: ")
