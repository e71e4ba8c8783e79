"""Code review for ONNX models. All the work is done by the binary in this package.

>>> report = archdiff.compare("old.onnx", "new.onnx")
>>> report.verdict
'different'
"""

from __future__ import annotations

import html
import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from archdiff._binary import find_binary
from archdiff._errors import Error
from archdiff._examples import record, save

__all__ = ["Error", "Finding", "Report", "SourceLine", "assert_same", "compare", "record"]

Verdict = Literal["same", "close", "unknown", "different", "broken"]
Severity = Literal["none", "minor", "moderate", "major"]


@runtime_checkable
class ModelProto(Protocol):
    """As in the onnx package."""

    @property
    def graph(self) -> Any: ...

    def SerializeToString(self) -> bytes: ...


class OnnxProgram(Protocol):
    """What `torch.onnx.export` returns."""

    def save(self, destination: str, /) -> None: ...


FilePath = str | os.PathLike[str]
Model = FilePath | bytes | bytearray | memoryview | ModelProto | OnnxProgram
Example = FilePath | Mapping[str, Any]  # or an array for each input


@dataclass(frozen=True)
class SourceLine:
    side: Literal["base", "head"]
    path: str
    line: int


@dataclass(frozen=True)
class Finding:
    """One change, however many places it was made in."""

    model: str
    sub_model: str
    summary: str
    where: str
    count: int
    severity: Severity
    effect: Verdict | None
    sources: tuple[SourceLine, ...]


@dataclass(frozen=True)
class Report:
    """`str()` gives it as the terminal has it, and a notebook shows its HTML page."""

    verdict: Verdict | None  # None where results are ignored
    severity: Severity
    findings: tuple[Finding, ...]
    json: dict[str, Any] = field(repr=False)  # all of report.json
    text: str = field(repr=False)
    html: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        style = "width: 100%; height: 36em; border: 0"
        page = html.escape(self.html)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def compare(
    base: Model,
    head: Model,
    *,
    ignore: str | Iterable[str] = (),
    dims: Mapping[str, int | str] | None = None,
    sizes: Mapping[str, Mapping[str, int]] | None = None,
    examples: Example | Iterable[Example] | Mapping[str, Mapping[str, Any]] = (),
    targets: str | Iterable[str] = (),
    config: FilePath | None = None,
    runtime: FilePath | None = None,
    measure: bool = False,
    witness_dir: FilePath | None = None,
) -> Report:
    """Runs `archdiff diff`, whose flags the options are. Raises `Error` where that exits 2."""
    flags = [f"--ignore={word}" for word in ([ignore] if isinstance(ignore, str) else ignore)]
    flags += [f"--dim={name}={size}" for name, size in (dims or {}).items()]
    flags += [f"--sizes={name}={_range(name, parts)}" for name, parts in (sizes or {}).items()]
    flags += [f"--target={name}" for name in ([targets] if isinstance(targets, str) else targets)]
    flags += [f"--config={os.fspath(config)}"] if config else []
    flags += [f"--runtime={os.fspath(runtime)}"] if runtime else []
    flags += ["--measure"] if measure else []
    flags += [f"--witness-dir={os.fspath(witness_dir)}"] if witness_dir else []

    with tempfile.TemporaryDirectory(prefix="archdiff-") as scratch:
        folder = Path(scratch)
        sides = [_as_path(base, folder / "base"), _as_path(head, folder / "head")]
        flags += [f"--example={path}" for path in _example_paths(examples, folder / "examples")]
        flags += ["--fail-on=never", f"--report-dir={folder}"]
        done = subprocess.run(
            [find_binary(), "diff", *flags, "--", *sides],
            # In a CI job it would also write the job's summary and outputs.
            env={key: value for key, value in os.environ.items() if not key.startswith("GITHUB_")},
            capture_output=True,
        )

        def readable(output: bytes) -> str:
            return output.decode(errors="replace").replace(f"{folder}/", "")

        if done.returncode != 0:
            raise Error(readable(done.stderr).strip() or f"archdiff ended with {done.returncode}")
        data = json.loads(readable((folder / "report.json").read_bytes()))
        page = readable((folder / "report.html").read_bytes())

    parts = [(model, part) for model in data["models"] for part in model["sub_models"]]
    # Such as that weights were not compared, which a passing test would otherwise hide.
    for model, part in parts:
        for warning in part["warnings"]:
            warnings.warn(f"{model['name']}: {warning}", stacklevel=2)
    return Report(
        verdict=data.get("results", {}).get("verdict"),
        severity=data["severity"],
        findings=tuple(_finding(model, part, f) for model, part in parts for f in part["findings"]),
        json=data,
        text=readable(done.stdout),
        html=page,
    )


