"""Installs real builds of ONNX Runtime, and asks them what they can do. None needs a GPU."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
ENVIRONMENT = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "CONDA_OVERRIDE_CUDA": "12.9"}
CHANNEL = ("--override-channels", "--channel", "conda-forge")
NVIDIA = (
    "cudart.so.12",
    "cublas.so.12",
    "cublasLt.so.12",
    "cudnn.so.9",
    "cufft.so.11",
    "cuda.so.1",
)


def output_of(*command: str | Path, **variables: str) -> str:
    return subprocess.check_output(command, env=ENVIRONMENT | variables, text=True)


def install(folder: Path, *packages: str) -> Path:
    verb = "install" if (folder / "conda-meta").exists() else "create"
    output_of("micromamba", verb, "--yes", "--quiet", "--prefix", folder, *CHANNEL, *packages)
    return folder


def newest_conda_package(versions: str, kind: str) -> str:
    listing = json.loads(
        output_of("micromamba", "search", "--json", *CHANNEL, f"onnxruntime{versions}")
    )
    found = [p for p in listing["result"]["pkgs"] if re.search(rf"^py\d+h.*_({kind})$", p["build"])]
    if not found:
        raise SystemExit(f"conda-forge has no such build of onnxruntime{versions}.")
    best = max(found, key=lambda p: ([*map(int, p["version"].split("."))], p["timestamp"]))
    return f"onnxruntime={best['version']}={best['build']}"


def newest_package(provider: str, release: str) -> str:
    if provider != "webgpu":
        return newest_conda_package(f"={release}", "cpu" if provider == "cpu" else r"cuda(12\d)?")
    versions = json.loads(
        output_of("npm", "view", "--json", f"onnxruntime-node@{release}", "version")
    )
    return f"onnxruntime-node@{versions if isinstance(versions, str) else versions[-1]}"


@dataclass
class Build:
    provider: str
    python: Path  # of this release, or of the last one before it that has a Python package
    library: Path | None = None  # for a GPU
    environment: dict[str, str] = field(default_factory=dict)

    def registry(self) -> Any:
        return json.loads(output_of(self.python, HERE / "registry.py", **self.environment))

    def open(self, model: Path, capture: bool = False) -> subprocess.CompletedProcess[str]:
        """For a GPU, its output lists the kernels."""
        command: list[str | Path] = [self.python, HERE / "registry.py", model]
        if self.library:
            command = [
                BUILD / "list_kernels",
                self.library,
                self.provider,
                str(int(capture)),
                model,
            ]
        environment = ENVIRONMENT | self.environment
        return subprocess.run(command, env=environment, capture_output=True, text=True)


def python_build(package: str, home: Path) -> Path:
    """Without NVIDIA's libraries, which are gigabytes."""
    folder = home / package.replace("=", "-")
    if not package.endswith("_cpu"):
        minor = re.findall(r"=py3(\d+)", package)[0]
        install(folder, f"python=3.{minor}", f"python_abi=3.{minor}=*_cp3{minor}", "numpy")
    return install(folder, package, *([] if package.endswith("_cpu") else ["--no-deps"]))


def stand_in_for_nvidia(provider: Path, folder: Path) -> None:
    imported = output_of("nm", "--dynamic", "--undefined-only", provider)
    looked_up = output_of("strings", provider)  # cuDNN and the driver are opened by name
    names = {
        *re.findall(r"\b((?:__)?cu\w+)", imported),
        *re.findall(r"(?m)^cu(?:dnn)?[A-Z]\w*$", looked_up),
    }
    folder.mkdir(exist_ok=True)
    source = folder / "succeed.cc"
    line = 'extern "C" __attribute__((weak)) long {}() {{ return 0; }}\n'
    source.write_text("".join(map(line.format, sorted(names))))
    for name in NVIDIA:
        output_of(
            *(os.environ["CXX"], "-shared", "-fPIC", "-o", folder / f"lib{name}", source),
            f"-Wl,-soname,lib{name},--default-symver",
            f"-Wl,--whole-archive,{BUILD / 'libcuda_stand_in.a'},--no-whole-archive",
        )


def prepare(provider: str, release: str, package: str, home: Path) -> Build:
    if provider == "webgpu":
        folder = home / package
        output_of("npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, package)
        vulkan = install(home / "vulkan", "mesa-lavapipe", "libvulkan-loader")
        drivers = vulkan / "share/vulkan/icd.d/lvp_icd.x86_64.json"
        older = newest_conda_package(f"<={release}.99", r"cpu|cuda(12\d)?")
        donor = prepare("cpu" if older.endswith("_cpu") else "cuda", release, older, home)
        paths = filter(None, [str(vulkan / "lib"), donor.environment.get("LD_LIBRARY_PATH")])
        return Build(
            provider,
            donor.python,
            next(folder.glob("**/linux/x64/libonnxruntime.so.1*")),
            {"LD_LIBRARY_PATH": ":".join(paths), "VK_DRIVER_FILES": str(drivers)},
        )
    folder = python_build(package, home)
    if provider == "cpu":
        return Build(provider, folder / "bin/python")
    library = next(folder.glob("lib/python*/site-packages/onnxruntime/capi/libonnxruntime.so.1*"))
    stand_in_for_nvidia(library.with_name("libonnxruntime_providers_cuda.so"), folder / "stand-in")
    environment = {"LD_LIBRARY_PATH": f"{folder}/stand-in:{folder}/lib"}
    return Build(provider, folder / "bin/python", library, environment)
