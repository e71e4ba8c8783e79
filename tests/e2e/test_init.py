"""`archdiff init` gives a start that works, and never overwrites."""

import subprocess

import pytest
from posting import chain, commit

WORKFLOW = ".github/workflows/archdiff.yml"
SAVE = "import os, shutil, sys  # writes an onnx file\nshutil.copy('net.txt', {} + '/net.onnxtxt')"

# What a repository holds, and the file that its model comes from.
PROJECTS = {
    "committed": ({"tests/data/bad.onnx": "", "export_onnx.py": "onnx"}, "ml/zoo/net.onnxtxt"),
    "named by its folder": ({}, "it's odd/net/model.onnxtxt"),
    "variable": ({"make.py": SAVE.format("os.environ['ARCHDIFF_OUT']")}, "net.txt"),
    "beside its tests": (
        {
            "export_onnx_test.py": SAVE.format("os.environ['ARCHDIFF_OUT']") + "\nexit(1)",
            "check_onnx_export.py": "import pytest\nonnx.save(ARCHDIFF_OUT)",
            "make.py": SAVE.format("os.environ['ARCHDIFF_OUT']"),
        },
        "net.txt",
    ),
    "flag": (
        {"my tools/export.py": SAVE.format("sys.argv[sys.argv.index('--out') + 1]")},
        "net.txt",
    ),
}


@pytest.mark.parametrize("project", PROJECTS)
def test_what_it_writes_reviews_the_next_change(archdiff, environment, tmp_path, project):
    files, model = PROJECTS[project]
    root = tmp_path / "repository"
    commit(root, files | {model: chain("Relu"), "docs/a.md": ""}, environment, "trunk")
    archdiff("init", cwd=root / "docs")

    workflow = (root / WORKFLOW).read_text()
    assert "branches: [trunk]" in workflow and "labeled" in workflow
    assert ("setup-python" in workflow) == (model == "net.txt")
    subprocess.run(["actionlint", WORKFLOW], cwd=root, check=True)

    (root / model).write_text(chain("Tanh"))
    report = archdiff("run", "--dry-run", "--base=trunk", cwd=root).stdout
    assert "`net`" in report and "Tanh" in report


def test_its_gates_fail_on_a_breakage_or_size_and_only_warn_of_nodes(
    archdiff, environment, tmp_path
):
    def status(model):
        (root / "net.onnxtxt").write_text(model)
        return archdiff("run", "--dry-run", "--base=main", cwd=root, status=None).returncode

    root = tmp_path / "repository"
    base = chain("Abs").replace(" {", " <float[2] k = {1, 2}> {").replace("Abs(x)", "Add(x, k)")
    commit(root, {"net.onnxtxt": base}, environment)
    archdiff("init", cwd=root)
    assert status(base.replace("y = Add(x, k)", "a = Add(x, k) b = Neg(a) y = Neg(b)")) == 0
    assert status(base.replace("Add(x, k)", "Reshape(x, k)")) == 1
    assert (
        status(base.replace("> {", ", float[2] m = {3, 4}> {").replace("Add(x, k)", "Sum(x, k, m)"))
        == 1
    )


def test_never_overwrites(archdiff, tmp_path):
    (tmp_path / ".archdiff.yml").symlink_to("nowhere")
    assert "kept .archdiff.yml" in archdiff("init").stderr
    assert not (tmp_path / "nowhere").exists()
    (tmp_path / WORKFLOW).write_text("mine")
    archdiff("init")
    assert (tmp_path / WORKFLOW).read_text() == "mine"


def test_it_prefers_the_script_at_the_top_and_lists_the_others(archdiff, environment, tmp_path):
    recipe = "import torch\ntorch.onnx.export(model)"
    files = {
        "export.py": "import recipes",
        "recipes/export_bert.py": recipe,
        "recipes/a.py": recipe,
    }
    commit(tmp_path / "repository", files, environment, "main")
    said = archdiff("init", cwd=tmp_path / "repository").stderr
    assert (
        "chose export.py to export; other candidates: recipes/export_bert.py and recipes/a.py"
        in said
    )
    assert "export: python export.py" in (tmp_path / "repository/.archdiff.yml").read_text()
