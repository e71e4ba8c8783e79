"""Which line made a finding, in models that PyTorch's two exporters wrote."""

import json

import onnx
import pytest
from conftest import ROOT
from fake_forge import NUMBER, GitHub, GitLab
from perf_models import build, layers
from posting import actions_job
from report_schema import validated

EXPORTED = ROOT / "examples/exported"
CODE = (ROOT / "examples/pytorch/model.py").read_text()
CONFIG = "files: net.onnx\nfail_on: never"


def exported(name, edit=lambda trace: trace):
    """`edit` rewrites each stack trace."""
    model = onnx.load(EXPORTED / f"{name}.onnx")
    for node in model.graph.node:
        for entry in node.metadata_props:
            if entry.key.endswith("stack_trace"):
                entry.value = edit(entry.value)
    return model.SerializeToString()


@pytest.fixture
def tidy_up(repo):
    """Commits the demo's pull request, with the code at `path`. Gives both commits."""

    def commit(path="model.py", exporter="", edit=lambda trace: trace, save=str.encode, folder=""):
        repo.write({"model.py": CODE})
        repo.git("apply", EXPORTED / "tidy-up.patch")
        tidied = (repo.path / "model.py").read_text()
        repo.write({"model.py": None})
        return repo.change(
            CONFIG.replace("net.onnx", f"{folder}net.onnx"),
            {path: save(CODE), f"{folder}net.onnx": exported(f"{exporter}base", edit)},
            {path: save(tidied), f"{folder}net.onnx": exported(f"{exporter}tidied", edit)},
        )

    return commit


def findings_of(report):
    return report["models"][0]["sub_models"][0]["findings"]


def bug_in(report):
    (bug,) = (finding for finding in findings_of(report) if finding["effect"] != "same")
    assert bug["summary"].startswith("Softmax: axis")
    return bug


def code_at(repo, source):
    lines = (repo.path / source["path"]).read_text("utf-8-sig").splitlines()
    return lines[source["line"] - 1].strip()


def test_each_finding_points_at_the_line_that_changed(repo, tidy_up):
    tidy_up()
    found = findings_of(validated(repo.run("--format=json").stdout))
    assert all(f["sources"][0]["changed"] and f["sources"][0]["side"] == "head" for f in found)
    assert {code_at(repo, f["sources"][0]): f["effect"] for f in found} == {
        "weights = scores.softmax(dim=1)": "different",
        "scores = q @ k.transpose(-2, -1) * self.size**-0.5": "same",
        "h = nn.functional.gelu(h)": "same",
        "pooled = x.mean(dim=1)": "same",
    }


def test_the_code_may_lie_outside_the_folder_of_a_committed_model(repo, tidy_up):
    tidy_up(path="src/model.py", folder="models/")
    source = bug_in(repo.report())["sources"][0]
    assert (source["path"], source["changed"]) == ("src/model.py", True)


def test_the_outermost_module_is_not_placed_in_the_layer_before_it(repo, tidy_up):
    tidy_up()
    (pooling,) = (f for f in findings_of(repo.report()) if "ReduceMean" in f["summary"])
    assert "blocks" not in pooling["where"]


@pytest.mark.parametrize(
    ("path", "traced"),
    [
        ("src/zoo/model.py", "/ci/src/zoo/model.py"),
        ("src/zoo/model.py", "/venv/lib/python3.12/site-packages/zoo/model.py"),
        ("zoo/model.py", "C:\\Users\\me\\zoo\\model.py"),
        ("my zoo/módel.py", "/app/my zoo/módel.py"),
    ],
)
def test_a_trace_from_anywhere_leads_to_the_tracked_file(repo, tidy_up, path, traced):
    tidy_up(path, edit=lambda trace: trace.replace("/src/model.py", traced))
    source = bug_in(repo.report())["sources"][0]
    assert (source["path"], code_at(repo, source)) == (path, "weights = scores.softmax(dim=1)")


@pytest.mark.parametrize(
    "save",
    [
        lambda code: code.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda code: ("# A header that the exported copy lacks.\n" + code).encode(),
    ],
    ids=["windows", "shifted"],
)
def test_code_as_people_save_it(repo, tidy_up, save):
    tidy_up(save=save)
    assert code_at(repo, bug_in(repo.report())["sources"][0]) == "weights = scores.softmax(dim=1)"


def test_without_traces_the_class_gives_the_lines(repo, tidy_up):
    tidy_up(edit=lambda trace: "")
    assert {code_at(repo, s) for s in bug_in(repo.report())["sources"] if s["side"] == "head"} == {
        "weights = scores.softmax(dim=1)",
        "scores = q @ k.transpose(-2, -1) * self.size**-0.5",
    }


def test_with_the_older_exporter_the_diff_gives_the_line(repo, tidy_up):
    tidy_up(exporter="traced-")
    bug = bug_in(repo.report())
    assert bug["where"] == "blocks.{0-1}.attention"
    assert [code_at(repo, s) for s in bug["sources"]] == ["weights = scores.softmax(dim=1)"]


@pytest.mark.parametrize("traced", ["/etc/passwd", "../../untracked.py", "/app/untracked.py"])
def test_only_a_tracked_file_is_named(repo, tidy_up, traced):
    tidy_up(edit=lambda trace: trace.replace("/src/model.py", traced))
    repo.write({"untracked.py": CODE})
    report = repo.report("--head", "HEAD")
    assert {s["path"] for f in findings_of(report) for s in f["sources"]} == {"model.py"}


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_diff_shows_a_short_path(archdiff, form):
    shown = archdiff("diff", "base.onnx", "tidied.onnx", "--format", form, cwd=EXPORTED).stdout
    assert "model.py:19" in shown
    assert "/src" not in shown and "site-packages" not in shown and "changed in" not in shown


