"""The tarball and the wheel run from anywhere, on nothing but the system's C library."""

import email
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from fake_forge import NUMBER, GitLab, issue_certificate
from posting import save_report

C_LIBRARY = re.compile(r"lib(anl|c|dl|m|pthread|resolv|rt|util)\.so")


def assert_stands_alone(prefix):
    for file in (prefix / "bin/archdiff", prefix / "lib/archdiff/libonnxruntime.so.1"):
        found = re.findall(r"(\S+) => (.*)", subprocess.check_output(["ldd", file], text=True))
        outside = [name for name, path in found if not path.startswith(str(prefix))]
        assert found and all(map(C_LIBRARY.match, outside)), outside
    for name in ("LICENSE", "cpp-httplib", "libonnx", "onnxruntime-cpp", "openssl"):
        assert (prefix / "share/licenses/archdiff" / name).exists()


def assert_declares_its_licences(package):
    (metadata,) = package.parent.glob("archdiff-*.dist-info/METADATA")
    declared = email.message_from_string(metadata.read_text())["License-Expression"].split(" AND ")
    index = (package / "share/licenses/archdiff/THIRD_PARTY.txt").read_text()
    bundled = re.findall(r": (.*) \(see ", index)
    assert bundled
    for choice in " AND ".join(bundled).split(" AND "):
        assert set(choice.split(" OR ")) & set(declared), choice


def check_wheel(wheel, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--no-index", "--quiet", wheel], check=True)
    (package,) = folder.glob("lib/*/site-packages/archdiff")
    assert_stands_alone(package.resolve())
    assert_declares_its_licences(package)

    sides = [ROOT / f"examples/exported/{name}.onnx" for name in ("base", "tidied")]
    script = "import archdiff, sys; print(archdiff.compare(*sys.argv[1:]).verdict)"
    for command in ([folder / "bin/archdiff", "diff"], [folder / "bin/python", "-c", script]):
        assert b"different" in subprocess.check_output([*command, *sides], cwd=folder, env={})


packaged = pytest.mark.skipif(
    BINARY != ROOT / "build" / "archdiff" or "CCACHE_BASEDIR" not in os.environ,
    reason="only the default build, made with the project's toolchain, is packaged",
)


@packaged
def test_the_tarball_and_the_wheel_stand_alone(archdiff, tmp_path):
    tarball = Path(subprocess.check_output([ROOT / "scripts/package", tmp_path], text=True).strip())
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    check_wheel(wheel, tmp_path / "venv")
    # What `pip install -e .` installs. It is built here, since two builds must not run at once.
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel:editable"]
    subprocess.run([*build, "-d", tmp_path / "editable"], cwd=ROOT, check=True)
    check_wheel(next((tmp_path / "editable").glob("*.whl")), tmp_path / "developer's venv")

    subprocess.run(["sha256sum", "--check", f"{tarball.name}.sha256"], cwd=tmp_path, check=True)
    subprocess.run(["tar", "--extract", "--file", tarball], cwd=tmp_path, check=True)
    prefix = (tmp_path / "archdiff").rename(tmp_path / "moved elsewhere")
    binary = prefix / "bin" / "archdiff"
    assert_stands_alone(prefix)

    report = save_report(archdiff, tmp_path, "Tanh")
    ca, certificate = issue_certificate(tmp_path / "tls")
    with GitLab(certificate) as gitlab:
        command = [binary, "comment", report, "--repo=42", f"--pr={NUMBER}"]
        subprocess.run(command, env=gitlab.variables | {"SSL_CERT_FILE": ca}, check=True)
        assert len(gitlab.comments) == 2


def test_a_package_without_its_binary_says_so(tmp_path):
    env = {"PYTHONPATH": ROOT / "python"}
    script = "import archdiff\ntry: archdiff.compare('.', '.')\nexcept archdiff.Error as e: exit(e)"
    for command in (["-m", "archdiff"], ["-c", script]):
        done = subprocess.run([sys.executable, *command], env=env, capture_output=True, text=True)
        assert done.returncode and "pip install ." in done.stderr and "Traceback" not in done.stderr


def test_the_test_script_takes_the_binary_that_it_is_given(tmp_path):
    shipped = tmp_path / "shipped"
    shipped.write_text(f'#!/bin/sh\ntouch "{tmp_path}/ran"\nexec "{BINARY}" "$@"\n')
    shipped.chmod(0o755)
    command = [ROOT / "scripts/test", "-n0", "tests/e2e/test_init.py::test_never_overwrites"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"ARCHDIFF": "shipped"}, check=True)
    assert (tmp_path / "ran").exists()
