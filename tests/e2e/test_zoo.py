"""Repositories with many models: data beside them, links, Git LFS, and one export for all."""

import numpy as np
import pytest
from fake_forge import LfsServer
from onnx import external_data_helper, numpy_helper
from repos import CHANGED, COPY, RELU, SAME, SKIPPED, TANH, models_of, outcomes, write
from stacks import text_model

RETRAINED = ("compared", "minor")


def split_model(location):
    model = text_model("g (float[1,8] x) => (float[1,8] y) { y = MatMul(x, w) }")
    weight = model.graph.initializer.add()
    weight.CopyFrom(numpy_helper.from_array(np.zeros((8, 8), np.float32), "w"))
    external_data_helper.set_external_data(weight, location)
    weight.ClearField("raw_data")
    return model.SerializeToString()


def data(seed):
    return np.random.default_rng(seed).random((8, 8), np.float32).tobytes()


def link(repo, path, target):
    (repo.path / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.path / path).unlink(missing_ok=True)
    (repo.path / path).symlink_to(target)


def entries(**files):
    models = ", ".join(f"{{name: {name}, files: '{path}'}}" for name, path in files.items())
    return f"paths: [src]\nmodels: [{models}]"


@pytest.mark.parametrize("location", ["a.onnx.data", "weights/0.bin", "données"])
def test_new_data_alone_makes_its_model_due_and_no_other(repo, location):
    files = {
        "m/a.onnx": split_model(location),
        "m/b.onnx": split_model("other"),
        "m/other": data(2),
    }
    repo.change(
        entries(a="m/a.onnx", b="m/b.onnx"),
        files | {f"m/{location}": data(0)},
        {f"m/{location}": data(1), "m/README.md": "Retrained."},
    )
    assert outcomes(repo.report()) == {"a": RETRAINED, "b": SKIPPED}


@pytest.mark.parametrize(
    ("links", "pattern"),
    [
        ({"m/a.onnxtxt": "../store/v1/a.onnxtxt"}, "m/a.onnxtxt"),
        ({"m/a.onnxtxt": "../latest/a.onnxtxt", "latest": "store/v1/"}, "m/*.onnxtxt"),
        ({"m": "store/v1", "store/loop": "."}, "m/a.onnxtxt"),
        ({"m": "l0", "l9": "store/v1"} | {f"l{n}": f"l{n + 1}" for n in range(9)}, "m/a.onnxtxt"),
    ],
)
def test_a_change_behind_a_link_makes_its_model_due(repo, links, pattern):
    for path, target in links.items():
        link(repo, path, target)
    files = {"store/v1/a.onnxtxt": RELU, "b.onnxtxt": RELU}
    repo.change(entries(a=pattern, b="b.onnxtxt"), files, {"store/v1/a.onnxtxt": TANH})
    assert outcomes(repo.report()) == {"a": CHANGED, "b": SKIPPED}


def test_a_link_to_a_folder_that_leads_elsewhere_makes_its_model_due(repo):
    link(repo, "m", "v1")
    repo.change(entries(a="m/a.onnxtxt"), {"v1/a.onnxtxt": RELU, "v2/a.onnxtxt": TANH}, {})
    link(repo, "m", "v2")
    repo.commit()
    assert outcomes(repo.report()) == {"a": CHANGED}


def test_a_model_and_its_data_may_both_be_links(repo):
    link(repo, "m/a.onnx", "../blobs/1")
    link(repo, "m/a.data", "../blobs/2")
    files = {"blobs/1": split_model("a.data"), "blobs/2": data(0)}
    repo.change(entries(a="m/a.onnx"), files, {"blobs/2": data(1)})
    assert outcomes(repo.report()) == {"a": RETRAINED}


@pytest.mark.parametrize(
    "config",
    [
        "export: cp -p models/* out\nfiles: out/*.onnxtxt",
        "export: test -e out/net.onnxtxt || cp models/* out\nfiles: out/*.onnxtxt",
        'export: cp models/* out && ln -s "$PWD"/out/* "$ARCHDIFF_OUT"',
        "setup: cp models/* out\nfiles: out/*.onnxtxt",
    ],
)
def test_an_export_into_a_linked_folder_is_not_compared_with_itself(repo, config):
    repo.change(f"link: out\n{config}")
    (repo.path / "out").mkdir()
    comment = repo.run(status=2).stdout
    assert "was written through 'link'" in comment and "✅" not in comment


