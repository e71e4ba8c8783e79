"""The command line, the configuration, and how `diff` finds its models."""

import json
import os
import subprocess

import pytest
from conftest import BINARY
from repos import CHANGED, RELU, TANH, chain, models_of, outcomes, write

TEN = chain(*["Relu"] * 10)
TWELVE = chain(*["Relu"] * 10, "Abs", "Neg")


@pytest.fixture
def diff(archdiff, tmp_path):
    """Compares the folders base and head, in which the model `net` grows from 10 nodes to 12."""
    write(tmp_path, {"base/net.onnxtxt": TEN, "head/net.onnxtxt": TWELVE})

    def run(*arguments, config=None, **options):
        if config is not None:
            write(tmp_path, {".archdiff.yml": config})
        return archdiff("diff", "base", "head", "--format=json", *arguments, **options)

    return run


def node_verdict(done):
    return models_of(json.loads(done.stdout))["net"]["metrics"]["num_nodes"]["verdict"]


def test_help_and_version(archdiff):
    assert archdiff("--version").stdout.startswith("archdiff 0.")
    assert "inspect" in archdiff("--help").stdout
    assert "--cache-dir" in archdiff("run", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--help"),
        ("dif a b", "Did you mean 'diff'?"),
        ("diff a", "HEAD"),
        ("diff a b c", "c"),
        ("diff a b --fial-on major", "Did you mean '--fail-on'?"),
        ("diff a b --fail-on majr", "Did you mean 'major'?"),
        ("diff a b --fail-on never,major", "'never'"),
        ("diff a b --ignore port_names", "Did you mean 'port-names'?"),
        ("diff a b --format pdf", "text, markdown, json, html"),
        ("diff a b --dim batch", "batch=8"),
        ("diff a b --sizes height=32", "height=32:1280:32"),
        ("diff a b --sizes n=8:4", "The sizes start at 8"),
        ("diff a b --sizes n=::32 --dim n=40", "such as 64"),
        ("diff a b --threads 0", "from 1"),
        ("diff a b --config absent.yml", "absent.yml"),
        ("diff absent .", "absent: cannot be read"),
        ("diff home scratch", "hold no model"),
        ("run --dry-run --shard 3/2", "from 1 to 2"),
        ("run --dry-run --timeout soon", "90s"),
    ],
)
def test_bad_usage_is_one_line(archdiff, arguments, message):
    done = archdiff(*arguments.split(), status=2)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert not done.stdout


def test_flags_may_stand_anywhere_and_be_empty_or_repeated(archdiff, diff):
    flags = ["--ignore", "weights", "--ignore", "port-names", "--config", "", "--format", "json"]
    report = json.loads(archdiff("diff", *flags, "--dim", "n=2", "base", "head").stdout)
    assert report["ignored"] == ["weights", "port-names"]


def test_folders_name_models_and_sub_models(archdiff, tmp_path):
    names = ["bert", "asr/decoder", "asr/encoder/model", "asr/x/y", "llm/model", "v1.5/a.b"]
    write(tmp_path, {f"zoo/{name}.onnxtxt": RELU for name in [*names, "asr/encoder"]})
    write(tmp_path, {"zoo/notes.txt": ""})
    (tmp_path / "zoo/asr/loop").symlink_to("..")
    (tmp_path / "zoo/alias").symlink_to("llm")
    report = json.loads(archdiff("diff", "zoo", "zoo/", "--format=json").stdout)
    assert {m["name"]: [s["name"] for s in m["sub_models"]] for m in report["models"]} == {
        "alias": ["model"],
        "asr": ["asr/encoder.onnxtxt", "decoder", "encoder", "x/y"],
        "bert": ["model"],
        "llm": ["model"],
        "v1.5": ["a.b"],
    }


def test_two_files_are_one_model_whatever_their_names(archdiff, tmp_path):
    write(tmp_path, {"old.onnxtxt": RELU, "new.onnxtxt": TANH})
    done = archdiff("diff", "old.onnxtxt", "new.onnxtxt", "--format=json")
    assert outcomes(json.loads(done.stdout)) == {"new": CHANGED}
    assert "two files or two folders" in archdiff("diff", "old.onnxtxt", ".", status=2).stderr


@pytest.mark.parametrize("side", ["base", "head"])
def test_an_unreadable_model_outranks_a_gate_and_spares_the_others(diff, tmp_path, side):
    write(tmp_path, {"base/bad.onnxtxt": RELU, "head/bad.onnxtxt": RELU})
    write(tmp_path, {f"{side}/bad.onnxtxt": ""})
    done = diff(status=2)
    (line,) = done.stderr.splitlines()
    assert f"{side}/bad.onnxtxt" in line
    assert outcomes(json.loads(done.stdout))["net"] == CHANGED
    diff("--fail-on=minor", status=2)


@pytest.mark.parametrize(
    ("gates", "status"),
    [("minor", 1), ("moderate", 1), ("major,broken", 0), ("major,regression", 1), ("never", 0)],
)
def test_gates(diff, gates, status):
    diff("--fail-on", gates, status=status)


def test_a_flag_wins_over_the_configuration(diff):
    diff(status=0)
    diff(config="fail_on: moderate", status=1)
    diff("--fail-on=never", status=0)


