"""Notes on export mistakes, and on what head asks of a deployment."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from report_schema import validated
from repos import RELU, Repo, write
from stacks import save_sides, stack, text_model

BRANCH = """y = If(c) <then_branch = a () => (float t) { t = Relu(x) },
                       else_branch = b () => (float e) { e = Neg(x) }>"""
CALL = """g (float[2] x) => (float y) { y = local.Block(x) }
    <domain: "local", opset_import: ["": 21]> Block (x) => (y) { y = Relu(x) }"""


def notes_in(output):
    return [
        "\n".join([f"{note['id']}: {note['summary']}", *note.get("lines", [])])
        for model in validated(output)["models"]
        for owner in (model, *model["sub_models"])
        for note in owner["notes"]
    ]


@pytest.fixture
def notes(archdiff, tmp_path):
    def run(base, head, *flags):
        sides = save_sides(tmp_path, base, head)
        return notes_in(archdiff("diff", *sides, "--format=json", *flags).stdout)

    return run


def simple(body, ports="float[2] x", **options):
    return text_model(f"g ({ports}) => (float y) {{ {body} }}", **options)


def tied(copy):
    model = simple(
        "k = MatMul(x, a) y = MatMul(k, b)" if copy else "k = MatMul(x, a) y = MatMul(k, a)"
    )
    weight = np.arange(16, dtype=np.float32).reshape(4, 4)
    model.graph.initializer.extend(numpy_helper.from_array(weight, n) for n in "ab"[: 1 + copy])
    return model


PLAIN = simple("y = Relu(x)")
CAUSES = {
    ("control-flow", "graph capture"): (PLAIN, simple(BRANCH, "float[2] x, bool c")),
    ("custom-domain", "com.microsoft (FastGelu)"): (PLAIN, simple("y = com.microsoft.FastGelu(x)")),
    ("opset", "opset 21, up from 20"): (stack(), stack(opset=21)),
    ("ir-version", "IR version 11, up from 10"): (PLAIN, simple("y = Relu(x)", ir_version=11)),
    ("float64", "float64"): (PLAIN, simple("d = Cast<to=11>(x) y = Cast<to=1>(d)")),
    ("copied-weights", "b equals a"): (tied(copy=False), tied(copy=True)),
}


@pytest.mark.parametrize("cause", CAUSES, ids=lambda cause: cause[0])
def test_a_note_appears_only_when_the_change_causes_it(notes, cause):
    without, having = CAUSES[cause]
    (note,) = notes(without, having)
    assert note.startswith(f"{cause[0]}: ") and cause[1] in note
    assert notes(having, having) == []
    assert notes(having, without) == []


def test_dimensions_are_noted_both_ways(notes):
    dynamic = simple("y = Relu(x)", "float[N] x")
    assert "x became dynamic" in notes(PLAIN, dynamic)[0]
    assert "x became fixed" in notes(dynamic, PLAIN)[0]


def test_standard_domains_and_own_functions_need_no_note(notes):
    assert notes(PLAIN, simple("y = ai.onnx.ml.Binarizer(x)")) == []
    assert notes(PLAIN, text_model(CALL)) == []


def test_a_file_near_the_limit_is_noted(archdiff, tmp_path):
    def field(number, size):
        groups = [size >> shift & 127 for shift in range(0, 35, 7)]
        return bytes([number << 3 | 2, *(group | 128 for group in groups[:-1]), groups[-1]])

    sides = save_sides(tmp_path, PLAIN, PLAIN)
    size = 2_000_000_000
    tensor = numpy_helper.from_array(np.zeros(0, np.uint8), "big")
    tensor.dims[0] = size
    tensor.ClearField("raw_data")
    start = tensor.SerializeToString() + field(9, size)
    for number in (5, 7):  # an initializer, in a second part of the graph
        start = field(number, len(start) + size) + start
    with (tmp_path / "head" / "net.onnx").open("ab") as file:
        file.write(start)
        file.truncate(file.tell() + size)  # a hole, which takes no disk
    assert "limit is 2 GiB" in archdiff("diff", *sides, "--ignore", "weights").stdout


def test_a_saved_note_gets_its_id_and_gates(archdiff, tmp_path):
    path = Path(__file__).parent / "stored" / "report-v1.json"
    archdiff("comment", path, "--dry-run", "--report-dir=again", status=None)
    again = json.loads((tmp_path / "again" / "report.json").read_text())
    ids = [n["id"] for m in again["models"] for s in m["sub_models"] for n in s["notes"]]
    assert ids and None not in ids
    done = archdiff("comment", path, "--dry-run", "--fail-on", ids[0], status=None)
    assert f"gates hit: {ids[0]}" in done.stderr


def normalizing(dtype, gain=1.0, epsilon=1e-3):
    name = {np.float32: "float", np.float16: "float16"}[dtype]
    model = text_model(f"""g ({name}[2,8] x) => ({name}[2,8] y) {{
        h = MatMul(x, w) p = Mul(h, h) m = ReduceMean(p) s = Add(m, eps) r = Sqrt(s)
        y = Div(h, r) }}""")
    weight = np.random.default_rng(0).normal(0, gain, (8, 8))
    with np.errstate(over="ignore"):
        for key, values in (("w", weight), ("eps", epsilon)):
            model.graph.initializer.append(numpy_helper.from_array(dtype(values), key))
    return model


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({}, None),
        ({"epsilon": 1e-12}, "A constant of Add went from 1e-12 to 0 in float16"),
        ({"epsilon": 1e9}, "went from 1e+9 to inf in float16"),
        ({"gain": 200}, "Values overflow float16 at Mul"),
        ({"gain": 1e5}, "A value of w went from"),
    ],
)
def test_values_that_float16_loses(notes, edit, words):
    found = notes(normalizing(np.float32, **edit), normalizing(np.float16, **edit))
    assert len(found) == (words is not None)
    assert all(note.startswith("lost-values: ") and words in note for note in found)


def described(producer="", **metadata):
    model = simple("y = Relu(x)")
    model.producer_name, _, model.producer_version = producer.partition(" ")
    helper.set_model_props(model, metadata)
    return model


def test_metadata_is_noted_with_its_values_and_can_gate(archdiff, notes, tmp_path):
    came, went, changed = notes(described(rate="16000", b="x"), described(rate="8000", a="y"))
    assert came.startswith("metadata: New metadata a is y")
    assert went.startswith("metadata: Metadata b is gone, and was x")
    assert changed.startswith("metadata: Metadata rate went from 16000 to 8000")
    assert "✅" not in archdiff("diff", "base", "head", "--fail-on=metadata", status=1).stdout
    archdiff("diff", "base", "head", "--fail-on=metadata", "--ignore=metadata")
    (tmp_path / "quiet.yml").write_text("ignore_metadata: [a, b, 'r*']")
    archdiff("diff", "base", "head", "--fail-on=metadata", "--config=quiet.yml")
    assert "rate" in archdiff("inspect", "head/net.onnx").stdout


def test_a_long_value_is_shown_where_it_differs(notes):
    names = [f"class {i}" for i in range(300)]
    (note,) = notes(described(names=str(names)), described(names=str([*names, "zebra"])))
    assert "zebra" in note and len(note) < 300


def test_the_exporter_is_named_only_beside_records(notes):
    newer = described("tracer 2.9")
    assert notes(described("tracer 2.8"), newer) == []
    newer.graph.node[0].op_type = "Tanh"
    (note,) = notes(described("tracer 2.8"), newer)
    assert note.startswith("exporter: Head was written by tracer 2.9, and base by tracer 2.8")


def test_two_exports_of_the_same_code_give_no_note(archdiff, tmp_path):
    for side, minute in (("base", "04"), ("head", "05")):
        folder = tmp_path / side
        when = f"2026-01-02T03:{minute}:05"
        model = stack()
        helper.set_model_props(
            model, {"date": when, "build_time": f"17673230{minute}", "from": f"{folder}/best.pt"}
        )
        settings = json.dumps({"_name_or_path": str(folder), "exported": when}, indent=1)
        write(folder, {"config.json": settings, "export.log": side, ".cache/x": side})
        onnx.save(model, folder / "net.onnx", save_as_external_data=True, size_threshold=0)
    assert notes_in(archdiff("diff", "base", "head", "--format=json").stdout) == []


def test_data_files_are_noted_by_name_and_not_by_content(archdiff, tmp_path):
    def saved(name, location=None, **edits):
        path = tmp_path / name
        path.parent.mkdir()
        external = {"location": location, "size_threshold": 0, "save_as_external_data": True}
        onnx.save(stack(**edits), path, **(external if location else {}))
        return path

    def between(base, head):
        return notes_in(archdiff("diff", base, head, "--format=json").stdout)

    whole, split = saved("a/m.onnx"), saved("b/m.onnx", "m.onnx.data")
    moved, retrained = saved("c/m.onnx", "w.bin"), saved("d/m.onnx", "w.bin", seed=1)
    (note,) = between(whole.parent, split.parent)
    assert note.startswith("files: The model is no longer one file") and "m.onnx.data" in note
    (note,) = between(split.parent, moved.parent)
    assert "m.onnx.data gave way to w.bin" in note
    assert between(moved.parent, retrained.parent) == []
    assert between(split, saved("e/other.onnx", "other.onnx.data")) == []


def test_files_beside_a_model_show_their_changed_lines(notes, tmp_path):
    same = {"llm/notes.txt": "a\nb\n", "llm/old.txt": "", "llm/table.bin": b"\0\1"}
    write(tmp_path / "base", same | {"llm/genai_config.json": '{\n "eos": 1,\n "pad": 0\n}'})
    write(
        tmp_path / "head",
        {
            "llm/notes.txt": b"\xef\xbb\xbfa\r\nb",
            "llm/table.bin": b"\0\2",
            "llm/genai_config.json": '{\n "eos": 2,\n "pad": 0\n}',
        },
    )
    models = {"llm/model": PLAIN, "other/model": PLAIN}
    config, table, gone = notes(models, models)
    assert config.startswith("files: The file genai_config.json changed")
    assert config.splitlines()[1:] == ['-  "eos": 1,', '+  "eos": 2,']
    assert table.startswith("files: The file table.bin changed") and "\n" not in table
    assert gone.startswith("files: No more file old.txt")
    assert notes(models, models, "--ignore=files") == []


def test_a_linked_file_is_compared_but_not_shown(notes, tmp_path):
    write(tmp_path, {"base/a.txt": "plain", "head/b.txt": "", "base/b.txt": "", "private": "key"})
    (tmp_path / "head/a.txt").symlink_to(tmp_path / "private")
    (note,) = notes(PLAIN, PLAIN)
    assert "a.txt changed" in note and "key" not in note


def test_exported_files_come_from_the_cache_too(archdiff, environment, tmp_path):
    repo = Repo(tmp_path / "repo", environment, archdiff).create()
    base = {"models/net/model.onnxtxt": RELU, "models/labels.txt": "cat", "models/same.txt": "x"}
    repo.change('export: cp -R models/. "$ARCHDIFF_OUT"', base, {"models/labels.txt": "dog"})
    for cached in (False, True):
        done = repo.run("--format=json", "--cache-dir", tmp_path / "cache")
        assert ("is in the cache" in done.stderr) == cached
        (note,) = notes_in(done.stdout)
        assert note.endswith("\n- cat\n+ dog")


def test_committed_files_beside_a_model_give_no_note(archdiff, environment, tmp_path):
    repo = Repo(tmp_path / "repo", environment, archdiff).create()
    repo.change("files: models", head={"models/README.md": "Read me"})
    assert notes_in(repo.run("--format=json").stdout) == []
