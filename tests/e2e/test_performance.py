"""The figures from the graph: their values, verdicts and causes, and how the comment puts them."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from perf_models import layers, save, weights
from stacks import save_sides, stack


@pytest.fixture
def compare(archdiff, tmp_path):
    """Gives the metrics of the one model and the performance comment."""

    def run(base, head, *arguments, config="", status=0):
        paths = save(tmp_path, base, head)
        (tmp_path / "config.yml").write_text(config or "{}")
        command = ["diff", *paths, "--config", "config.yml", "--fail-on", "regression", *arguments]
        report = json.loads(archdiff(*command, "--format", "json", status=status).stdout)
        comments = archdiff(*command, "--format", "markdown", status=status).stdout
        return report["models"][0]["metrics"], comments[comments.index("Performance Comparison") :]

    return run


def language_model(output_table, **tables):
    text = f"""(int64[batch, seq] ids) => (float[batch, seq, 64] logits) {{
        hidden = Gather(embed, ids) turned = Transpose({output_table})
        logits = MatMul(hidden, turned) }}"""
    return text, tables


TABLE = weights(64, 16)
TIED = language_model("embed", embed=TABLE)
COPIED = language_model("head", embed=TABLE, head=TABLE)


def test_equal_models_show_only_size_and_nodes(compare):
    metrics, comment = compare(TIED, TIED)
    assert {
        name: metric["head"] for name, metric in metrics.items() if name != "file_size_bytes"
    } == {
        "model_size_bytes": 4096,
        "num_nodes": 3,
        "parameters": 1024,
        "macs": 1024,
        "peak_activation_bytes": 64 + 256,
    }
    assert "| model_size_bytes | 4 KB | 4 KB | 0 | ⚪ |" in comment
    assert "macs" not in comment
    assert comment.rstrip().endswith("No performance regressions.")


def test_a_weight_that_became_a_copy_is_named(compare):
    metrics, comment = compare(TIED, COPIED, status=1)
    assert metrics["model_size_bytes"]["verdict"] == "regression"
    assert "grew by 4 KB: `head` is now a copy of `embed`" in comment


def test_a_weight_that_became_tied_is_named(compare):
    assert "fell by 4 KB: `head` is no longer a copy of `embed`" in compare(COPIED, TIED)[1]
    untied = language_model("head", embed=TABLE, head=TABLE + 1)
    assert "`head` is now tied to `embed`" in compare(untied, TIED)[1]


def test_renamed_tensors_are_not_blamed(compare):
    metrics, _ = compare(layers([0, 1, 2], "old"), layers([0, 7, 1, 2], "new"), status=1)
    causes = metrics["model_size_bytes"]["causes"]
    assert [(cause["name"], cause["base"], cause["head"]) for cause in causes] == [
        ("new.1.weight", 0, 1024)
    ]
    assert [(cause["op"], cause["name"]) for cause in metrics["macs"]["causes"]] == [
        ("MatMul", "new.1")
    ]


def test_many_small_causes_are_grouped(compare):
    assert "`layers.*.weight`" in compare(layers(range(9)), layers(range(9), width=32), status=1)[1]
    assert (
        "`float32 → float16`" in compare(layers(range(9)), layers(range(9), element="float16"))[1]
    )


def test_growth_in_constant_nodes_alone_does_not_gate(compare):
    signature = "(float[2] x) => (float[2] y)"
    base = f"{signature} <float k = {{2}}> {{ y = Mul(x, k) }}"
    head = f"{signature} {{ k = Constant<value_float = 2.0>() y = Mul(x, k) }}"
    metrics, comment = compare(base, head)
    assert metrics["num_nodes"]["verdict"] == "warning"
    assert "only in `Constant` nodes" in comment


def test_any_metric_can_gate_and_the_sizes_assumed_are_stated(compare):
    sides = layers([0]), layers([0, 1])
    config = (
        "thresholds: {model_size_bytes: {block: 1 MB}, num_nodes: {block: 9}, macs: {block: 1000}}"
    )
    assert compare(*sides, config=config)[0]["macs"]["verdict"] == "ok"
    metrics, comment = compare(*sides, "--dim", "batch=4", config=config, status=1)
    assert (metrics["macs"]["base"], metrics["macs"]["head"]) == (1024, 2048)
    assert "assume `batch=4`" in comment


def test_a_batch_that_became_dynamic_moves_no_figure(compare):
    metrics, _ = compare(layers([0], batch=8), layers([0]))
    assert metrics["macs"]["base"] == metrics["macs"]["head"] == 8 * 256


def test_a_partial_figure_says_so_and_never_gates(compare):
    def model(width):
        return (
            f"(float[{width}, {width}] x) => (y) {{ square = MatMul(x, x) y = custom.Op(square) }}"
        )

    metrics, comment = compare(model(2), model(4), config="thresholds: {macs: {block: 1%}}")
    assert (metrics["macs"]["partial"], metrics["macs"]["verdict"]) == (True, "warning")
    assert "| macs (partial) | 8 | 64 | +56 |" in comment
    assert "covers 1 of 2 nodes" in comment
    assert "`custom::Op`" in comment


def test_stack_traces_that_fill_the_file_are_named(archdiff, tmp_path):
    sides = save_sides(tmp_path, stack(names="none"), stack(names="metadata"))
    assert "Stack traces are now" in archdiff("diff", *sides).stdout
    sides = save_sides(tmp_path, stack(names="metadata", layers=(0,)), stack(names="metadata"))
    assert "Stack traces are now" not in archdiff("diff", *sides).stdout


def test_sub_models_are_summed_and_an_unreadable_one_is_no_growth(archdiff, tmp_path):
    for name in ("encoder", "decoder"):
        save(tmp_path, layers([0]), layers([0]), f"model/{name}.onnx")

    def size(status):
        done = archdiff("diff", "base", "head", "--format", "json", status=status)
        return json.loads(done.stdout)["models"][0]["metrics"]["model_size_bytes"]

    assert size(0) == {"base": 2048, "head": 2048, "verdict": "ok"}
    (tmp_path / "base/model/decoder.onnx").write_bytes(b"")
    assert size(2) == {
        "base": 1024,
        "head": 1024,
        "verdict": "ok",
        "partial": True,
        "left_out": ["decoder"],
    }
    (tmp_path / "base/model/decoder.onnx").unlink()
    assert [(cause["kind"], cause["name"]) for cause in size(0)["causes"]] == [
        ("sub_model", "decoder")
    ]


def test_a_long_list_only_counts_the_models_in_which_nothing_moved(archdiff, tmp_path):
    for number in range(6):
        save(tmp_path, layers([0]), layers([0] if number else [0, 1]), f"model{number}.onnx")
    comments = archdiff("diff", "base", "head", "--format", "markdown").stdout
    shown = comments[comments.index("Performance Comparison") :]
    assert [number for number in range(6) if f"model{number}" in shown] == [0]
    assert "Nothing moved noticeably in 5 models." in shown


def backend_cases():
    """ONNX's one-node test models, with what is too small to be a weight as constants."""
    for path in sorted(
        (Path(onnx.__file__).parent / "backend/test/data/node").glob("*/model.onnx")
    ):
        model = onnx.load(path)
        graph = model.graph
        if len(graph.node) > 1 or not graph.input:
            continue
        if not all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output]):
            continue
        tensors = {
            file.stem: onnx.load_tensor(file)
            for file in (path.parent / "test_data_set_0").iterdir()
        }
        if any(
            t.data_type > 16 or t.data_type == onnx.TensorProto.STRING for t in tensors.values()
        ):
            continue
        size = 0
        for index, port in reversed(list(enumerate(graph.input))):
            tensor = tensors[f"input_{index}"]
            array = numpy_helper.to_array(tensor)
            if index > 0 and array.size <= (64 if np.issubdtype(array.dtype, np.integer) else 6):
                tensor.name = port.name
                graph.initializer.append(tensor)
                del graph.input[index]
            else:
                size += array.nbytes
        for index, port in enumerate(graph.output):
            port.ClearField("type")
            size += numpy_helper.to_array(tensors[f"output_{index}"]).nbytes
        yield path.parent.name, model, size


def test_inferred_sizes_agree_with_the_outputs_of_onnxs_own_test_models(archdiff, tmp_path):
    expected = {}
    (tmp_path / "cases").mkdir()
    for name, model, size in backend_cases():
        onnx.save(model, tmp_path / "cases" / f"{name}.onnx")
        expected[name] = size
    report = json.loads(archdiff("diff", "cases", "cases", "--format", "json").stdout)
    peaks = {model["name"]: model["metrics"]["peak_activation_bytes"] for model in report["models"]}
    inferred = {name: peak["head"] for name, peak in peaks.items() if "partial" not in peak}
    assert inferred == {name: expected[name] for name in inferred}
    assert len(inferred) > 0.9 * len(expected) > 900