def test_a_model_exported_in_training_mode_is_noted(archdiff):
    done = archdiff("diff", "base.onnx", "training.onnx", "--format=json", cwd=EXPORTED)
    sub_model = json.loads(done.stdout)["models"][0]["sub_models"][0]
    assert [note["id"] for note in sub_model["notes"]] == ["training-mode"]
    assert sub_model["results"]["verdict"] == "different"


def in_folder_with_marks(trace):
    return trace.replace("/src/", "/src/a,b (1)/")


def test_github_gets_a_link_and_an_annotation(archdiff, repo, tidy_up, tmp_path):
    _, head = tidy_up("a,b (1)/model.py", edit=in_folder_with_marks)
    with GitHub() as github:
        github.head = head
        job = actions_job(github, tmp_path) | {"GITHUB_SHA": head}
        done = archdiff("run", cwd=repo.path, env=job)
    address = f"{github.origin}/acme/models/blob/{head}/a%2Cb%20%281%29/model.py#L19"
    assert f"[`a,b (1)/model.py:19`]({address})" in github.bodies[0]
    (annotation,) = (line for line in done.stderr.splitlines() if line.startswith("::"))
    assert annotation.startswith("::warning file=a%2Cb (1)/model.py,line=19,title=")
    assert "Softmax: axis -1 → 1" in annotation


@pytest.fixture
def posted_to_gitlab(archdiff, repo, tidy_up, tmp_path):
    """The first comment for the saved report, once `edit` has changed the bug's source."""
    _, head = tidy_up()

    def post(**edit):
        report = repo.report()
        bug = bug_in(report)
        bug["sources"] = [bug["sources"][0] | edit]
        (tmp_path / "report.json").write_text(json.dumps(report))
        with GitLab() as gitlab:
            gitlab.head = head
            job = gitlab.variables | {
                "GITLAB_CI": "true",
                "CI_PROJECT_ID": "acme/models",
                "CI_PROJECT_URL": f"{gitlab.origin}/acme/models",
                "CI_MERGE_REQUEST_IID": str(NUMBER),
            }
            archdiff("comment", "report.json", env=job)
        cause = next(line for line in gitlab.bodies[0].splitlines() if "`axis`" in line)
        return cause.replace(gitlab.origin, "").replace(head, "HEAD")

    return post


def test_gitlab_gets_a_link_from_a_saved_report(posted_to_gitlab):
    link = "[`model.py:19`](/acme/models/-/blob/HEAD/model.py#L19)"
    assert posted_to_gitlab().endswith(f"changed in {link}: `weights = scores.softmax(dim=1)`")


@pytest.mark.parametrize("path", ["../../../other/project", "/etc/passwd", "a//b.py"])
def test_a_forged_path_gets_no_link(posted_to_gitlab, path):
    bug = posted_to_gitlab(path=path)
    assert "](" not in bug and "/etc" not in bug


BLOCK = """from helpers import activate
class Block:
    def __init__(self, config):
        self.slope = config.slope
    def forward(self, x):
        step = activate
        y = step(x, self.slope)
        return y
def unused():
    return 1
"""
HELPERS = """GAIN = 2
def activate(x, slope):
    return inner(x * GAIN, slope)
def inner(x, slope):
    return leak(x, slope)
"""
FILES = {
    "block.py": BLOCK,
    "helpers.py": HELPERS,
    "config.json": '{\n"slope": 7,\n"other": 0.25\n}',
}


@pytest.fixture
def blamed(repo):
    """The first source of the finding "LeakyRelu: alpha 0.25 → 0.5", after edits to FILES."""

    def leaky(alpha, traced):
        model = build(f"(float[n] x) => (float[n] y) {{ y = LeakyRelu<alpha = {alpha}>(x) }}")
        trace = 'File "/app/block.py", line 7, in forward\n    y = step(x, self.slope)'
        if traced:
            model.graph.node[0].metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
        return {"net.onnx": model.SerializeToString()}

    def run(*edits, traced=True):
        files = FILES | {"tests/test_block.py": "# none yet"}
        edited = files | {"tests/test_block.py": "assert leak(0.5)"}
        for name, old, new in edits:
            edited[name] = edited[name].replace(old, new)
        repo.change(CONFIG, files | leaky(0.25, traced), edited | leaky(0.5, traced))
        sources = findings_of(repo.report())[0]["sources"]
        return f"{sources[0]['path']}:{sources[0]['line']}" if sources else None

    return run


BESIDE = ("block.py", "return 1", "return 2")


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (("helpers.py", "leak(x, slope)", "leak(x, 2 * slope)"), "helpers.py:5"),
        (("helpers.py", "GAIN = 2", "GAIN = 3"), "helpers.py:1"),
        (("config.json", "7", "14"), "config.json:2"),
        (("config.json", "0.25", "5e-1"), "config.json:3"),
        (("config.json", "0.25", "9"), "block.py:7"),
    ],
)
def test_the_diff_tells_what_a_trace_does_not(blamed, edit, line):
    assert blamed(edit, BESIDE) == line


def test_the_only_hunk_is_the_cause_even_without_a_trace(blamed):
    assert blamed(BESIDE, traced=False) == "block.py:10"


def test_new_weights_are_not_put_down_to_it(repo):
    base, head = (build(layers(seeds)).SerializeToString() for seeds in (range(5), range(5, 10)))
    repo.change(CONFIG, {"net.onnx": base, "a.py": "a = 1"}, {"net.onnx": head, "a.py": "a = 2"})
    assert findings_of(repo.report())[0]["sources"] == []
