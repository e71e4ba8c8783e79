"""The tarball runs from wherever it is unpacked, on nothing but the system's C library."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from fake_forge import NUMBER, GitLab, issue_certificate
from posting import save_report

C_LIBRARY = re.compile(r"lib(anl|c|dl|m|pthread|resolv|rt|util)\.so")


@pytest.mark.skipif(
    BINARY != ROOT / "build" / "archdiff" or "CCACHE_BASEDIR" not in os.environ,
    reason="only the default build, made with the project's toolchain, is packaged",
)
def test_the_tarball_stands_alone(archdiff, tmp_path):
    tarball = Path(subprocess.check_output([ROOT / "scripts/package", tmp_path], text=True).strip())
    subprocess.run(["sha256sum", "--check", f"{tarball.name}.sha256"], cwd=tmp_path, check=True)
    subprocess.run(["tar", "--extract", "--file", tarball], cwd=tmp_path, check=True)
    prefix = (tmp_path / "archdiff").rename(tmp_path / "moved elsewhere")
    binary = prefix / "bin" / "archdiff"

    for file in (binary, prefix / "lib/archdiff/libonnxruntime.so.1"):
        found = re.findall(r"(\S+) => (.*)", subprocess.check_output(["ldd", file], text=True))
        outside = [name for name, path in found if not path.startswith(str(prefix))]
        assert found and all(map(C_LIBRARY.match, outside)), outside
    for name in ("LICENSE", "cpp-httplib", "libonnx", "onnxruntime-cpp", "openssl"):
        assert (prefix / "share/licenses/archdiff" / name).exists()

    report = save_report(archdiff, tmp_path, "Tanh")
    ca, certificate = issue_certificate(tmp_path / "tls")
    with GitLab(certificate) as gitlab:
        command = [binary, "comment", report, "--repo=42", f"--pr={NUMBER}"]
        subprocess.run(command, env=gitlab.variables | {"SSL_CERT_FILE": ca}, check=True)
        assert len(gitlab.comments) == 2
