"""`archdiff run` as a CI job: what it posts, what it tells the runner, and what a fork gets."""

import json
import subprocess

import pytest
from fake_forge import NUMBER, TOKEN, GitHub, GitLab, Reply
from posting import actions_job, chain, commit, step_outputs

EXPORT = 'export: cp *.onnxtxt "$ARCHDIFF_OUT"'
FORK = {"id": 2, "full_name": "eve/models"}


@pytest.fixture
def repository(tmp_path):
    return tmp_path / "repository"


@pytest.fixture
def commits(repository, environment):
    """Base, and a head in which the model has twice the nodes."""
    files = {".archdiff.yml": EXPORT, "50%.onnxtxt": chain("Relu")}
    base = commit(repository, files, environment)
    return base, commit(repository, {"50%.onnxtxt": chain("Relu", "Exp")}, environment, "feature")


@pytest.fixture
def github(commits):
    with GitHub() as server:
        server.head = commits[1]
        yield server


@pytest.fixture
def run(archdiff, github, repository, tmp_path):
    def job(*flags, status, name="pull_request", env=None, **event):
        variables = actions_job(github, tmp_path, name, **event) | {"GITHUB_SHA": github.head}
        return archdiff("run", *flags, cwd=repository, env=variables | (env or {}), status=status)

    return job


def annotations(done):
    return [line for line in done.stderr.splitlines() if line.startswith("::")]


def test_posts_and_tells_the_runner(github, run, tmp_path):
    done = run("--format=json", "--report-dir", tmp_path / "report", status=1)
    assert json.loads(done.stdout)["pull_request"] == {"number": NUMBER, "head_sha": github.head}
    urls = [github.as_json(comment)["html_url"] for comment in github.comments]
    assert step_outputs(tmp_path) == {
        "severity": "moderate",
        "changed": "true",
        "results": "different",
        "regression": "true",
        "report-dir": str(tmp_path / "report"),
        "architecture-comment-url": urls[0],
        "performance-comment-url": urls[1],
    }
    summary = (tmp_path / "summary.md").read_text()
    assert all(body.split("\n", 1)[1] in summary for body in github.bodies)
    assert annotations(done) == [
        "::error title=archdiff%3A regression::50%25: num_nodes grew from 1 to 2"
    ]


@pytest.mark.parametrize(("side", "status"), [("neither", 0), ("base", 0), ("head", 2)])
def test_a_failed_side_is_not_told_as_unchanged(run, tmp_path, side, status):
    export = f"test $ARCHDIFF_SIDE != {side} && echo '{chain('Relu')}' > $ARCHDIFF_OUT/m.onnxtxt"
    run("--dry-run", "--export", export, status=status)
    assert step_outputs(tmp_path)["changed"] == ("false" if side == "neither" else "true")


def test_an_output_cannot_be_forged_by_a_line_break(run, tmp_path):
    folder = tmp_path / "a\nEND\nchanged=false"
    run("--dry-run", "--report-dir", folder, status=1)
    assert f"report-dir<<END_\n{folder}\nEND_\n" in (tmp_path / "outputs").read_text()


def test_a_failed_export_is_annotated_and_leaks_no_token(github, run):
    copies = {"COPY": f"https://x:{TOKEN}@host", "INPUT_GITHUB-TOKEN": "other", "INPUT_SIZE": "3"}
    export = "env | grep -e COPY -e INPUT_ -e _TOKEN; exit 3"
    done = run("--export", export, status=2, env=copies)
    assert annotations(done)[0].startswith("::error title=archdiff%3A head failed::")
    assert "INPUT_SIZE=3" in github.bodies[0]
    assert "COPY=" not in github.bodies[0] and "TOKEN=" not in github.bodies[0]


@pytest.mark.parametrize("shown_in_event", [True, False])
def test_the_label_passes_the_gate(github, run, shown_in_event):
    unlabelled = {"pull_request": github.pull()}  # what a job that is run again still gets
    github.labels = ["Archdiff:Accept"]
    done = run(status=0, **({} if shown_in_event else unlabelled))
    assert "archdiff:accept" in github.bodies[0] + github.bodies[1]
    assert annotations(done)[0].startswith("::notice ")


def test_the_label_holds_in_a_merge_queue(github, run, commits):
    ref = f"refs/heads/gh-readonly-queue/main/pr-{NUMBER}-{commits[0]}"
    group = {"base_sha": commits[0], "head_sha": commits[1], "head_ref": ref}
    run(name="merge_group", merge_group=group, status=1)
    github.labels = ["archdiff:accept"]
    run(name="merge_group", merge_group=group, status=0)
    assert github.writes == []


