"""scripts/toolchain.sh on a machine without the toolchain, against stand-ins for the installers."""

import functools
import hashlib
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ROOT

TOOLS = "bash chmod curl cut dirname flock mkdir mv rm sed sha256sum touch uname"
INSTALLER = """#!/bin/sh
echo "${0##*/} $1" >> "$HOME/calls"
echo "$*" > "$HOME/arguments"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2"
[ -z "$BROKEN" ]
"""


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / "release"
    folder.mkdir()
    (folder / "micromamba-linux-64").write_text(INSTALLER)
    checksum = hashlib.sha256(INSTALLER.encode()).hexdigest()
    (folder / "micromamba-linux-64.sha256").write_text(checksum)
    return folder


@pytest.fixture
def set_up(tmp_path, environment, release):
    """Sources the script, and tells which installers have run so far."""
    tools = tmp_path / "bin"
    tools.mkdir()
    for tool in TOOLS.split():
        (tools / tool).symlink_to(shutil.which(tool))
    calls = tmp_path / "home/calls"
    calls.touch()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=release)

    def run(succeeds=True, **variables):
        url = f"http://127.0.0.1:{server.server_port}"
        done = subprocess.run(
            [tools / "bash", "-euc", 'source "$0"', ROOT / "scripts/toolchain.sh"],
            env=environment | {"PATH": str(tools), "ARCHDIFF_MICROMAMBA_RELEASE": url} | variables,
        )
        assert (done.returncode == 0) == succeeds
        return calls.read_text().splitlines()

    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield run
        server.shutdown()


def test_micromamba_is_fetched_and_the_toolchain_installed_once(set_up):
    assert set_up() == ["micromamba create"]
    assert set_up() == ["micromamba create"]


def test_an_installer_on_the_path_comes_first(set_up, tmp_path):
    (tmp_path / "bin/conda").write_text(INSTALLER)
    (tmp_path / "bin/conda").chmod(0o755)
    assert set_up() == ["conda create"]
    arguments = (tmp_path / "home/arguments").read_text()
    assert "--override-channels --channel conda-forge cli11=" in arguments
    assert "nodefaults" not in arguments and "#" not in arguments


@pytest.mark.parametrize("checksum", ["0" * 64, "", None])
def test_a_download_without_its_checksum_is_never_run(set_up, release, tmp_path, checksum):
    published = release / "micromamba-linux-64.sha256"
    published.unlink()
    if checksum is not None:
        published.write_text(checksum)
    assert set_up(succeeds=False) == []
    assert not list((tmp_path / "home").rglob("micromamba*"))


def test_a_failed_installation_is_done_again(set_up):
    set_up(succeeds=False, BROKEN="1")
    assert len(set_up()) == 2
