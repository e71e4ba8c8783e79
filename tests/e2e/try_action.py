"""action.yml under act. scripts/try-action runs this, in a network that has only loopback."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from fake_forge import TOKEN, GitHub, Reply
from posting import actions_job, chain, commit, save_report, step_outputs

TARBALL = ROOT / "dist" / f"archdiff-linux-{platform.machine()}.tar.gz"
OUTPUTS = ["severity", "changed", "regression", "report-dir", "architecture-comment-url"]
CACHE_COMMIT = re.search(r"cache/save@(\w+)", (ROOT / "action.yml").read_text())[1]

# What stands in for actions/cache: a folder for each key.
CACHE_SCRIPTS = {
    "restore": 'cp -a "$KEPT" "$FOLDER" && echo hit=true >>"$GITHUB_OUTPUT" || true',
    "save": 'cp -a "$FOLDER" "$KEPT"',
}


def write_cache_action(folder):
    for name, script in CACHE_SCRIPTS.items():
        env = {"FOLDER": "${{ inputs.path }}", "KEPT": f"{folder}/${{{{ inputs.key }}}}"}
        action = {
            "inputs": {"path": {}, "key": {}},
            "outputs": {"cache-hit": {"value": "${{ steps.it.outputs.hit }}"}},
            "runs": {
                "using": "composite",
                "steps": [{"id": "it", "shell": "bash", "env": env, "run": script}],
            },
        }
        (folder / name).mkdir(parents=True)
        (folder / name / "action.yml").write_text(json.dumps(action))


@pytest.fixture(scope="module")
def action(tmp_path_factory):
    """This repository as a runner gets it: no history and no build."""
    folder = tmp_path_factory.mktemp("action") / "archdiff"
    left_out = shutil.ignore_patterns(".git", "build", "build-*", "dist")
    shutil.copytree(
        ROOT, folder, ignore=lambda at, names: left_out(at, names) if at == str(ROOT) else ()
    )
    return folder


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def job(action, github, environment, tmp_path):
    """Runs a pull request's job, with one step of the action for each set of inputs."""
    repository = tmp_path / "repository"
    files = {".archdiff.yml": 'export: cp *.onnxtxt "$ARCHDIFF_OUT"', "net.onnxtxt": chain("Relu")}
    commit(repository, files, environment)
    github.head = commit(repository, {"net.onnxtxt": chain("Relu", "Exp")}, environment, "feature")
    write_cache_action(tmp_path / "cache")

    def run(*steps, passes=True, event="pull_request"):
        uses = [
            {"id": f"step{i}", "uses": "acme/archdiff@v1", "with": inputs}
            for i, inputs in enumerate(steps)
        ]
        lines = "\n".join(f"{name}=${{{{ steps.step0.outputs.{name} }}}}" for name in OUTPUTS)
        keep = {"if": "always()", "env": {"ALL": lines}, "run": f'echo "$ALL" >{tmp_path}/outputs'}
        review = {"runs-on": "ubuntu-latest", "steps": [*uses, keep]}
        for step in uses:
            step["with"] = {"working-directory": str(repository)} | step["with"]
        workflow = tmp_path / "workflow.yml"
        workflow.write_text(json.dumps({"on": event, "jobs": {"review": review}}))

        variables = actions_job(github, tmp_path)
        command = [
            *("act", event, "--workflows", workflow),
            *("--eventpath", variables["GITHUB_EVENT_PATH"], "--secret", f"GITHUB_TOKEN={TOKEN}"),
            *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
            *("--action-offline-mode", "--no-cache-server"),
            *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
            *("--local-repository", f"acme/archdiff@v1={action}"),
            *("--local-repository", f"actions/cache@{CACHE_COMMIT}={tmp_path / 'cache'}"),
        ]
        variables["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
        for name in ("GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "XDG_CACHE_HOME"):
            command += ["--env", f"{name}={variables[name]}"]
        locale = {
            name: value for name, value in os.environ.items() if name.startswith(("LANG", "LC_"))
        }
        env = (
            environment | locale | {"ACT_DISABLE_VERSION_CHECK": "1"}
        )  # ccache's keys hold the locale
        done = subprocess.run(command, cwd=repository, env=env, capture_output=True, text=True)
        assert (done.returncode == 0) == passes, done.stdout + done.stderr
        return done.stdout

    return run


def publish_release(github, checksum):
    folder = "/acme/archdiff/releases/download/v1/"
    github.fail("GET", f"{folder}{TARBALL.name}$", Reply(200, TARBALL.read_bytes()))
    github.fail("GET", f"{folder}{TARBALL.name}.sha256$", Reply(200, checksum))


def test_a_given_binary_posts_and_fails_on_a_gate(job, github, tmp_path):
    log = job({"binary": str(BINARY)}, passes=False)
    assert len(github.comments) == 2 and "Exp" in github.bodies[0]
    outputs = step_outputs(tmp_path)
    assert outputs.pop("report-dir")
    assert outputs == {
        "severity": "moderate",
        "changed": "true",
        "regression": "true",
        "architecture-comment-url": github.as_json(github.comments[0])["html_url"],
    }
    assert "num_nodes grew from 1 to 2" in log and "Summary - ## 🏗️ Architecture Diff" in log


def test_inputs_stay_text(job, github, tmp_path):
    key = f"\"'; $(touch {tmp_path}/expanded) #"
    job({"binary": str(BINARY), "fail-on": "never", "comment-key": key, "dim": "a=1\nb c=2\n"})
    assert github.bodies[0].startswith("<!-- archdiff:architecture:%22%27%3B%20%24%28touch")
    assert not (tmp_path / "expanded").exists()


def test_the_release_of_its_ref_saves_a_report_and_posts_it(job, github):
    publish_release(github, Path(f"{TARBALL}.sha256").read_bytes())
    post = {"command": "comment", "reports": "${{ steps.step0.outputs.report-dir }}"}
    log = job({"comment": "never", "fail-on": "never"}, post)
    assert len(github.comments) == 2 and "built from its source" not in log
    assert len(github.sent("GET", "tar.gz$")) == 1


def test_a_release_with_another_checksum_is_not_run(job, github):
    publish_release(github, b"0" * 64)
    assert "does not have the checksum" in job({}, passes=False)
    assert github.comments == []


def test_without_a_release_it_builds_once(job, github):
    assert "Installed" in job({"fail-on": "never"})
    github.comments.clear()
    assert "Installed" not in job({"fail-on": "never"})
    assert len(github.comments) == 2


def test_a_job_that_cannot_save_the_build_reads_what_a_push_saved(job, archdiff, tmp_path):
    report = save_report(archdiff, tmp_path / "saved", "Tanh")
    post = {"command": "comment", "reports": str(report), "dry-run": "true"}
    assert "Installed" in job(post, event="workflow_run")
    assert not list((tmp_path / "cache").glob("archdiff-*"))
    job(post, event="push")
    assert "Installed" not in job(post, event="workflow_run")