def assert_same(base: Model, head: Model, **options: Any) -> Report:
    """Raises `AssertionError`, with the report, unless the verdict is `same`.

    The options are those of `compare`. Weights in a missing data file must be ignored on purpose.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    report = compare(base, head, **options)
    if report.verdict != "same":
        raise AssertionError(f"The verdict is {report.verdict}, not same.\n\n{report}")
    parts = [part for model in report.json["models"] for part in model["sub_models"]]
    absent = sorted({file for part in parts for file in part.get("absent_files", ())})
    if absent and "weights" not in report.json.get("ignored", ()):
        raise AssertionError(
            f"The weights were not compared, because {', '.join(absent)} is missing. Put it beside "
            f'the model, or pass ignore=["weights"].\n\n{report}'
        )
    return report


def _example_paths(examples: Any, folder: Path) -> list[str]:
    """Those that are arrays become files in `folder`."""
    if (
        isinstance(examples, Mapping)
        and examples
        and all(isinstance(example, Mapping) for example in examples.values())
    ):
        named = list(examples.items())
    else:
        is_one = isinstance(examples, str | os.PathLike) or (
            isinstance(examples, Mapping) and examples
        )
        named = [(str(at), one) for at, one in enumerate([examples] if is_one else examples, 1)]
    folder.mkdir()
    paths = []
    for name, example in named:
        if isinstance(example, Mapping):
            path = folder / f"{name.replace('/', '_')}.npz"
            save(path, example)
            example = path
        paths.append(os.fspath(example))
    return paths


def _range(name: str, parts: Mapping[str, int]) -> str:
    keys = ("min", "max", "step")
    if not isinstance(parts, Mapping) or not set(parts) <= set(keys):
        raise Error(f"sizes: {name} is no range. Write it as in {{'min': 32, 'step': 32}}.")
    return ":".join(str(parts.get(key, "")) for key in keys)


def _as_path(model: Model, folder: Path) -> str:
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    folder.mkdir()
    path = folder / "model.onnx"
    if isinstance(model, bytes | bytearray | memoryview):
        path.write_bytes(model)
    elif isinstance(model, ModelProto):
        if any(tensor.data_location == tensor.EXTERNAL for tensor in model.graph.initializer):
            raise Error(f"{folder.name}: its external data is not loaded. Give its path instead.")
        path.write_bytes(model.SerializeToString())
    elif hasattr(model, "save"):
        model.save(str(path))
    else:
        raise TypeError(
            f"{folder.name}: {type(model).__name__} is no model. Give a path, bytes, an "
            "onnx.ModelProto, or what torch.onnx.export returns with dynamo=True."
        )
    return str(path)


def _finding(model: dict[str, Any], part: dict[str, Any], finding: dict[str, Any]) -> Finding:
    return Finding(
        model=model["name"],
        sub_model=part["name"],
        summary=finding["summary"],
        where=finding["where"],
        count=finding["count"],
        severity=finding["severity"],
        effect=finding.get("effect"),
        sources=tuple(SourceLine(s["side"], s["path"], s["line"]) for s in finding["sources"]),
    )