@pytest.mark.parametrize("location", ["a.onnx.data", "shared/weights.bin"])
def test_nor_are_weights_that_it_writes_through_a_link(repo, location):
    config = f"link: m/{location}\nexport: cp trained.bin m/{location}\nfiles: m/a.onnx"
    files = {"m/a.onnx": split_model(location), "trained.bin": data(0)}
    repo.change(config, files, {"trained.bin": data(1)})
    repo.write({f"m/{location}": data(0)})
    comment = repo.run(status=2).stdout
    assert f"m/{location} was written through 'link'" in comment and "✅" not in comment


def test_a_linked_model_that_nothing_writes_gets_a_warning(repo):
    repo.change("link: out\nfiles: [out/*.onnxtxt, models/*]")
    repo.write({"out/fixed.onnxtxt": RELU})
    report = repo.report()
    assert outcomes(report) == {"models": CHANGED, "out": SAME}
    assert "no change can show in out/fixed.onnxtxt" in report["warnings"][0]


def test_a_committed_link_to_a_linked_model_gets_none(repo):
    link(repo, "models/net.onnxtxt", "../out/v1.onnxtxt")
    repo.change("link: out\nfiles: models", {"README.md": ""}, {})
    repo.write({"out/v1.onnxtxt": RELU})
    report = repo.report()
    assert (outcomes(report), report["warnings"]) == ({"net": SAME}, [])


@pytest.mark.parametrize(
    ("config", "warnings"), [("files: models/*", 0), ("files: models/*\nsetup: 'true'", 2)]
)
def test_committed_models_need_nothing_outside_their_folder(repo, tmp_path, config, warnings):
    lost = repo.beside("lost").create()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{lost.commit({'a': ''})},vendor")
    (repo.path / "vendor").mkdir()
    repo.write({".gitmodules": f'[submodule "vendor"]\npath = vendor\nurl = {tmp_path}/gone'})
    repo.change(config)
    report = repo.report()
    assert (outcomes(report), len(report["warnings"])) == ({"net": CHANGED}, warnings)


def test_an_uncommitted_link_may_lead_out_of_that_folder(repo):
    repo.change("files: models/*", {"models/net.onnxtxt": RELU, "store/v2.onnxtxt": TANH}, {})
    link(repo, "models/net.onnxtxt", "../store/v2.onnxtxt")
    assert outcomes(repo.report()) == {"net": CHANGED}


ZOO = {f"models/{name}.onnxtxt": RELU for name in ("a", "b-v1.5", "c")}
LOG = "Traceback:\nValueError: ghs_secret0123456789"
FAILED = {"models/b-v1.5.onnxtxt": None, "models/b-v1.5.failed": LOG, "models/a.onnxtxt": TANH}


@pytest.mark.parametrize("ending", ["", "; ! ls models/*.failed"])
def test_one_model_of_an_export_can_fail_alone(repo, ending):
    repo.change(f"export: '{COPY}{ending}'", ZOO, FAILED)
    report = repo.report(status=2, env={"GITHUB_TOKEN": "ghs_secret0123456789"})
    assert outcomes(report) == {"a": CHANGED, "b-v1.5": ("failed", "none"), "c": SAME}
    (failure,) = models_of(report)["b-v1.5"]["failures"]
    assert (failure["side"], failure["message"]) == ("head", "the export of b-v1.5 failed")
    assert failure["log"].startswith("Traceback:\nValueError: ") and "secret" not in failure["log"]


def test_what_a_crashed_export_did_not_reach_is_not_called_removed(repo):
    repo.change(f"export: '{COPY}; ! ls models/*.failed'", ZOO, FAILED | {"models/c.onnxtxt": None})
    assert outcomes(repo.report(status=2))["c"] == ("failed", "none")


def test_a_failure_at_base_passes_and_is_not_cached(repo, tmp_path):
    repo.change(
        f"export: {COPY}",
        {"models/net/decoder.failed": LOG},
        {"models/net/decoder.failed": None, "models/net/decoder.onnxtxt": RELU},
    )
    for _ in range(2):
        done = repo.run("--cache-dir", tmp_path / "cache")
        assert "Base failed: the export of net/decoder failed" in done.stdout


