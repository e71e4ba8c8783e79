"""A package that the job installed from the checkout is served from each side's own."""

import json
import sys
import venv
from pathlib import Path

import pytest
from repos import CHANGED, RELU, TANH, outcomes, write

EXPORT = """import os
from zoo.nets.net import NET
open(os.environ["ARCHDIFF_OUT"] + "/n.onnxtxt", "w").write(NET)
"""
FINDER = """import importlib.util, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        file = {folder!r} + "/" + name.replace(".", "/")
        if name.split(".")[0] == "zoo":
            end = ".py" if name.endswith(".net") else "/__init__.py"
            return importlib.util.spec_from_file_location(name, file + end)
sys.meta_path.insert(0, Finder())
"""
PACKAGE = {"zoo/__init__.py": "", "zoo/nets/__init__.py": ""}


def install(repo, how):
    """What pip leaves in a virtual environment, which lies in the checkout too."""
    venv.create(repo.path / ".venv", symlinks=True)
    site = next((repo.path / ".venv/lib").glob("python3.*")) / "site-packages"
    code = repo.path / "python/lib"
    files = {
        "path": {"zoo.pth": str(code)},
        "hook": {"zoo.pth": "import zoo_finder", "zoo_finder.py": FINDER.format(folder=str(code))},
        "copy": PACKAGE | {"zoo/nets/net.py": f"NET = {TANH!r}"},
    }[how]
    metadata = {
        "RECORD": "".join(f"{name},,\n" for name in files),
        "top_level.txt": "zoo",
        "direct_url.json": json.dumps({"url": code.parent.as_uri(), "dir_info": {}}),
    }
    write(site, files | {f"zoo-1.dist-info/{name}": text for name, text in metadata.items()})
    return {"PATH": f"{repo.path}/.venv/bin:{repo.environment['PATH']}"}


def change(repo, command, start=""):
    files = {f"python/lib/{name}": text for name, text in PACKAGE.items()}
    files |= {"python/lib/zoo/__init__.py": start, "python/lib/zoo/nets/net.py": f"NET = {RELU!r}"}
    files |= {"export.py": EXPORT, "export.sh": "python -I export.py", "python/pyproject.toml": ""}
    repo.change(
        f"export: {command}",
        files | {".gitignore": ".venv\n__pycache__\n_built.py"},
        {"python/lib/zoo/nets/net.py": f"NET = {TANH!r}"},
    )


each_install = pytest.mark.parametrize("how", ["path", "hook", "copy"])


@each_install
def test_each_side_gets_its_own_code(repo, how):
    change(repo, "python export.py")
    assert outcomes(repo.report(env=install(repo, how))) == {"n": CHANGED}


@each_install
@pytest.mark.parametrize(
    "command", ["python -I export.py", "PYTHONPATH=. python export.py", "sh export.sh"]
)
def test_a_command_that_is_out_of_reach_stops_the_run(repo, how, command):
    change(repo, command)
    assert "the same code for both sides" in repo.run(env=install(repo, how), status=2).stdout


@pytest.mark.parametrize("how", ["path", "copy"])
def test_unless_it_finds_its_own_code_by_itself(repo, how):
    change(repo, "PYTHONPATH=python/lib python export.py")
    assert outcomes(repo.report(env=install(repo, how))) == {"n": CHANGED}


def test_a_part_that_no_checkout_has_stops_it_too(repo):
    change(repo, "python export.py", start="from . import _built")
    repo.write({"python/lib/zoo/_built.py": ""})
    assert "pip install ./python" in repo.run(env=install(repo, "path"), status=2).stdout


def test_other_code_in_the_checkout_is_left_alone(repo):
    script = "import sitecustomize, vendored\nassert sitecustomize.RAN\n" + EXPORT
    change(repo, f"{Path(sys.executable)} export.py")
    repo.git("switch", "main")
    repo.commit({"export.py": script, ".gitignore": "clone\n__pycache__"})
    repo.git("switch", "topic")
    repo.git("rebase", "main")
    repo.write({"clone/vendored.py": "", "clone/sitecustomize.py": "RAN = True"})
    paths = {"PYTHONPATH": f"{repo.path}/clone:{repo.path}/python/lib"}
    assert outcomes(repo.report(env=paths)) == {"n": CHANGED}
