"""licenses.py TOOLCHAIN PREFIX: gives an installation the licences of the code that is in it."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

COMPILED_IN = {"cli11", "cpp-httplib", "nlohmann_json", "utfcpp", "xxhash"}
IN_A_HEADER = "include/utf8.h"  # the one place where utfcpp's package has its licence
INDEX = "THIRD_PARTY.txt"
NO_TEXT = "text not found"


def texts_of(package: dict[str, Any], toolchain: Path) -> list[Path]:
    """Most packages leave their licence in the installer's cache; the compiler's install theirs."""
    unpacked = Path(package["link"]["source"], "info", "licenses")
    places = ("share/licenses", IN_A_HEADER)
    installed = [toolchain / name for name in package["files"] if name.startswith(places)]
    return [path for path in [*sorted(unpacked.rglob("*")), *installed] if path.is_file()]


def main(toolchain: Path, prefix: Path) -> None:
    shipped = {f"lib/{path.name}" for path in (prefix / "lib" / "archdiff").iterdir()}
    folder = prefix / "share" / "licenses" / "archdiff"
    lines = ["archdiff comes with these conda-forge packages, whose recipes name their sources.\n"]
    for record in sorted((toolchain / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in COMPILED_IN and shipped.isdisjoint(package["files"]):
            continue
        texts = texts_of(package, toolchain)
        for text in texts:
            (folder / package["name"]).mkdir(exist_ok=True)
            shutil.copyfile(text, folder / package["name"] / text.name)
        where = f"see {package['name']}/" if texts else NO_TEXT
        lines.append(f"{package['name']} {package['version']}: {package['license']} ({where})")
    (folder / INDEX).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
