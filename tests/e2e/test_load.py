"""File formats, external data, and what is refused."""

import json
import os

import numpy as np
import onnx
import pytest
from diffs import IMPORTS, function, parse, write_model
from onnx import TensorProto, numpy_helper

TEXT = "g (float[600] x) => (float[600] y) { y = Mul(x, w) }"
WEIGHT = np.arange(600, dtype=np.float32)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


def embedded(tensor=None):
    model = parse(TEXT)
    model.graph.initializer.append(tensor or numpy_helper.from_array(WEIGHT, "w"))
    return model


def external(location="w.bin", **keys):
    tensor = TensorProto(name="w", data_type=1, dims=[600], data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **keys}.items():
        tensor.external_data.add(key=key, value=str(value))
    return embedded(tensor)


@pytest.mark.parametrize("extension", ["onnxtxt", "textproto", "onnxjson"])
def test_a_text_form_equals_the_binary(archdiff, tmp_path, extension):
    onnx.save(embedded(), tmp_path / f"m.{extension}")
    binary = write_model(tmp_path / "m.onnx", embedded())
    done = archdiff("diff", binary, f"m.{extension}", "--format", "json", "--fail-on", "minor")
    assert json.loads(done.stdout)["models"][0]["status"] == "compared"


def test_whole_floats_in_text_equal_the_binary(archdiff, tmp_path):
    text = """g (bool c, float x) => (float y) {
      e = Elu<alpha: float = 2.0>(x)
      y = If(c) <then_branch = a () => (float t) { t = Elu<alpha: float = 3.0>(e) },
                 else_branch = b () => (float f) { f = local.F(e) }> }""" + function(
        "F <a: float = 4.0> (x) => (y) { y = Selu<alpha: float = @a, gamma: float = 5.0>(x) }"
    )
    binary = write_model(tmp_path / "m.onnx", parse(text))
    header = f"<ir_version: 10, opset_import: [{IMPORTS}]>"
    (tmp_path / "m.onnxtxt").write_text(header + text.replace(".0", ""))
    assert "No architecture changes" in archdiff("diff", binary, "m.onnxtxt").stdout


@pytest.mark.parametrize("extension", ["onnxtxt", "textproto", "onnxjson"])
def test_bad_text_is_refused(refusal, extension):
    assert "is not valid" in refusal(b"what { is: this", f"m.{extension}")
    assert "nests deeper" in refusal(b"graph {" * 100_000, f"m.{extension}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (POINTER, "git lfs pull"),
        (b"\x14\0\0\0ORTM\0\0\0\0", "ORT format"),
        (b"PK\x03\x04 a checkpoint", "not an ONNX model"),
        (b"\x08\x0a", "has no graph"),
        (b"\x08\x0a\x3a\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "cut short"),
        ("g (float x) => (float y) { y = Add(x, ghost) }", "Add 'y' reads the undefined value"),
        ("g (float x) => (float y) { z = Neg(x) }", "an output is the undefined value 'y'"),
        ("g (float x) => (float y) { y = Neg(x) y = Exp(x) }", "'y' twice"),
        ("g (float x) => (float y) { y = Neg(z) z = Exp(y) }", "Neg 'y' → Exp 'z' → Neg 'y'"),
        ("g (bool c) => (float y) { y = other.Run<b = f () => (o) { o = Neg(y) }>(c) }", "cycle"),
        (embedded(TensorProto(name="w", data_type=1, dims=[2**40, 2**40])), "overflows"),
        (embedded(TensorProto(name="w", data_type=1, dims=[-1])), "negative"),
        (embedded(TensorProto(name="w", data_type=1, dims=[2**40], raw_data=b"1234")), "4 bytes"),
        (embedded(TensorProto(name="w", data_type=7, dims=[9], int64_data=[1])), "8 bytes"),
        (external("../base.onnx"), "outside"),
        (external("sub/../../base.onnx"), "outside"),
        (external("/absolute"), "outside"),
        (external(offset=-1), "no size"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(refusal, content, cause):
    assert cause in refusal(content)


def test_a_file_cut_anywhere_is_refused(archdiff, tmp_path):
    whole = parse("g (float x) => (float y) <float k = {2}> { y = Mul(x, k) }", '"": 21')
    content = whole.SerializeToString()
    for size in range(len(content)):
        write_model(tmp_path / "base" / f"{size}.onnx", whole)
        write_model(tmp_path / "head" / f"{size}.onnx", content[:size])
    report = json.loads(archdiff("diff", "base", "head", "--format", "json", status=2).stdout)
    assert [model["status"] for model in report["models"]] == ["failed"] * len(content)


@pytest.fixture
def data_file(tmp_path):
    (tmp_path / "head").mkdir()
    return tmp_path / "head" / "w.bin"


def test_external_data_is_only_storage(diff, data_file):
    data_file.write_bytes(b"padding!" + WEIGHT.tobytes() + b"more")
    assert diff(embedded(), external(offset=8)).records == []
    assert diff(embedded(), external(offset=4, length=2400)).records == ["weights_change"]


def test_diff_follows_a_link_to_external_data(diff, data_file, tmp_path):
    (tmp_path / "blob").write_bytes(WEIGHT.tobytes())
    data_file.symlink_to(tmp_path / "blob")
    result = diff(embedded(), external())
    assert (result.records, result.warnings) == ([], "")


def test_absent_external_data_is_named(diff):
    result = diff(embedded(), external())
    assert result.records == []
    assert "w.bin" in result.warnings


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(WEIGHT.tobytes()[:-1]), "cut short"),
        (lambda path: path.write_bytes(POINTER), "Git LFS pointer"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.mkdir(), "not a regular file"),
    ],
)
def test_bad_external_data_is_refused(refusal, data_file, make, cause):
    make(data_file)
    assert cause in refusal(external())


def nested(depth, op):
    """ONNX text, which the binary parses: Python's protobuf cannot nest this deep."""
    opening = "".join(f"v{n} = other.Run <body = f () => (v{n + 1}) {{ " for n in range(depth))
    return f"""<ir_version: 10, opset_import: ["": 21, "other": 1]> g (float x) => (float v0) {{
        {opening} v{depth} = {op}(x) {"}> () " * depth} }}""".encode()


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_the_deepest_nesting_works_in_every_format(archdiff, tmp_path, form):
    sides = [write_model(tmp_path / f"{op}.onnxtxt", nested(1000, op)) for op in ("Exp", "Log")]
    assert (
        "Log"
        in archdiff("diff", *sides, "--format", form, "--fail-on", "moderate", status=1).stdout
    )


def test_deeper_nesting_is_refused(refusal):
    assert "limit of 1000 subgraphs" in refusal(nested(1001, "Exp"), "m.onnxtxt")
