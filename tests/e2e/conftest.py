"""The real binary, in an environment that knows no CI system, token or proxy."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ARCHDIFF", ROOT / "build" / "archdiff")).resolve()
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
