"""Serves what was installed from the user's checkout out of one side's checkout instead.

Python runs this at its start, because its folder is first in PYTHONPATH. Without it, both sides
would import the code that `pip install -e` or `pip install` took from head.

As a script, it prints a folder that a Python which does not run it would import for both sides.
"""

from __future__ import annotations

import atexit
import filecmp
import importlib.util
import json
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlparse

HERE = Path(__file__).parent
SCRATCH = HERE.parent.parent
OWN = HERE.parent / "checkout"
SIDES = [SCRATCH / side / "checkout" for side in ("base", "head")]
TOP = Path(os.fsdecode((HERE / "top").read_bytes()))


def under(path: Path, folder: Path) -> Path | None:
    return path.relative_to(folder) if folder == path or folder in path.parents else None


def in_checkout(path: str | Path) -> Path | None:
    """From the top of the user's checkout, if it lies there."""
    real = Path(os.path.realpath(path))
    is_ours = under(Path(os.path.abspath(path)), SCRATCH) or under(real, SCRATCH.resolve())
    return None if is_ours else under(real, TOP)


def is_tracked(path: Path | None) -> bool:
    """Unlike a virtual environment, or a clone that the job put there."""
    return path is not None and any((side / path).exists() for side in SIDES)


def installs(folder: str) -> Iterator[tuple[Path, Path]]:
    """The metadata of each package in a folder that came from the checkout, and from where."""
    for note in Path(folder).glob("*.dist-info/direct_url.json"):
        try:
            url = urlparse(json.loads(note.read_bytes())["url"])
        except (OSError, ValueError, KeyError):
            continue
        source = in_checkout(unquote(url.path)) if url.scheme == "file" else None
        if source is not None and (TOP / source).is_file():  # a wheel, built from somewhere in it
            yield note.parent, Path()
        elif source is not None and is_tracked(source):
            yield note.parent, source


def files_of(metadata: Path) -> list[Path]:
    lines = (metadata / "RECORD").read_text(encoding="utf-8").splitlines()
    return [Path(line.rsplit(",", 2)[0].strip('"')) for line in lines]


def explain_absence(name: str, place: Path) -> None:
    """Of a compiled or generated part. It stands last in the log, in case the import was needed."""
    has_project = (p for p in (place, *place.parents) if (OWN / p / "pyproject.toml").exists())
    atexit.register(
        print,
        f"archdiff: {name} is installed, but is in no checkout. Install its package for each side, "
        'with this in .archdiff.yml: setup: python -m venv --system-site-packages "$ARCHDIFF_ENV" '
        f"&& pip install {os.path.join('.', *next(has_project, Path()).parts)}",
        file=sys.stderr,
    )


class OwnCode:
    """Asks the other finders, and turns their answer to this side's copy."""

    def __init__(self) -> None:
        self.copies: dict[Path, tuple[Path, Path]] = {}  # a file: its source folder, and its name
        self.scanned: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in others if hasattr(f, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            self.look_in_install(name, path or ())
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        own = self.own_copy(name, Path(spec.origin))
        return spec if own is None else importlib.util.spec_from_file_location(name, own)

    def own_copy(self, name: str, file: Path) -> Path | None:
        """None for a file that is not from the checkout."""
        self.scan()
        if file in self.copies:
            source, tail = self.copies[file]
            found = [p for p in (OWN / source).rglob(str(tail)) if not self.is_built(p)]
            # A wheel in the checkout may as well be another project's.
            if found or not any(any((side / source).rglob(tail.parts[0])) for side in SIDES):
                return min(found, key=lambda p: len(p.parts), default=None)
            explain_absence(name, source)
        else:
            place = in_checkout(file)
            is_inner = place is not None and is_tracked(place.parent)
            if place is None or not (is_tracked(place) or is_inner):
                return None
            if (OWN / place).exists():
                return OWN / place
            if not is_tracked(place):
                explain_absence(name, place)
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    @staticmethod
    def is_built(file: Path) -> bool:
        return not {"build", "site-packages"}.isdisjoint(file.relative_to(OWN).parts[:-1])

    def scan(self) -> None:
        for folder in {str(entry) for entry in sys.path} - self.scanned:
            self.scanned.add(folder)
            for metadata, source in installs(folder):
                self.copies.update({folder / tail: (source, tail) for tail in files_of(metadata)})

    def look_in_install(self, name: str, path: Sequence[str]) -> None:
        for place in filter(None, (under(Path(folder), OWN) for folder in path)):
            package = Path(*name.split(".")[:-1])
            copies = {
                file.parent for file, (_, tail) in self.copies.items() if tail.parent == package
            }
            if PathFinder.find_spec(name, [str(p) for p in (TOP / place, *copies)]) and (
                not PathFinder.find_spec(name, [str(side / place) for side in SIDES])
            ):
                explain_absence(name, place)


def serve() -> None:
    for at, entry in enumerate(sys.path):
        place = in_checkout(entry) if entry else None
        if place is not None and is_tracked(place):
            sys.path[at] = str(OWN / place)
    sys.meta_path.insert(0, OwnCode())
    if "ARCHDIFF_OUT" in os.environ:
        (HERE / Path(os.environ["ARCHDIFF_OUT"]).name).touch()

    # The one that this takes the place of.
    spec = PathFinder.find_spec(__name__, [entry for entry in sys.path if Path(entry) != HERE])
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


def differs(folder: Path) -> bool:
    base, head = (side / folder for side in SIDES)
    names = {file.relative_to(side) for side in (base, head) for file in side.rglob("*.py")}
    return any(filecmp.cmpfiles(base, head, [str(name) for name in names], shallow=False)[1:])


def find_shared() -> Path | None:
    entries = [*sys.path, *([] if sys.flags.isolated else [os.getcwd()])]
    own = [entry for entry in entries if under(Path(entry).resolve(), OWN.resolve())]
    for place in map(in_checkout, sys.path):
        is_served = place and any((OWN / place).resolve() == Path(e).resolve() for e in own)
        if place and is_tracked(place) and not is_served and differs(place):
            return place
    for metadata, source in (install for entry in sys.path for install in installs(entry)):
        listing = metadata / "top_level.txt"
        names = (
            set(listing.read_text(encoding="utf-8").split())
            if listing.exists()
            else {Path(file.parts[0]).stem for file in files_of(metadata) if file.suffix == ".py"}
        )
        if not all(PathFinder.find_spec(name, own) for name in names) and differs(source):
            return source
    return None


if __name__ != "__main__":
    serve()
elif shared := find_shared():
    print(shared)
