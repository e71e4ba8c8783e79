import contextlib
import importlib.metadata
from pathlib import Path

from archdiff._errors import Error


def find_binary() -> Path:
    places = [Path(__file__).parent / "bin" / "archdiff"]
    # After `pip install -e .`, this file lies in the clone and the binary with the metadata.
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        package = importlib.metadata.distribution("archdiff")
        places.append(Path(str(package.locate_file("archdiff/bin/archdiff"))))
    for place in places:
        if place.is_file():
            return place
    raise Error(f"{places[0]}: is missing. Install the wheel, or run `pip install .` in the clone.")
