"""The action's inputs, from action.yml to the command line. scripts/try-action runs all of it."""

import re
import subprocess

import pytest
from conftest import ROOT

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
