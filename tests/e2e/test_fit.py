"""The note `misfit`: files that ship together, and no longer agree."""

import json

import pytest
from perf_models import save


def part(inputs, outputs):
    """Each output is computed from the first input."""
    first = inputs.split(" ")[1].rstrip(",")
    ports = [port.rsplit(" ", 1) for port in outputs.split("; ")]
    casts = (f'"{name}" = Cast<to = {10 if "16[" in kind else 1}>({first})' for kind, name in ports)
    signature = ", ".join(f'{kind} "{name}"' for kind, name in ports)
    return f"({inputs}) => ({signature}) {{ {' '.join(casts)} }}"


@pytest.fixture
def misfits(archdiff):
    def run():
        report = json.loads(archdiff("diff", "base", "head", "--format=json").stdout)
        notes = [note for model in report["models"] for note in model["notes"]]
        return [note["summary"].split(". ")[0] for note in notes if note["id"] == "misfit"]

    return run


def encoder(output="float[n,8] h"):
    return part(f"float{output[output.index('[') : output.index(']') + 1]} x", output)


def decoder(input="float[n,8] h"):
    return part(input, f"float{input[input.index('[') : input.index(']') + 1]} logits")


@pytest.mark.parametrize(
    ("output", "input", "said"),
    [
        (
            "float16[n,8] h",
            "float[n,8] h",
            "encoder gives h as float16[n, 8], but decoder takes float32[n, 8]",
        ),
        (
            "float[n,8] h",
            "float[n,9] h",
            "encoder gives h as float32[n, 8], but decoder takes float32[n, 9]",
        ),
        ("float[n,8] g", "float[n,8] h", "decoder still takes h, which encoder no longer gives"),
        ("float[n,8] h", "float[n,8] g", "encoder still gives h, but decoder now calls it g"),
        ("float16[m,9] g", "float16[k,9] g", None),
        ("float[m,8] h", "float[n,8] h", None),
    ],
)
def test_an_output_must_still_suit_the_input_of_its_name(misfits, tmp_path, output, input, said):
    save(tmp_path, encoder(), encoder(output), "asr/encoder.onnx")
    save(tmp_path, decoder(), decoder(input), "asr/decoder.onnx")
    assert misfits() == ([said] if said else [])


def test_what_did_not_fit_before_is_no_news(misfits, tmp_path):
    save(tmp_path, encoder("float[n,4] h"), encoder("float[n,5] h"), "asr/encoder.onnx")
    save(tmp_path, decoder(), decoder(), "asr/decoder.onnx")
    assert misfits() == []


def test_each_precision_may_have_its_own_pair(misfits, tmp_path):
    for name, make in (("encoder", encoder), ("decoder", decoder)):
        save(tmp_path, make(), make(), f"asr/{name}.onnx")
        save(tmp_path, make(), make("float16[n,8] h"), f"asr/{name}_fp16.onnx")
    assert misfits() == []


def language_model(layers=2, more="", logits="logits"):
    cache = ", ".join(f'float[n] "past.{n}.key"' for n in range(layers))
    return part(f"float[n] ids, {cache}{more}", f"float[n] {logits}")


def configuration(layers=2, filename="model.onnx"):
    ports = {"inputs": {"input_ids": "ids", "past_key_names": "past.%d.key", "old": "gone"}}
    ports["outputs"] = {"logits": "logits"}
    return json.dumps(
        {
            "model": {
                "type": "x",
                "decoder": {"filename": filename, "num_hidden_layers": layers, **ports},
            }
        }
    )


@pytest.mark.parametrize(
    ("head", "text", "said"),
    [
        (language_model(), "\ufeff" + configuration(), None),
        (language_model(3), configuration(3), None),
        (language_model(3), configuration(), "does not list the input past.2.key"),
        (language_model(1), configuration(), "counts more layers than model.onnx has"),
        (language_model(more=", float[n] bias"), configuration(), "does not list the input bias"),
        (language_model(logits="y"), configuration(), "names the output logits, which model.onnx"),
        (language_model(), configuration(filename="q4.onnx"), "names q4.onnx, which head lacks"),
        (language_model(), configuration()[:-1], "cannot be read as JSON"),
    ],
)
def test_genai_config_must_name_what_head_has(misfits, tmp_path, head, text, said):
    save(tmp_path, language_model(), head, "lm/model.onnx")
    (tmp_path / "base/lm/genai_config.json").write_text(configuration())
    (tmp_path / "head/lm/genai_config.json").write_text(text)
    assert [said in note for note in misfits()] == ([True] if said else [])


def test_so_must_one_that_is_committed(repo):
    text = '<ir_version: 10, opset_import: ["": 21]> g '
    files = {"m/lm/genai_config.json": configuration(filename="model.onnxtxt")}
    repo.change(
        "files: m/**/*.onnxtxt",
        files | {"m/lm/model.onnxtxt": text + language_model()},
        {"m/lm/model.onnxtxt": text + language_model(3)},
    )
    assert "past.2.key" in repo.run("--fail-on=misfit", status=1).stdout
