"""Folders of models: which file is which."""

import json

import pytest
from diffs import write_model

ENCODER = "g (float audio) => (float state) { a = Exp(audio) b = Tanh(a) state = Neg(b) }"
DECODER = "g (int64 ids) => (int64 next) { next = Abs(ids) }"
OTHER = "g (bool flag) => (bool inverse) { inverse = Not(flag) }"


@pytest.fixture
def folders(archdiff, tmp_path):
    def run(base, head, *flags, status=0):
        for side, files in (("base", base), ("head", head)):
            for name, model in files.items():
                (tmp_path / side).mkdir(exist_ok=True)
                write_model(tmp_path / side / f"{name}.onnx", model)
        return archdiff("diff", "base", "head", "--format", "json", *flags, status=status).stdout

    return run


def outline(report):
    return [
        (model["name"], model["status"], sub["name"], sub["status"], sub["severity"])
        for model in json.loads(report)["models"]
        for sub in model["sub_models"]
    ]


def test_added_removed_and_renamed_sub_models(folders):
    base = {"m/encoder": ENCODER, "m/decoder": DECODER}
    head = {"m/audio_encoder": ENCODER.replace("Tanh", "Erf"), "m/gate": OTHER}
    report = folders(base, head)
    assert outline(report) == [
        ("m", "compared", "audio_encoder", "renamed", "major"),
        ("m", "compared", "decoder", "removed", "major"),
        ("m", "compared", "gate", "added", "moderate"),
    ]
    renamed = json.loads(report)["models"][0]["sub_models"][0]
    assert (renamed["renamed_from"], len(renamed["changes"])) == ("encoder", 1)


def test_added_removed_and_renamed_models(folders):
    assert outline(folders({"a": ENCODER, "b": DECODER}, {"c": ENCODER, "d": OTHER})) == [
        ("b", "removed", "model", "removed", "major"),
        ("c", "renamed", "model", "compared", "none"),
        ("d", "added", "model", "added", "moderate"),
    ]


def test_a_bad_file_does_not_stop_the_others(folders):
    head = {"a": b"", "b": ENCODER.replace("Tanh", "Erf")}
    assert outline(folders({"a": ENCODER, "b": ENCODER}, head, status=2)) == [
        ("a", "failed", "model", "failed", "none"),
        ("b", "compared", "model", "compared", "moderate"),
    ]


def test_the_report_is_the_same_at_any_thread_count(folders):
    weights = ", ".join(f"float[8] w{n} = {{{', '.join([str(n)] * 7)}, 0.5}}" for n in range(20))
    inputs = ", ".join(f"w{n}" for n in range(20))
    text = f"g (float[8] x) => (float[8] y) <{weights}> {{ y = Sum(x, {inputs}) }}"
    base = {f"m{n}": text for n in range(6)}
    head = {name: text.replace("0.5", "0.25") for name in base}
    reports = {folders(base, head, "--threads", count) for count in (1, 2, 3, 8)}
    assert len(reports) == 1
    assert outline(reports.pop())[0][-1] == "minor"
