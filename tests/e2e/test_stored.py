"""What users stored with a release still opens. The files in stored/ are never edited."""

import json
from pathlib import Path

import pytest
from diffs import write_model

STORED = Path(__file__).parent / "stored"


def assert_holds(new, old):
    """Fields may be added, and nothing else may differ."""
    if isinstance(old, dict):
        if "deployment_notes" in old:  # which are now among the notes
            old = dict(old)
            old.setdefault("notes", old.pop("deployment_notes"))
        for key in old.keys() - {"schema_version"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_holds(new_item, old_item)
    else:
        assert new == old


@pytest.mark.parametrize("path", sorted(STORED.glob("report-*.json")), ids=lambda path: path.stem)
def test_a_stored_report_opens_whole(archdiff, tmp_path, path):
    flags = ["--dry-run", "--fail-on", "regression", "--report-dir", "again"]
    archdiff("comment", path, *flags, status=None)
    again = json.loads((tmp_path / "again" / "report.json").read_text())
    assert_holds(again, json.loads(path.read_text()))


@pytest.mark.parametrize("path", sorted(STORED.glob("config-*.yml")), ids=lambda path: path.stem)
def test_a_stored_configuration_still_governs(archdiff, tmp_path, path):
    text = "g (float[batch] x) => ({0}[batch] y) {{ y = Cast<to={1}>(x) }}"
    base = write_model(tmp_path / "base.onnx", text.format("float", 1))
    head = write_model(tmp_path / "head.onnx", text.format("int64", 7))
    done = archdiff("diff", base, head, "--config", path, "--format", "json", status=1)
    assert json.loads(done.stdout)["ignored"] == ["weights"]