def test_a_failed_model_belongs_to_one_shard(repo):
    repo.change(
        f"export: {COPY}",
        ZOO | {"models/0.onnxtxt": RELU},
        {"models/0.onnxtxt": None, "models/0.failed": LOG},
    )
    shards = [set(outcomes(repo.report(f"--shard={i}/2", status=None))) for i in (1, 2)]
    assert shards == [{"0", "b-v1.5"}, {"a", "c"}]


def test_a_log_is_not_read_through_a_link(archdiff, tmp_path):
    write(tmp_path, {"base/a.onnxtxt": RELU, "head/b.onnxtxt": RELU, "private": "hidden words"})
    (tmp_path / "head/a.failed").symlink_to(tmp_path / "private")
    shown = archdiff("diff", "base", "head", status=2).stdout
    assert "the export of a failed" in shown and "hidden" not in shown


@pytest.fixture
def downloads(repo):
    """Runs in a clone of a repository with Git LFS. Gives the outcomes, and what it fetched."""
    files = {
        "m/a.onnx": split_model("w/a.bin"),
        "m/w/a.bin": data(0),
        "m/w/unused.bin": data(2),
        "other/b.onnx": split_model("none"),
        "checkpoint.bin": data(3),
    }
    link(repo, "m/linked.onnx", "a.onnx")

    def run(config):
        repo.git("lfs", "install", "--local", "--skip-repo")
        repo.git("lfs", "track", "*.onnx", "*.bin")
        repo.change(config, files, {"m/w/a.bin": data(1)})
        ids = dict(
            line.split(" ", 2)[::2] for line in repo.git("lfs", "ls-files", "-l").splitlines()
        )
        clone = repo.shallow_clone("topic")
        with LfsServer(repo.path) as server:
            clone.git("config", "lfs.url", server.origin)
            report = clone.report("--base=main", "--head=HEAD")
        fetched = [request.path[1:] for request in server.sent("GET")]
        assert len(fetched) == len(set(fetched))
        return outcomes(report), {name for oid, name in ids.items() if oid in fetched}

    return run


@pytest.mark.parametrize("config", ["files: m/linked.onnx", entries(linked="m/a.onnx", b="other")])
def test_committed_models_fetch_only_themselves_and_their_data(downloads, config):
    found, fetched = downloads(config)
    assert (found["linked"], fetched) == (RETRAINED, {"m/a.onnx", "m/w/a.bin"})


@pytest.mark.parametrize(
    ("key", "unfetched"),
    [("", set()), ("lfs: [m/a.onnx, m/w]", {"other/b.onnx", "checkpoint.bin"})],
)
def test_commands_get_everything_or_what_they_name(downloads, key, unfetched):
    found, fetched = downloads(f'export: cp -R m/a.onnx m/w "$ARCHDIFF_OUT"\n{key}')
    everything = {"m/a.onnx", "m/w/a.bin", "m/w/unused.bin", "other/b.onnx", "checkpoint.bin"}
    assert (found, fetched) == ({"a": RETRAINED}, everything - unfetched)


def test_an_uncommitted_model_in_git_lfs_is_not_replaced_by_the_committed_one(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "*.onnxtxt")
    repo.change("files: models", head={})
    repo.write({"models/net.onnxtxt": TANH})
    assert outcomes(repo.report()) == {"net": CHANGED}


def test_a_model_in_git_lfs_is_fetched_in_a_submodule(repo):
    inner = repo.beside("inner").create()
    inner.git("lfs", "install", "--local", "--skip-repo")
    inner.git("lfs", "track", "*.onnxtxt")
    before = inner.commit({"net.onnxtxt": RELU})
    inner.commit({"net.onnxtxt": TANH})
    repo.git("submodule", "add", inner.path.as_uri(), "models")
    repo.git("-C", "models", "checkout", before)
    repo.change("files: models/*.onnxtxt", {"README.md": ""}, {})
    repo.git("-C", "models", "checkout", "main")
    repo.commit()
    assert outcomes(repo.report()) == {"net": CHANGED}
