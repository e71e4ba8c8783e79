"""The image that scripts/try-image has built. As a program, this is `docker run` on buildah."""

import argparse
import os
import subprocess
import sys

import pytest
from conftest import ROOT
from fake_forge import NUMBER, TOKEN, GitHub, issue_certificate
from posting import actions_job, chain, commit, step_outputs

IMAGE = "localhost/archdiff"
USER = "4321:4321"  # in no /etc/passwd, and not the owner of the checkout

CONFIGURATION = """
setup: python -m venv "$ARCHDIFF_ENV" && pip --version && git lfs version
export: python export.py
"""
EXPORT = """
import getpass, os, pathlib, shutil
(pathlib.Path.home() / getpass.getuser()).touch()
shutil.copy("net.txt", os.environ["ARCHDIFF_OUT"] + "/net.onnxtxt")
"""


def docker_run(arguments):
    parser = argparse.ArgumentParser()
    for flag in ("--rm", "--init"):
        parser.add_argument(flag, action="store_true")
    for flag in ("--volume", "--env"):
        parser.add_argument(flag, action="append", default=[])
    for flag in ("--user", "--workdir", "--entrypoint"):
        parser.add_argument(flag, required=True)
    parser.add_argument("command", nargs="+")
    given = parser.parse_args(arguments)
    image, *rest = given.command
    options = [f"--user={given.user}", f"--workingdir={given.workdir}"]
    options += [f"--volume={volume}" for volume in given.volume]
    options += [f"--env={name}={os.environ[name]}" for name in given.env]
    container = subprocess.check_output(
        ["buildah", "from", "--pull-never", image], text=True
    ).strip()
    try:
        return subprocess.call(
            ["buildah", "run", *options, container, "--", given.entrypoint, *rest]
        )
    finally:
        subprocess.run(["buildah", "rm", container], check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def with_docker(environment, tmp_path):
    docker = tmp_path / "bin" / "docker"
    docker.parent.mkdir()
    docker.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "$@"\n')
    docker.chmod(0o755)
    buildah = {name: os.environ[name] for name in ("BUILDAH_ISOLATION", "CONTAINERS_STORAGE_CONF")}
    return environment | buildah | {"PATH": f"{docker.parent}:{environment['PATH']}"}


@pytest.fixture
def pull_request(environment, tmp_path):
    """A checkout, and its head."""
    checkout = tmp_path / "checkout"
    files = {".archdiff.yml": CONFIGURATION, "export.py": EXPORT, "net.txt": chain("Relu")}
    commit(checkout, files, environment)
    return checkout, commit(checkout, {"net.txt": chain("Tanh")}, environment, "feature")


def test_any_user_posts_over_https_with_the_systems_certificates(
    with_docker, pull_request, tmp_path
):
    checkout, head = pull_request
    ca, certificate = issue_certificate(tmp_path / "tls")
    with GitHub(certificate) as github:
        github.head = head
        command = [
            *("docker", "run", "--user", USER, "--workdir=/work", "--entrypoint=archdiff"),
            *("--volume", f"{checkout}:/work", "--env=GITHUB_TOKEN"),
            *("--volume", f"{ca}:/etc/ssl/certs/ca-certificates.crt"),
            *("--", IMAGE, "run", "--measure", "--base=main"),
            *("--repo=acme/models", f"--pr={NUMBER}", f"--api-url={github.url}"),
        ]
        subprocess.run(command, env=with_docker | {"GITHUB_TOKEN": TOKEN}, check=True)
        assert "Tanh" in github.bodies[0]
        assert "latency" in github.bodies[1], "ONNX Runtime is in the image"


def test_the_action_runs_the_job_in_the_image(with_docker, pull_request, tmp_path):
    checkout, head = pull_request
    runner = tmp_path / "runner"
    runner.mkdir()
    with GitHub() as github:
        github.head = head
        step = actions_job(github, runner) | {
            "GITHUB_SHA": head,
            "GITHUB_WORKSPACE": str(checkout),
            "RUNNER_TEMP": str(runner),
            "ARCHDIFF_INPUT_COMMAND": "run",
            "ARCHDIFF_INPUT_IMAGE": IMAGE,
        }
        subprocess.run(
            ROOT / "scripts/action/run", cwd=checkout, env=with_docker | step, check=True
        )
        assert "Tanh" in github.bodies[0]
    assert "report.html" in os.listdir(step_outputs(runner)["report-dir"])
    assert "Tanh" in (runner / "summary.md").read_text()


if __name__ == "__main__":
    sys.exit(docker_run(sys.argv[2:]))
