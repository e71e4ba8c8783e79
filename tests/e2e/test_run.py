"""`archdiff run`: commands, their environment, their failures, and what is left behind."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from repos import CHANGED, COPY, RELU, SAME, SKIPPED, TANH, chain, models_of, outcomes

TOKEN = "ghs_secret0123456789"


def two_models(**extra):
    entries = [
        {"name": name, "export": f'cp {name}/m.onnxtxt "$ARCHDIFF_OUT"', "paths": f"{name}/**"}
        for name in "ab"
    ]
    return {"models": entries} | extra


TWO = {"a/m.onnxtxt": RELU, "b/m.onnxtxt": RELU}


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def has_ended(pid_file):
    try:
        return ") Z " in Path(f"/proc/{pid_file.read_text().strip()}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_prints_both_comments_and_saves_every_format(repo, tmp_path):
    base, head = repo.change(f"export: {COPY}")
    done = repo.run("--report-dir", tmp_path / "new/report")
    saved = {path.name: path.read_text() for path in (tmp_path / "new/report").iterdir()}
    assert set(saved) == {"report.json", "report.html", "architecture.md", "performance.md"}
    assert done.stdout == saved["architecture.md"] + "\n" + saved["performance.md"]
    report = json.loads(saved["report.json"])
    assert (report["base"]["sha"], report["head"]["sha"]) == (base, head)
    assert outcomes(report) == {"net": CHANGED}
    assert "head: exporting" in done.stderr


def test_the_demo_writes_the_comment_that_the_readme_shows(environment):
    done = subprocess.run(
        [ROOT / "scripts/demo", "--format=markdown"],
        env=environment | {"ARCHDIFF": str(BINARY), "GITHUB_SHA": "1" * 40},
        capture_output=True,
        check=True,
    )
    comment = done.stdout.decode().partition("<details><summary>Pictures")[0]
    assert "changed in `model.py:22`" in comment
    readme = (ROOT / "README.md").read_text().replace("\n> ", "\n").replace("\n>\n", "\n\n")
    assert comment.partition("\n\n")[2].partition("| Model |")[0].strip() in readme


def test_export_flag_needs_no_configuration_and_replaces_one(repo):
    repo.change("export: exit 1")
    assert outcomes(repo.report("--export", COPY)) == {"net": CHANGED}
    repo.commit({".archdiff.yml": None})
    assert outcomes(repo.report("--export", COPY)) == {"net": CHANGED}
    assert "archdiff init" in repo.run(status=2).stderr


def test_outside_a_repository(archdiff):
    assert "not in a git repository" in archdiff("run", "--dry-run", status=2).stderr


def test_committed_files_are_added_removed_and_compared(repo):
    config = [{"name": n, "files": f"{n}/*.onnxtxt"} for n in ("kept", "new", "old")]
    repo.change(
        json.dumps({"models": config}),
        {"kept/a.onnxtxt": RELU, "kept/b.onnxtxt": RELU, "old/m.onnxtxt": chain("Abs", "Neg")},
        {"kept/a.onnxtxt": TANH, "old/m.onnxtxt": None, "new/m.onnxtxt": chain("Exp")},
    )
    report = repo.report()
    expected = {"kept": CHANGED, "new": ("added", "moderate"), "old": ("removed", "major")}
    assert outcomes(report) == expected
    assert [sub["name"] for sub in models_of(report)["kept"]["sub_models"]] == ["a", "b"]


def test_files_that_match_nothing_are_a_failure(repo):
    repo.change("models: {name: net, files: modles/*.onnx}")
    assert "no model file matches modles/*.onnx" in repo.run(status=2).stderr


def test_one_export_may_not_overwrite_anothers_files(repo):
    entries = [
        {"name": name, "export": f"cp {name}/m.onnxtxt . && touch -d @{at} m.onnxtxt"}
        | {"files": "m.onnxtxt"}
        for at, name in enumerate("ab")
    ]
    repo.change(json.dumps({"models": entries}), TWO, {"a/m.onnxtxt": TANH})
    assert outcomes(repo.report(status=2)) == {"a": ("failed", "none"), "b": SAME}


def test_commands_run_in_order_in_the_folder_of_the_configuration(repo, tmp_path):
    config = """
