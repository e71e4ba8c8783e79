"""Posting to a real forge. scripts/test installs it, and names it in GITEA."""

import json
import os
import re

import pytest
from gitea import DIRECT, Gitea, patiently
from test_sources import CODE, exported

pytestmark = pytest.mark.skipif("GITEA" not in os.environ, reason="scripts/test installs Gitea")


@pytest.fixture(scope="module")
def gitea():
    with Gitea(os.environ["GITEA"]) as server:
        yield server


class PullRequest:
    """A change of the results, in a repository of its own."""

    def __init__(self, gitea, repo):
        self.gitea, self.repo, self.name = gitea, repo, f"bot/{repo.path.parent.name}"
        self.path = f"/repos/{self.name}"
        _, self.head = repo.change(
            "files: net.onnx\nfail_on: drift",
            {"model.py": CODE, "net.onnx": exported("base")},
            {"net.onnx": exported("tidied")},
        )
        gitea.api("/user/repos", name=repo.path.parent.name, default_branch="main")
        remote = gitea.url.replace("//", f"//bot:{gitea.token}@")
        repo.git("push", f"{remote}/{self.name}.git", "main", "topic")
        self.pull = patiently(
            lambda: gitea.api(f"{self.path}/pulls", head="topic", base="main", title="Tidy up")
        )

    def run(self, scopes, status=1):
        address = f"--api-url={self.gitea.url}/api/v1", f"--repo={self.name}", "--pr=1"
        return self.repo.archdiff(
            *("run", "--base=main", "--head=topic", *address),
            cwd=self.repo.path,
            env={"GITHUB_TOKEN": self.gitea.new_token(scopes)},
            status=status,
        )

    def comments(self):
        return self.gitea.api(f"{self.path}/issues/1/comments")

    def accept(self):
        label = self.gitea.api(f"{self.path}/labels", name="archdiff:accept", color="#008000")
        self.gitea.api(f"{self.path}/issues/1/labels", labels=[label["id"]])


@pytest.fixture
def pull(gitea, repo):
    return PullRequest(gitea, repo)


@pytest.mark.parametrize("scopes", ["write:issue,read:repository,read:user", "write:issue"])
def test_two_comments_are_kept_up_to_date(gitea, pull, scopes):
    pull.run(scopes)
    first = [comment["id"] for comment in pull.comments()]
    pull.accept()
    pull.run(scopes + ",read:repository", status=0)
    architecture, performance = pull.comments()
    assert [architecture["id"], performance["id"]] == first
    assert "Accepted" in architecture["body"]
    # Ids count up, so none was posted and deleted in between, beyond the label's own event.
    assert gitea.api(f"{pull.path}/issues/1/comments", body="Next")["id"] == first[-1] + 2
    assert not gitea.api(f"{pull.path}/issues/1/reactions")


def test_a_source_link_leads_to_its_line(gitea, pull):
    pull.run("write:issue")
    link = re.search(r"\]\(<?([^)>]*model\.py#L\d+)", pull.comments()[0]["body"])[1]
    assert link.startswith(f"{gitea.url}/{pull.name}/")
    with DIRECT.open(link) as page:
        assert b"softmax" in page.read()


def test_a_label_that_the_token_cannot_see_is_not_passed_over_in_silence(pull):
    pull.accept()
    assert "read:repository" in pull.run("write:issue").stderr


def test_a_job_needs_no_flags(gitea, pull, tmp_path):
    event = {"action": "synchronized", "number": 1, "pull_request": pull.pull}
    (tmp_path / "event.json").write_text(json.dumps(event))
    pull.repo.git("remote", "add", "origin", f"{gitea.url}/{pull.name}.git")
    job = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": f"{gitea.url}/api/v1",
        "GITHUB_SERVER_URL": f"{gitea.url}/",
        "GITHUB_REPOSITORY": pull.name,
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_REF": "refs/pull/1/head",
        "GITHUB_SHA": pull.head,
        "GITHUB_TOKEN": gitea.token,
    }
    pull.repo.archdiff("run", cwd=pull.repo.path, env=job, status=1)
    assert f"{gitea.url}/{pull.name}/src/commit/{pull.head}/model.py" in pull.comments()[0]["body"]
