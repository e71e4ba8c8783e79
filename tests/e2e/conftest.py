"""The real binary, in an environment that knows no CI system, token or proxy."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from diffs import Diff, write_model
from judging import Judged
from perf_models import save
from repos import Repo

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ARCHDIFF", ROOT / "build" / "archdiff")).resolve()
SANITIZED = BINARY.parent.name in ("build-asan", "build-tsan")
INHERITED = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")


@pytest.fixture
def environment(tmp_path):
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    home.mkdir()
    scratch.mkdir()
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return inherited | {"HOME": str(home), "TMPDIR": str(scratch), "GIT_CONFIG_NOSYSTEM": "1"}


@pytest.fixture
def archdiff(environment, tmp_path):
    """Runs the binary, and checks its exit status unless `status` is None."""

    def run(*arguments, status=0, cwd=tmp_path, env=None, **options):
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            cwd=cwd,
            env=environment | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def repo(tmp_path, environment, archdiff):
    yield Repo(tmp_path / "repo", environment, archdiff).create()
    assert not os.listdir(environment["TMPDIR"])


@pytest.fixture
def diff(archdiff, tmp_path):
    """Takes ONNX text without its header, a ModelProto or a file's bytes for each side."""

    def run(base, head, *flags):
        sides = {"base": base, "head": head}
        paths = [write_model(tmp_path / side / "m.onnx", model) for side, model in sides.items()]
        return Diff(json.loads(archdiff("diff", *paths, "--format", "json", *flags).stdout))

    return run


@pytest.fixture
def edited(diff):
    """Diffs a text against itself with a passage replaced."""

    def run(text, old, new, *flags):
        assert old in text
        return diff(text, text.replace(old, new), *flags)

    return run


@pytest.fixture
def refusal(archdiff, tmp_path):
    """The one line that a bad head gets."""

    def run(head, name="m.onnx"):
        base = write_model(tmp_path / "base.onnx", "g (float x) => (float y) { y = Relu(x) }")
        done = archdiff("diff", base, write_model(tmp_path / "head" / name, head), status=2)
        (line,) = done.stderr.splitlines()
        assert f"head/{name}: " in line
        return line

    return run


@pytest.fixture
def judge_files(archdiff):
    def run(base, head, *flags, **options):
        done = archdiff("diff", base, head, "--format", "json", *flags, **options)
        return Judged(json.loads(done.stdout))

    return run


@pytest.fixture
def judge(judge_files, tmp_path):
    return lambda base, head, *flags, **options: judge_files(
        *save(tmp_path, base, head), *flags, **options
    )
