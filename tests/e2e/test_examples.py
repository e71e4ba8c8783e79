"""Real inputs: how they are read, what they show, and whether head keeps to its source."""

import io
import json
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from judging import Judged, declared, model, unary
from onnx import numpy_helper
from perf_models import save, weights
from quantized import W, dynamic, plain, trip
from report_schema import validated

RELU = unary("y = Relu(x)", "float[n, m]")
ABS = unary("y = Abs(x)", "float[n, m]")
MAX = unary("y = Max(x, zero)", "float[n, m]", zero=np.float32(0))
X = np.float32([[3, -4, 0], [0, 0, 0]])  # Abs moves Relu's result by 4 of 5


@pytest.fixture
def given(judge, tmp_path):
    def run(base, head, *flags, **arrays):
        np.savez(tmp_path / "real.npz", **arrays)
        return judge(base, head, "--example", "real.npz", *flags)

    return run


def example_of(judged):
    (example,) = judged.results["examples"]
    return example


def moved(judged):
    return {out["name"]: round(out["relative"], 3) for out in example_of(judged)["outputs"]}


def notes_of(judged):
    return [note["summary"] for note in judged.sub_model["notes"] if note["id"] == "unfaithful"]


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("kind", ["<f4", ">f4", ">f8", "<f2", ">i2", "i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_every_way_to_save_an_array_gives_the_same(judge, tmp_path, write, kind, order):
    write(tmp_path / "real.npz", x=np.array(X, kind, order=order), labels=[1, 2])
    first_row = "(float[n, m] x) => (float[1, m] y) {{ a = {}(x) y = Gather(a, AXIS0) }}"
    pair = model(first_row.format("Relu")), model(first_row.format("Abs"))
    assert moved(judge(*pair, "--example", "real.npz")) == {"y": 0.8}


def test_names_scalars_and_text_are_read(given):
    text = """(float[n] "input:0", float "a/gain", string[k] words) => (float[n] y, bool[k] z) {{
        y = {}("input:0", "a/gain") z = Equal(words, word) }}"""
    pair = (
        model(text.format(op), word=np.array(w, object)) for op, w in (("Mul", "é"), ("Div", ""))
    )
    arrays = {"input:0": [1.0], "a/gain": 2.0, "words": np.array(["é", "long", "x", "y"], ">U4")}
    assert moved(given(*pair, **arrays)) == {"y": 0.75, "z": 0.25}


@pytest.mark.parametrize("path", ["data", "data/test_data_set_0/", "lone.npy", "unnamed.npz"])
def test_arrays_without_names_go_by_their_places(judge, tmp_path, path):
    (tmp_path / "data/test_data_set_0").mkdir(parents=True)
    onnx.save_tensor(numpy_helper.from_array(X), tmp_path / "data/test_data_set_0/input_0.pb")
    np.save(tmp_path / "lone.npy", X)
    np.savez(tmp_path / "unnamed.npz", X)
    judged = judge(RELU, ABS, "--example", path)
    assert moved(judged) == {"y": 0.8}
    assert example_of(judged)["name"] in ("test_data_set_0", "lone", "unnamed")


def archive(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("x.npy", b"")
        zipped.filelist[0].file_size = 2**31
        zipped.filelist[0].compress_type = zipfile.ZIP_DEFLATED
        zipped.filelist[0].compress_size = 2
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (archive(x=np.array([[1], [2, 3]], object)), "array 'x': holds pickled Python objects"),
        (pickle.dumps({"x": X}), "is a pickle"),
        (archive(x=X)[:-30], "is damaged"),
        (archive(x=X).replace(X.tobytes(), (-X).tobytes()), "CRC"),
        (archive(x=np.zeros(2, "i4,f4")), "has the type 'records'"),
        (archive(), "holds no array"),
        (bomb(), "limit of 1 GiB"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (archive(pixels=X), "there is no input 'pixels', and no array for 'x'"),
        (archive(x=X[0]), "'x' is float32[3], and the input is float32[n, m]"),
        (archive(x=[["a"]]), "'x' is string[1, 1]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_example_is_refused_with_its_cause(archdiff, tmp_path, content, words):
    (tmp_path / "bad.npz").write_bytes(content)
    done = archdiff("diff", *save(tmp_path, RELU, RELU), "--example", "bad.npz", status=2)
    assert "bad.npz" in done.stderr
    assert words in done.stderr


def test_no_integer_is_rounded_on_its_way_in(archdiff, tmp_path):
    np.savez(tmp_path / "ids.npz", x=[0.5])
    ids = unary("y = Neg(x)", "int64[n]")
    assert (
        "'x' is"
        in archdiff("diff", *save(tmp_path, ids, ids), "--example=ids.npz", status=2).stderr
    )


def test_a_pattern_that_matches_nothing_is_refused(archdiff, tmp_path):
    (tmp_path / ".archdiff.yml").write_text("ignore: []\nexamples: tests/*.npz")
    assert ".archdiff.yml:2" in archdiff("diff", *save(tmp_path, RELU, RELU), status=2).stderr


def test_examples_replace_no_generated_input(given):
    judged = given(RELU, ABS, x=np.abs(X))
    assert (judged.verdict, moved(judged)) == ("different", {})


def test_a_fault_that_only_an_example_shows_is_named_after_it(given):
    known = "(int64[n] x) => (int64[n] y) {{ h = Mul(x, x) y = {} }}"
    pair = model(known.format("Identity(h)")), model(known.format("Abs(h)"))
    assert given(*pair, x=[2]).verdict == "same"
    judged = given(*pair, x=[3_037_000_500])
    assert (judged.verdict, judged.results["when"]) == ("different", "on the example real")


def test_a_witness_is_an_example(judge, tmp_path):
    judge(RELU, ABS, "--witness-dir", "proof")
    assert moved(judge(RELU, ABS, "--example", "proof"))["y"] > 0.1
    assert moved(judge(RELU, MAX, "--example", "proof")) == {}


def test_a_retraining_gets_figures(archdiff, tmp_path):
    x = weights(200, 32, seed=3)
    other = W + 0.3 * weights(32, 16, seed=4)
    np.savez(tmp_path / "real.npz", x=x)
    files = save(tmp_path, plain(), plain(other))
    report = validated(archdiff("diff", *files, "--example=real.npz", "--format=json").stdout)
    (output,) = example_of(Judged(report))["outputs"]
    agreement = np.mean((x @ W).argmax(1) == (x @ other).argmax(1))
    assert output["top1"] == pytest.approx(agreement)
    said = archdiff("diff", *files, "--example=real.npz").stdout
    assert f"On the example real, y moves by {output['relative']:.0%} (top-1 agreement" in said


def test_what_a_mask_of_an_example_excludes_is_no_difference(given):
    text = """(float[b, n, 4] x, int64[b, n] attention_mask) => (float[b, n, 4] y) {{
        m = Cast<to = 1>(attention_mask) u = Unsqueeze(m, AXIS2) t = Tanh(x) y = {} }}"""
    pair = model(text.format("Mul(t, u)")), model(text.format("Identity(t)"))
    judged = given(*pair, x=np.ones((3, 4, 4)), attention_mask=[[1, 0, 1, 0], [0] * 4, [1] * 4])
    assert (judged.verdict, moved(judged)) == ("same", {})


def test_an_input_that_an_example_lacks_is_generated(given):
    text = "(float[n, m] x, float[n, m] z) => (float[n, m] y) {{ y = {}(x, z) }}"
    assert example_of(given(text.format("Add"), text.format("Sum"), x=X))["generated"] == ["z"]


def test_each_sub_model_takes_the_examples_that_fit_it(archdiff, tmp_path):
    other = "(float[k] z) => (float[k] y) {{ y = {}(z) }}"
    save(tmp_path, RELU, ABS, "net/prefill.onnx")
    save(tmp_path, other.format("Relu"), other.format("Abs"), "net/decode.onnx")
    for folder, arrays in (("a", {"x": X}), ("b", {"z": X[0]})):
        (tmp_path / folder).mkdir()
        np.savez(tmp_path / folder / "in.npz", **arrays)
    (tmp_path / ".archdiff.yml").write_text("examples: a\nmodels: [{name: net, examples: b/*.npz}]")
    (net,) = json.loads(archdiff("diff", "base", "head", "--format=json").stdout)["models"]
    names = {p["name"]: [e["name"] for e in p["results"]["examples"]] for p in net["sub_models"]}
    assert names == {"prefill": ["a/in"], "decode": ["b/in"]}


def test_an_example_for_a_model_that_was_skipped_is_not_refused(repo):
    config = """examples: real.npz
models:
  - {name: a, files: a.onnxtxt, paths: a.onnxtxt}
  - {name: b, files: b.onnxtxt, paths: b.onnxtxt}"""
    text = """<ir_version: 10, opset_import: ["": 21]>
        g (float[n] {0}) => (float[n] y) {{ y = {1}({0}) }}"""
    files = {"a.onnxtxt": text.format("x", "Relu"), "b.onnxtxt": text.format("z", "Relu")}
    repo.change(
        config, files | {"real.npz": archive(z=X[0])}, {"a.onnxtxt": text.format("x", "Abs")}
    )
    assert repo.report()["results"]["verdict"] == "different"


def test_a_model_too_large_for_trials_is_still_run_on_an_example(given):
    def long(last):
        steps = " ".join(f"v{n + 1} = Neg(v{n})" for n in range(8002))
        return f"(int64[n] v0) => (int64[n] y) {{ {steps} h = Mul(v8002, v8002) y = {last}(h) }}"

    assert given(long("Identity"), long("Abs"), v0=[3_037_000_500]).verdict == "different"


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ("max_error: 10%, min_top1: 90%", None),
        ("max_error: 0.1%", "too-much-lost"),
        ("min_top1: 100%", "few-agree"),
    ],
)
def test_the_limits_for_close_are_the_users(given, tmp_path, limits, cause):
    (tmp_path / ".archdiff.yml").write_text(f"precision: {{{limits}}}")
    judged = given(plain(), dynamic(), x=weights(2000, 32, seed=3))
    assert (judged.verdict, judged.results.get("cause")) == (
        "different" if cause else "close",
        cause,
    )


def test_examples_settle_what_a_calibration_leaves_open(judge, given):
    table = np.float32([[0.5, -0.5]] * 8 + [[1, -1]] * 8)
    text = "(int64[n] ids) => (float[n, 2] y) {{ e = Gather(w, ids) {} }}"
    base = model(text.format("y = Identity(e)"), w=table)
    head = model(text.format(trip("e", "y")), w=table, s=np.float32(0.9 / 2**15), z=np.int16(0))
    assert judge(base, head).results["cause"] == "out-of-calibration"
    assert given(base, head, ids=[1, 2]).verdict == "close"
    assert given(base, head, ids=[1, 12]).results["when"] == "on the example real"


@pytest.fixture
def recorded(judge_files, tmp_path):
    """Each side's export has an example with that output, unless it is None."""

    def run(base, head, was, now, *flags, x=X, **options):
        files = save(tmp_path, base, head)
        for file, y in zip(files, (was, now), strict=True):
            if y is not None:
                np.savez(file.with_name("model.eager.npz"), x=x, y=y)
        return judge_files(*(file.parent for file in files), *flags, **options)

    return run


GOOD, BAD = np.maximum(X, 0), np.abs(X)


@pytest.mark.parametrize(
    ("was", "now", "words"),
    [
        (GOOD, BAD, "y is off by 80%"),
        (None, BAD, "y is off by 80%"),
        (GOOD, GOOD[:1], "y has the shape [2, 3] in place of [1, 3]"),
        (GOOD, GOOD * (1 + 1e-5), None),
        (BAD, BAD, None),
        (GOOD * 1.01, BAD, "y is off by 80%"),
        (BAD, None, None),
    ],
)
def test_head_must_reproduce_its_example_if_base_did(recorded, was, now, words):
    judged = recorded(RELU, RELU, was, now, "--fail-on=unfaithful", status=1 if words else 0)
    assert [words in note for note in notes_of(judged)] == ([True] if words else [])
    assert judged.report["models"][0]["notes"] == []


def test_an_example_cannot_name_another_file(archdiff, tmp_path):
    (tmp_path / "private.txt").write_bytes(bytes(24))
    tensor = onnx.TensorProto(name="x", data_type=1, dims=[2, 3], data_location=1)
    tensor.external_data.add(key="location", value="private.txt")
    (tmp_path / "real.npz").write_bytes(tensor.SerializeToString())
    done = archdiff("diff", *save(tmp_path, RELU, ABS), "--example", "real.npz", status=2)
    assert "not a whole tensor" in done.stderr


def test_a_size_that_tracing_fixed_is_unfaithful(recorded):
    (note,) = notes_of(recorded(RELU, unary("y = Relu(x)", "float[1, 3]"), GOOD, GOOD))
    assert "it fails" in note


def test_a_quantized_export_is_allowed_its_rounding(recorded):
    x = weights(50, 32, seed=3)
    y = np.tanh(x @ W)
    assert not notes_of(recorded(plain(), dynamic(), y, y, x=x))
    assert notes_of(recorded(plain(), dynamic(), y, -y, x=x))


def test_an_export_without_weights_cannot_be_held_to_it(recorded):
    judged = recorded(plain(), declared(plain()), None, np.zeros((2, 16)), x=np.ones((2, 32)))
    assert not notes_of(judged)
    assert any("not held to the example eager" in text for text in judged.sub_model["warnings"])


def test_a_new_model_is_held_to_its_example(archdiff, tmp_path):
    save(tmp_path, RELU, RELU, "old.onnx")
    save(tmp_path, ABS, unary("a = Neg(x) y = Sin(a)", "float[n, m]"), "new.v2.onnx")[0].unlink()
    np.savez(tmp_path / "head/new.v2.eager.npz", x=X, y=X)
    said = archdiff("diff", "base", "head", "--fail-on=unfaithful", status=1).stdout
    assert "on the example eager" in said


def test_other_arrays_beside_a_model_are_files_like_any(archdiff, tmp_path):
    for mean, file in enumerate(save(tmp_path, RELU, RELU)):
        np.savez(file.with_name("model.stats.npz"), mean=mean)
    (net,) = json.loads(archdiff("diff", "base", "head", "--format=json").stdout)["models"]
    assert [note["id"] for note in net["notes"]] == ["files"]
    assert net["sub_models"][0]["warnings"] == []
    (tmp_path / "head/model.stats.npz").write_bytes(b"PK")
    assert "model.stats.npz: is damaged" in archdiff("diff", "base", "head").stdout