setup: |
  echo "setup $ARCHDIFF_SIDE" >> "$TRACE"
  mkdir "$ARCHDIFF_ENV/bin" && cp tool "$ARCHDIFF_ENV/bin" && chmod +x "$ARCHDIFF_ENV/bin/tool"
models:
  - name: net (small)
    export: tool
"""
    tool = """#!/bin/sh
echo "$ARCHDIFF_MODEL $ARCHDIFF_SIDE [$(ls -A "$ARCHDIFF_OUT")] $(git rev-parse HEAD)" >> "$TRACE"
cp ../models/net.onnxtxt "$ARCHDIFF_OUT"
"""
    files = {"sub/.archdiff.yml": config, "sub/tool": tool, "models/net.onnxtxt": RELU}
    base, head = repo.change("", files)
    trace = tmp_path / "trace"
    report = repo.report("--config=sub/.archdiff.yml", env={"TRACE": str(trace)})
    assert outcomes(report) == {"net (small)": CHANGED}
    assert trace.read_text().splitlines() == [
        "setup base",
        f"net (small) base [] {base}",
        "setup head",
        f"net (small) head [] {head}",
    ]


def test_each_side_imports_its_own_package(repo):
    script = "import os, zoo; open(os.environ['ARCHDIFF_OUT'] + '/n.onnxtxt', 'w').write(zoo.NET)"
    repo.change(
        f"export: {sys.executable} -S tools/export.py",
        {"tools/export.py": script, "src/zoo.py": f"NET = {RELU!r}"},
        {"src/zoo.py": f"NET = {TANH!r}"},
    )
    installed = {"PYTHONPATH": str(repo.path / "src")}
    assert outcomes(repo.report(env=installed)) == {"n": CHANGED}


def test_the_change_that_adopts_archdiff_gets_a_report(repo):
    repo.commit({"models/net.onnxtxt": RELU, "tools/other": ""})
    repo.git("switch", "--create", "topic")
    config = "export: sh tools/export.sh\nfrom_head: [tools/, models]"
    repo.commit({".archdiff.yml": config, "tools/export.sh": COPY, "models/net.onnxtxt": TANH})
    assert outcomes(repo.report()) == {"net": CHANGED}


def test_link_shares_untracked_files_and_never_tracked_ones(repo):
    repo.change(
        'export: cp data/*.onnxtxt "$ARCHDIFF_OUT"\nlink: data/',
        {".gitignore": "shared.onnxtxt"},
        {"data/new.onnxtxt": TANH},
    )
    repo.write({"data/shared.onnxtxt": RELU})
    assert outcomes(repo.report()) == {"new": ("added", "moderate"), "shared": SAME}
    assert (repo.path / "data/shared.onnxtxt").exists()


def test_a_link_may_lead_only_into_the_checkout_or_a_linked_path(repo, tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/net.onnxtxt").write_text(RELU)
    config = f'export: ln -s {tmp_path}/store/net.onnxtxt "$ARCHDIFF_OUT"\n'
    repo.change(config)
    assert models_of(repo.report(status=2))["net"]["status"] == "failed"
    (repo.path / "store").symlink_to(tmp_path / "store")
    repo.write({".archdiff.yml": config + "link: store"})
    assert outcomes(repo.report()) == {"net": SAME}


@pytest.mark.parametrize(
    ("pattern", "changed", "due"),
    [
        ("src/**", "src/a/b.py", True),
        ("src", "src/a/b.py", True),
        ("./src/", "src/a.py", True),
        ("src/*.py", "src/a/b.py", False),
        ("**/b.py", "b.py", True),
        ("**.py", "src/a/b.py", True),
        ("src/**/b.[pc]?", "src/x/y/b.py", True),
        ("src", "src2/a.py", False),
        ("src/**", "src/ü b.py", True),
    ],
)
def test_paths(repo, pattern, changed, due):
    repo.change(f"export: {COPY}\npaths: '{pattern}'", head={changed: ""})
    assert list(outcomes(repo.report()).values()) == [SAME if due else SKIPPED]


def test_a_skipped_model_is_not_exported_and_shared_paths_count_for_all(repo):
    repo.change(json.dumps(two_models(paths="common")), TWO, {"a/m.onnxtxt": TANH})
    done = repo.run("--format=json")
    assert outcomes(json.loads(done.stdout)) == {"a": CHANGED, "b": SKIPPED}
    assert "exporting b" not in done.stderr
    repo.write({"common/layers.py": ""})
    assert outcomes(repo.report()) == {"a": CHANGED, "b": SAME}


def test_a_pattern_that_matches_nothing_is_pointed_out(repo):
    repo.change(f"export: {COPY}\npaths: [.archdiff.yml, modles/**]")
    assert "'modles/**' matches no file" in repo.report()["models"][0]["skip_reason"]


def test_an_edit_of_the_configuration_skips_nothing_and_names_what_it_drops(repo):
    fewer = {"models": two_models()["models"][:1]}
    repo.change(json.dumps(two_models()), TWO, {".archdiff.yml": json.dumps(fewer)})
    assert outcomes(repo.report()) == {"a": SAME}
    assert "no longer compared: b" in repo.run().stdout


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("exit 3", "exited with status 3"),
        ("exit 0", "wrote no model"),
        ("kill -KILL $$", "signal 9"),
        ('echo junk > "$ARCHDIFF_OUT/m.onnx"; exit', "m.onnx"),
    ],
)
def test_a_failed_head_is_reported_with_the_others(repo, environment, fault, message):
    config = two_models()
    config["models"][0]["export"] = (
        f"if [ $ARCHDIFF_SIDE = head ]; then {fault}; fi; " + config["models"][0]["export"]
    )
    repo.change(json.dumps(config), TWO, {"a/note": "", "b/m.onnxtxt": TANH})
    done = repo.run("--format=json", "--fail-on=minor", status=2)
    found = outcomes(json.loads(done.stdout))
    assert (found["a"][0], found["b"]) == ("failed", CHANGED)
    assert message in done.stdout
    assert message in done.stderr
    assert environment["TMPDIR"] not in done.stdout + done.stderr


def test_a_failed_base_fails_the_run_only_on_request(repo):
    repo.change(f"export: if [ $ARCHDIFF_SIDE = base ]; then echo no luck; exit 1; fi; {COPY}")
    comments = repo.run().stdout
    assert "no luck" in comments
    assert "No architecture changes" not in comments
    assert repo.report("--fail-on=base-failed", status=1)["gates_hit"] == ["base-failed"]


def test_a_failed_setup_fails_every_model_of_its_side(repo):
    config = two_models(setup="echo broken; [ $ARCHDIFF_SIDE = base ]", paths="x")
    repo.change(json.dumps(config), TWO, {"x": ""})
    for model in repo.report(status=2)["models"]:
        assert [(f["side"], f["log"]) for f in model["failures"]] == [("head", "broken")]


def test_a_failed_setup_spares_the_committed_files_beside_an_export(repo):
    entries = [
        "{name: kept, files: models}",
        "{name: built, export: 'cp models/net.onnxtxt $ARCHDIFF_OUT'}",
        "{name: fetched, files: downloads}",
    ]
    repo.change(f"setup: exit 1\nmodels: [{', '.join(entries)}]")
    statuses = {name: status for name, (status, _) in outcomes(repo.report(status=2)).items()}
    assert statuses == {"kept": "compared", "built": "failed", "fetched": "failed"}


def test_the_output_may_be_a_pipe(repo):
    repo.change(f"export: {COPY}")
    assert outcomes(repo.report("--output=/dev/stdout")) == {"net": CHANGED}


def test_only_the_end_of_a_log_is_kept_without_temporary_paths(repo):
    repo.change(r"""export: |
      seq 500000; printf '10%%\r100%%\n'; echo "$PWD/export.py $ARCHDIFF_OUT/m" >&2; exit 1""")
    log = repo.report(status=2)["models"][0]["failures"][0]["log"].splitlines()
    assert len(log) == 50
    assert log[-3:] == ["500000", "100%", "export.py $ARCHDIFF_OUT/m"]


def test_no_token_reaches_a_command_a_log_or_a_report(repo, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    seen = tmp_path / "seen"
    repo.change(
        f"export: (env; git config -l; cat .git/config) > {seen}; cat {tmp_path}/token; false"
    )
    repo.git("config", "http.extraheader", "AUTHORIZATION: basic c2VjcmV0")
    tokens = dict.fromkeys(["GITHUB_TOKEN", "GH_TOKEN", "GITLAB_TOKEN"], TOKEN)
    done = repo.run(status=2, env=tokens | {"HF_HOME": "passed"})
    assert "HF_HOME=passed" in seen.read_text()
    assert "c2VjcmV0" not in seen.read_text()
    assert TOKEN not in seen.read_text() + done.stdout + done.stderr
    assert "***" in done.stdout


def test_the_time_limit_ends_the_whole_process_group(repo, tmp_path):
    pid = tmp_path / "pid"
    hang = f"trap '' TERM; sleep 600 & echo $! > {pid}; wait"
    repo.change(f"export: if [ $ARCHDIFF_SIDE = head ]; then {hang}; fi; {COPY}\ntimeout: 1s")
    assert "timed out after 1 s" in repo.run(status=2).stdout
    wait_for(lambda: has_ended(pid))


def test_a_background_process_neither_blocks_nor_survives(repo, tmp_path):
    repo.change(f"export: sleep 600 & echo $! > {tmp_path}/pid; {COPY}")
    assert outcomes(repo.report()) == {"net": CHANGED}
    wait_for(lambda: has_ended(tmp_path / "pid"))


def test_jobs_run_side_by_side(repo, tmp_path):
    config = two_models(jobs=2, timeout=60, paths="x")
    for model, other in zip(config["models"], "ba", strict=True):
        mark = f"{tmp_path}/$ARCHDIFF_SIDE"
        meet = f"touch {mark}$ARCHDIFF_MODEL; until [ -e {mark}{other} ]; do sleep 0.02; done; "
        model["export"] = meet + model["export"]
    repo.change(json.dumps(config), TWO, {"x": ""})
    assert outcomes(repo.report()) == {"a": SAME, "b": SAME}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(repo, environment, tmp_path, number):
    pid = tmp_path / "pid"
    repo.change(f"export: sleep 600 & echo $! > {pid}.new; mv {pid}.new {pid}; wait")
    before = repo.snapshot()
    command = [BINARY, "run", "--dry-run", "--report-dir", tmp_path / "report"]
    with subprocess.Popen(command, cwd=repo.path, env=environment, stdout=subprocess.PIPE) as run:
        wait_for(pid.exists)
        run.send_signal(number)
        assert run.stdout.read() == b""
    assert run.returncode == -number
    wait_for(lambda: has_ended(pid))
    assert repo.snapshot() == before
    assert not (tmp_path / "report").exists()


def test_a_report_that_does_not_fit_is_not_left_half_written(repo, tmp_path):
    repo.change("files: models")
    (tmp_path / "report").mkdir()
    (tmp_path / "report/report.html").write_text("earlier")
    done = repo.run(
        "--report-dir",
        tmp_path / "report",
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "Architecture Diff" in done.stdout
    assert (tmp_path / "report/report.html").read_text() == "earlier"
    assert set(os.listdir(tmp_path / "report")) <= {"report.json", "report.html"}


def test_growth_is_a_regression_unless_the_label_accepts_it(repo, tmp_path):
    _, head = repo.change(f"export: {COPY}", head={"models/net.onnxtxt": chain("Relu", "Abs")})
    assert repo.report(status=1)["gates_hit"] == ["regression"]
    repo.run("--fail-on=never")
    pull = {"number": 7, "head": {"sha": head}, "labels": [{"name": "archdiff:accept"}]}
    (tmp_path / "event").write_text(json.dumps({"pull_request": pull}))
    ci = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(tmp_path / "event")}
    assert "archdiff:accept" in repo.run(env=ci).stdout
    repo.run("--accept-label=other", env=ci, status=1)


@pytest.mark.parametrize("named", [True, False])
def test_shards_split_the_models(repo, named):
    entries = [{"name": name, "files": f"models/{name}.onnxtxt"} for name in "abc"]
    config = json.dumps({"models": entries} if named else {"export": COPY})
    repo.change(config, {f"models/{name}.onnxtxt": RELU for name in "abc"}, {})
    shares = [list(outcomes(repo.report("--shard", f"{i}/2"))) for i in (1, 2)]
    assert shares == [["a", "c"], ["b"]]
    assert repo.report("--shard=4/4")["models"] == []


def test_every_shard_owns_a_failure_of_the_one_export(repo):
    repo.change(f"export: test $ARCHDIFF_SIDE = base && {COPY}")
    assert [m["status"] for m in repo.report("--shard=2/2", status=2)["models"]] == ["failed"]


class TestCache:
    @pytest.fixture
    def sides(self, repo, tmp_path):
        """Runs with a cache, and tells which sides were exported."""

        def run(*arguments, expect=CHANGED):
            trace = tmp_path / "trace"
            trace.write_text("")
            report = repo.report("--cache-dir=cache", *arguments, env={"TRACE": str(trace)})
            assert outcomes(report) == {"net": expect}
            return trace.read_text().split()

        return run

    EXPORT = f'echo $ARCHDIFF_SIDE >> "$TRACE"; {COPY}'

    def test_base_is_reused_until_its_key_changes(self, repo, sides):
        repo.change(f"export: {self.EXPORT}")
        assert sides() == ["base", "head"]
        assert sides() == ["head"]
        assert sides("--cache-key=torch-3") == ["base", "head"]
        assert sides("--export", self.EXPORT + "; true") == ["base", "head"]

    def test_an_earlier_head_serves_as_base_but_a_dirty_one_does_not(self, repo, sides):
        repo.change(f"export: {self.EXPORT}")
        repo.write({"models/net.onnxtxt": chain("Exp")})
        sides()
        assert sides("--base=HEAD") == ["base", "head"]
        repo.git("commit", "--all", "--message=Exp")
        sides()
        assert sides("--base=HEAD", expect=SAME) == ["head"]

    def test_files_from_head_are_part_of_the_key(self, repo, sides):
        head = {"export.sh": self.EXPORT, "models/net.onnxtxt": TANH}
        repo.change("export: sh export.sh\nfrom_head: export.sh", head=head)
        sides()
        repo.write({"export.sh": self.EXPORT + "\n"})
        assert sides() == ["base", "head"]

    def test_files_left_in_the_tree_are_cached_too(self, repo, sides):
        command = 'echo $ARCHDIFF_SIDE >> "$TRACE"; cp -R models out'
        repo.change(json.dumps({"models": [{"name": "net", "export": command, "files": "out"}]}))
        sides()
        assert sides() == ["head"]

    @pytest.mark.parametrize("damaged", ["manifest", "net.onnxtxt"])
    def test_a_damaged_entry_is_replaced(self, repo, sides, damaged):
        repo.change(f"export: {self.EXPORT}")
        sides()
        for path in (repo.path / "cache").rglob(damaged):
            path.write_text(TANH)
        assert sides() == ["base", "head"]
        assert sides() == ["head"]

    def test_a_cache_that_cannot_be_written_costs_only_the_export(self, repo, sides):
        repo.change(f"export: {self.EXPORT}", {"models/net.onnxtxt": RELU, "cache": "a file"})
        assert sides() == ["base", "head"]