def test_output_goes_to_a_file_or_fails_loudly(diff, environment, tmp_path):
    assert diff("--output=report.json").stdout == ""
    assert (tmp_path / "report.json").read_text() == diff().stdout
    assert "absent/report.json" in diff("--output=absent/report.json", status=2).stderr
    with open("/dev/full", "w") as full:
        command = [BINARY, "diff", "base", "head"]
        assert subprocess.call(command, cwd=tmp_path, env=environment, stdout=full) == 2


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["inspect", "base/net.onnxtxt"], 0), (["diff", "base", "head", "--fail-on=minor"], 1)],
)
def test_a_reader_that_leaves_early_is_no_error(diff, environment, tmp_path, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        done = subprocess.run(
            [BINARY, *arguments], cwd=tmp_path, env=environment, stdout=pipe, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"error" in done.stderr) == (status, False)


@pytest.mark.parametrize(
    ("threshold", "verdict"),
    [
        ("{warn: 15%, block: 25 %}", "warning"),
        ("{warn: 20%, block: 20%}", "ok"),
        ("{block: off}", "warning"),
        ("{warn: 0, block: 1}", "regression"),
        ("{warn: 1, block: 2}", "warning"),
        ("{warn: 0.5K, block: 1M}", "ok"),
        ("off", "ok"),
    ],
)
def test_thresholds(diff, threshold, verdict):
    assert node_verdict(diff(config=f"thresholds:\n  num_nodes: {threshold}")) == verdict


def test_a_models_own_settings_lie_over_the_shared_ones(diff):
    config = """
models:
  - {name: other, thresholds: &loose {num_nodes: {block: 50%}}}
  - {name: net, thresholds: {<<: *loose}}
thresholds: {num_nodes: {warn: 30%, block: 1}}
"""
    assert node_verdict(diff(config=config)) == "ok"
    assert node_verdict(diff(config=config.replace("name: net", "name: not"))) == "regression"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(diff, encoding):
    text = "---\nignore: weights\nthresholds:\n  num_nodes:\n    block: 50\u00a0%\nlink:\n"
    plain = "ignore: [weights]\nthresholds: {num_nodes: {block: 50%}}"
    windows = text.replace("\n", "\r\n").encode(encoding)
    assert diff(config=windows).stdout == diff(config=plain).stdout
    classic = f"# a comment\n{text}".replace("\n", "\r").encode(encoding)
    assert diff(config=classic).stdout == diff(config=plain).stdout


def doubling(levels):
    return "\n".join(["a0: &a0 [x]"] + [f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in levels])


BAD = [
    ("jobs: 2\nexprot: x", 2, "Did you mean 'export'?"),
    ("fail-on: major", 1, "Did you mean 'fail_on'?"),
    ("models:\n  - name: a\n    path: x", 3, "Did you mean 'paths'?"),
    ("thresholds:\n  nodes: {warn: 1}", 2, "Did you mean 'num_nodes'?"),
    ("thresholds:\n  macs:\n    warn: 0.05", 3, "such as 5%"),
    ("thresholds:\n  macs: {warn: -5%}", 2, "such as 5%"),
    ("thresholds:\n  latency: {warn: 5}", 2, "2 ms"),
    ("thresholds:\n  num_nodes: {warn: 5 MB}", 2, "1.5M"),
    ("thresholds:\n  macs: {warn: 9%, block: 2%}", 2, "Swap"),
    ("thresholds:\n  macs: 5%", 2, "{warn: 5%, block: 10%}"),
    ("\ncomment: on_change", 2, "Did you mean 'on-change'?"),
    ("fail_on:\n  - major\n  - regresion", 3, "Did you mean 'regression'?"),
    ("measure: {sampels: 2}", 1, "Did you mean 'samples'?"),
    ("measure: {atol: nan}", 1, "tolerance"),
    ("dims: {batch: -1}", 1, "whole number"),
    ("export: [a, b]", 1, "single value"),
    ("jobs: 1\njobs: 2", 2, "duplicate key 'jobs'"),
    ("models:\n  - {name: a}\n  - {name: a}", 3, "unique"),
    ("models:\n  - export: x", 2, "no 'name'"),
    ("export: x\nmodels:\n  - {name: a, export: y}", 3, "top-level"),
    ("link: /etc", 1, "relative path"),
    ("paths: ['!docs/**']", 1, "pattern"),
    ("paths: src\\models", 1, "pattern"),
    ("\nfiles: *.onnx", 2, "quote"),
    ("jobs: 1\n---\njobs: 2", 3, "second YAML document"),
    ("just words", 1, "map"),
    ("paths: &a [*a]", 1, "alias"),
    ("paths: " + "[" * 100_000, 1, "32 levels"),
    (doubling(range(60)), 16, "aliases"),
]


@pytest.mark.parametrize(("text", "line", "message"), BAD, ids=[case[0][:40] for case in BAD])
def test_a_bad_configuration_is_refused_with_its_line(diff, text, line, message):
    (said,) = diff(config=text, status=2).stderr.splitlines()
    assert f".archdiff.yml:{line}: " in said
    assert message in said


@pytest.mark.parametrize(
    ("text", "message"), [("#" * 2**20 + "\n", "limit"), (",", "YAML")], ids=["huge", "endless"]
)
def test_a_huge_or_endless_configuration_is_refused(diff, text, message):
    assert message in diff(config=text, status=2).stderr


@pytest.mark.parametrize(("limit", "status"), [("1 KB", 0), ("1KiB", 0), ("1023", 1)])
def test_a_size_threshold_has_the_units_of_the_report(diff, tmp_path, limit, status):
    write(tmp_path, {"head/net.onnxtxt": TEN + " " * 1024})
    config = f"thresholds: {{file_size_bytes: {{block: {limit}}}}}"
    diff("--fail-on=regression", config=config, status=status)