@pytest.mark.parametrize(
    ("head_repository", "actor", "status"),
    [(FORK, "eve", 0), (None, "eve", 0), ({"id": 1}, "dependabot[bot]", 0), ({"id": 1}, "ada", 2)],
)
def test_a_read_only_token_is_expected_only_of_outsiders(
    github, run, tmp_path, head_repository, actor, status
):
    github.read_only, github.head_repository = True, head_repository
    done = run("--fail-on=never", status=status, env={"GITHUB_ACTOR": actor})
    assert ("pull-requests: write" if status else "job summary") in done.stderr
    assert "Exp" in (tmp_path / "summary.md").read_text() and "Exp" in done.stdout
    assert github.writes == ["POST"]


def test_a_fork_does_not_excuse_other_failures(github, run):
    github.head_repository = FORK
    github.fail("POST", "comments", Reply(422))
    run("--fail-on=never", status=2)


def test_a_shard_leaves_posting_to_comment(archdiff, github, run, tmp_path):
    for i in (1, 2):
        run(f"--shard={i}/2", "--fail-on=never", "--report-dir", tmp_path / f"all/{i}", status=0)
    assert github.requests == []
    merged = archdiff("comment", "all", env=actions_job(github, tmp_path))
    assert "Exp" in github.bodies[0]
    assert merged.stdout == run("--dry-run", "--fail-on=never", status=0).stdout


def test_a_merge_request_pipeline(archdiff, commits, repository):
    with GitLab() as gitlab:
        gitlab.head = commits[1]
        job = gitlab.variables | {
            "CI_COMMIT_SHA": commits[1],
            "CI_PROJECT_ID": "43",  # the fork's
            "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "43",
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": str(NUMBER),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": commits[0],
            "CI_MERGE_REQUEST_LABELS": "bug,archdiff:accept",
        }
        archdiff("run", cwd=repository, env=job | {"GITLAB_TOKEN": ""})
        assert gitlab.requests == []
        done = archdiff("run", cwd=repository, env=job)
        assert len(gitlab.comments) == 2 and "Exp" in gitlab.bodies[0]
        assert f"merge_requests/7#note_{gitlab.comments[0]['id']}" in done.stderr


@pytest.mark.parametrize("method", ["squash", "rebase"])
def test_a_merge_train_blames_no_one_elses_commit(
    archdiff, commits, repository, environment, method
):
    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
        return subprocess.check_output(command, cwd=repository, env=environment, text=True).strip()

    git("switch", "--quiet", "main")
    ahead = commit(repository, {"theirs.onnxtxt": chain("Tanh")}, environment, "train")
    git("cherry-pick", commits[1])
    if method == "squash":  # and then a merge commit
        squashed = git("rev-parse", "HEAD")
        git("reset", "--hard", ahead)
        git("merge", "--no-ff", "--message=Merge", squashed)
    with GitLab() as gitlab:
        gitlab.head = commits[1]
        job = gitlab.variables | {
            "CI_COMMIT_SHA": git("rev-parse", "HEAD"),
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": str(NUMBER),
            "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": commits[0],
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": commits[1],
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ahead,
        }
        report = json.loads(
            archdiff("run", "--format=json", cwd=repository, env=job, status=1).stdout
        )
        assert len(gitlab.comments) == 2
    assert report["base"]["sha"] == ahead
    assert [model["severity"] for model in report["models"]] == ["moderate", "none"]


def test_a_protected_variable_is_named_as_the_likely_cause(archdiff, commits, repository):
    with GitLab() as gitlab:
        job = gitlab.variables | {
            "GITLAB_TOKEN": "",
            "CI_COMMIT_SHA": commits[1],
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": str(NUMBER),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": commits[0],
        }
        error = archdiff("run", cwd=repository, env=job, status=2).stderr
    assert "Protect variable" in error and "paid plan" in error


def test_any_other_ci(archdiff, github, repository):
    place = ["--repo=acme/models", f"--pr={NUMBER}", f"--api-url={github.url}", "--base=main"]
    done = archdiff("run", *place, cwd=repository, env={"GH_TOKEN": TOKEN}, status=1)
    assert len(github.comments) == 2 and annotations(done) == []


def test_any_other_ci_learns_of_a_fork_from_the_api(archdiff, github, repository):
    github.read_only, github.head_repository = True, FORK
    flags = ["--repo=acme/models", f"--pr={NUMBER}", "--base=main", "--fail-on=never"]
    assert "read-only" in archdiff("run", *flags, cwd=repository, env=github.variables).stderr


def test_any_other_ci_may_test_a_merge_of_its_own(archdiff, github, repository, environment):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=repository, env=environment, check=True)

    def run():
        flags = ["--repo=acme/models", f"--pr={NUMBER}", "--base=main", "--fail-on=never"]
        archdiff("run", *flags, cwd=repository, env=github.variables)

    git("switch", "--detach", "main")
    git("merge", "--no-ff", "--no-edit", "feature")
    run()
    assert "Exp" in github.bodies[0]

    github.comments.clear()
    github.head = "e" * 40
    run()
    assert github.comments == []
