"""Puts what scripts/install gives into the wheel."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The toolchain's sysroot is that of glibc 2.28, and every other library comes along.
TAG = "py3-none-manylinux_2_28_x86_64"


class BinaryHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = tempfile.TemporaryDirectory()
        prefix = Path(self.stage.name).resolve()
        # pip's isolation would hide the toolchain's packages from the toolchain's Python.
        outside = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        subprocess.run([Path(self.root, "scripts/install"), prefix], env=outside, check=True)

        # A wheel has no links. Of libfmt.so.12 → libfmt.so.12.1.0, the first is what gets loaded.
        files = [path for path in prefix.rglob("*") if path.is_file()]
        targets = {path.parent / path.readlink() for path in files if path.is_symlink()}
        for path in sorted(set(files) - targets):
            build_data["force_include"][str(path)] = f"archdiff/{path.relative_to(prefix)}"
        build_data.update(tag=TAG, pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()
