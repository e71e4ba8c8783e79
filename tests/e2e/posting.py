"""What the tests of posting share: small models, saved reports of them, and CI events."""

import json
import subprocess

from fake_forge import HEAD, NUMBER

BASE = "8d492d9" + "b" * 33
ARCHITECTURE, PERFORMANCE = "<!-- archdiff:architecture -->", "<!-- archdiff:performance -->"


def chain(*ops):
    """A model, in ONNX's text syntax, that applies `ops` in turn."""
    values = ["x", *(f"t{i}" for i in range(len(ops) - 1)), "y"]
    nodes = "\n".join(f"{values[i + 1]} = {op}({values[i]})" for i, op in enumerate(ops))
    return f'<ir_version: 10, opset_import: ["": 21]> g (float[2] x) => (float[2] y) {{\n{nodes}}}'


def save_report(archdiff, folder, *ops, name="net", gates="never", **fields):
    """The report of `Relu` becoming `ops`, with `fields` in place of its own."""
    for side, text in (("base", chain("Relu")), ("head", chain(*ops))):
        (folder / side).mkdir(parents=True, exist_ok=True)
        (folder / side / f"{name}.onnxtxt").write_text(text)
    done = archdiff(
        "diff", "base", "head", "--format=json", "--fail-on", gates, cwd=folder, status=None
    )
    commits = {
        "base": {"sha": BASE},
        "head": {"sha": "d" * 40},
        "pull_request": {"number": NUMBER, "head_sha": HEAD},
    }
    path = folder / "report.json"
    path.write_text(json.dumps(json.loads(done.stdout) | commits | fields))
    return path


def actions_job(github, folder, name="pull_request", **event):
    """The variables of a GitHub Actions job. By default its event is about `github`'s request."""
    event = event or {"number": NUMBER, "pull_request": github.pull()}
    repository = {"id": 1, "full_name": "acme/models", "default_branch": "main"}
    (folder / "event.json").write_text(json.dumps(event | {"repository": repository}))
    return github.variables | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_SERVER_URL": github.origin,
        "GITHUB_REPOSITORY": "acme/models",
        "GITHUB_RUN_ID": "99",
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_OUTPUT": str(folder / "outputs"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }


def step_outputs(folder):
    return dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines())


def commit(folder, files, environment, branch=None):
    """Commits `files`, on a new branch if one is named, in a repository made if need be."""

    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()

    folder.mkdir(exist_ok=True)
    if not (folder / ".git").exists():
        git("init", "-q", "--initial-branch", branch or "main")
    elif branch:
        git("switch", "-q", "--create", branch)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git("add", "--all")
    git("commit", "-q", "--allow-empty", "--message", "Change")
    return git("rev-parse", "HEAD")
