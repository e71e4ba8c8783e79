"""The action's inputs, from action.yml to the command line. scripts/try-action runs all of it."""

import hashlib
import io
import re
import subprocess
import tarfile

import pytest
from conftest import ROOT
from fake_forge import GitHub, Reply
from posting import step_outputs

ACTION = (ROOT / "action.yml").read_text()


@pytest.fixture
def step(environment, tmp_path):
    """Runs the action's last step on a program that prints its arguments and exits 1."""
    program = tmp_path / "program"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nenv | grep _INPUT_\nexit 1\n')
    program.chmod(0o755)
    variables = re.findall(r"(ARCHDIFF_INPUT_\w+): \$\{\{ inputs\.([\w-]+)", ACTION)

    def run(inputs):
        inputs = {"command": "run", "binary": "./program"} | inputs
        env = {variable: inputs.get(name, "") for variable, name in variables}
        env |= environment | {"RUNNER_TEMP": str(tmp_path)}
        script = ROOT / "scripts/action/run"
        return subprocess.run(script, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_every_flag_is_an_input_and_stays_text(archdiff, step, tmp_path):
    flags = re.findall(r"^ +--([\w-]+)( [A-Z])?", archdiff("run", "--help").stdout, re.MULTILINE)
    assert len(flags) > 20 and all(f"\n  {name}:\n" in ACTION for name, _ in flags)
    text = f"{tmp_path}/a $(b) 'c' *"
    done = step({name: text if takes_value else "true" for name, takes_value in flags})

    stop, command, *arguments, _, resume = done.stdout.splitlines()
    assert (done.returncode, command) == (1, "run")
    assert set(arguments) == {f"--{name}={text}" if value else f"--{name}" for name, value in flags}
    assert resume == stop.removeprefix("::stop-commands") + "::"


@pytest.mark.parametrize("inputs", [{"command": "init"}, {"dry-run": "yes"}])
def test_refuses_a_bad_input(step, inputs):
    done = step(inputs)
    assert done.returncode == 2 and done.stdout.startswith("::error")


def test_every_nested_action_is_pinned_by_commit():
    refs = re.findall(r"uses: \S+@(\S+)", ACTION)
    assert refs and all(re.fullmatch("[0-9a-f]{40}", ref) for ref in refs)


@pytest.mark.parametrize(("ref", "builds"), [("a" * 40, False), ("b" * 40, True), ("main", True)])
def test_a_pinned_commit_gets_its_own_release(archdiff, environment, tmp_path, ref, builds):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tarball:
        tarball.addfile(tarfile.TarInfo("archdiff/bin/archdiff"))
    assets = {
        "": packed.getvalue(),
        ".sha256": hashlib.sha256(packed.getvalue()).hexdigest().encode(),
        ".commit": b"a" * 40 + b"\n",
    }
    version = archdiff("--version").stdout.split()[1]
    with GitHub() as github:
        for ending, content in assets.items():
            github.fail("GET", f"/download/v{version}/[^/]*gz{ending}$", Reply(200, content))
        job = {
            "GITHUB_SERVER_URL": github.origin,
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "RUNNER_TEMP": str(tmp_path),
            "ARCHDIFF_REPOSITORY": "acme/archdiff",
            "ARCHDIFF_REF": ref,
        }
        subprocess.run(ROOT / "scripts/action/fetch", env=environment | job, check=True)
    outputs = step_outputs(tmp_path)
    assert ("build-key" in outputs) == builds
    assert (tmp_path / outputs["prefix"] / "bin/archdiff").exists() != builds
