"""`archdiff run`: which commits it compares, and what their checkouts hold."""

import base64
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from repos import CHANGED, COPY, RELU, SAME, TANH, chain, outcomes

CONFIG = f"export: {COPY}"


@pytest.fixture
def github(tmp_path):
    def variables(name, sha, event):
        path = tmp_path / "event.json"
        path.write_text(json.dumps({"repository": {"default_branch": "main"}} | event))
        return {"GITHUB_EVENT_NAME": name, "GITHUB_SHA": sha, "GITHUB_EVENT_PATH": str(path)}

    return variables


def pull_request(base, head, fork=False):
    sides = {
        "base": {"sha": base, "ref": "main", "repo": {"id": 1}},
        "head": {"sha": head, "repo": {"id": 2 if fork else 1}},
    }
    return {"pull_request": {"number": 7} | sides}


def commits(report):
    return report["base"]["sha"], report["head"]["sha"]


@pytest.fixture
def history(repo):
    """A pull request, behind which main has gained a model."""
    fork, tip = repo.change(CONFIG)
    repo.git("switch", "main")
    main = repo.commit({"models/other.onnxtxt": RELU})
    repo.git("switch", "--create", "merge")
    repo.git("merge", "--no-ff", "topic", "--message=Merge")
    merge = repo.git("rev-parse", "HEAD")
    repo.git("switch", "main")
    return fork, tip, main, merge


def test_the_working_tree_is_head_and_stays_as_it_was(repo, tmp_path):
    names = ("edited", "staged", "deleted", "same")
    base = {f"models/{name}.onnxtxt": RELU for name in names}
    repo.commit(base | {".archdiff.yml": f"export: {COPY}; rm -r models", ".gitignore": "ignored*"})
    repo.write({"models/staged.onnxtxt": TANH})
    repo.git("add", ".")
    repo.write({"models/edited.onnxtxt": TANH, "models/deleted.onnxtxt": None})
    repo.write({"models/new.onnxtxt": chain("Exp", "Abs"), "models/ignored.onnxtxt": RELU})
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        repo.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {tmp_path}/hooked"})
        (repo.path / ".git/hooks" / hook).chmod(0o755)
    before = repo.snapshot()

    assert outcomes(repo.report(cwd=repo.path / "models", status=None)) == {
        "edited": CHANGED,
        "staged": CHANGED,
        "same": SAME,
        "deleted": ("removed", "major"),
        "new": ("added", "moderate"),
    }
    assert set(outcomes(repo.report("--head=HEAD")).values()) == {SAME}
    assert repo.snapshot() == before
    assert not (tmp_path / "hooked").exists()


def test_a_folder_that_became_a_link_is_not_written_through(repo, tmp_path):
    repo.change(CONFIG, {"models/net.onnxtxt": RELU, "data/file": "kept"})
    (repo.path / "data").rename(tmp_path / "data")
    (repo.path / "data").symlink_to(tmp_path / "data")
    assert outcomes(repo.report()) == {"net": CHANGED}
    assert (tmp_path / "data/file").read_text() == "kept"


def test_base_is_the_merge_base(repo, history):
    fork, tip, *_ = history
    assert commits(repo.report("--base=main", "--head=topic")) == (fork, tip)
    assert "--base nowhere" in repo.run("--base=nowhere", status=2).stderr


def test_the_only_branch_is_the_default_whatever_its_name(repo):
    repo.git("switch", "--create", "develop")
    repo.commit({".archdiff.yml": CONFIG, "models/net.onnxtxt": RELU})
    repo.write({"models/net.onnxtxt": TANH})
    assert outcomes(repo.report()) == {"net": CHANGED}
    repo.git("switch", "--create", "topic")
    assert "--base" in repo.run(status=2).stderr


def test_a_linked_worktree_with_a_sparse_checkout(repo):
    repo.change(CONFIG)
    repo.git("worktree", "add", "--detach", "../linked")
    linked = repo.beside("linked")
    linked.git("sparse-checkout", "set", "nothing")
    assert outcomes(linked.report()) == {"net": CHANGED}


def test_sha256_repositories(repo):
    other = repo.beside("sha256").create("--object-format=sha256")
    other.change(CONFIG)
    assert outcomes(other.report()) == {"net": CHANGED}


def test_a_partial_clone_gets_the_files_it_lacks(repo):
    repo.change(CONFIG)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.path.as_uri(), "../partial")
    assert outcomes(repo.beside("partial").report("--base=main")) == {"net": CHANGED}


def test_it_does_not_ask_for_them_one_by_one(repo, tmp_path):
    notes = {f"models/{n}.txt": str(n) for n in range(20)}
    repo.change("files: models/*.onnxtxt", {"models/net.onnxtxt": RELU} | notes)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", "--sparse", repo.path.as_uri(), "../partial")
    clone, log = repo.beside("partial"), tmp_path / "requests"
    clone.git("config", "remote.origin.uploadpack", f"echo >>{log}; git-upload-pack")
    assert outcomes(clone.report("--base=main")) == {"net": CHANGED}
    assert 0 < log.read_text().count("\n") < 5


def test_a_repository_of_another_user(repo):
    repo.change(CONFIG)
    assert outcomes(repo.report(env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})) == {"net": CHANGED}


def test_a_pull_request_is_not_blamed_for_what_landed_on_main(repo, history, github):
    fork, tip, main, merge = history
    clone = repo.shallow_clone("merge")
    before = clone.snapshot()
    report = clone.report(env=github("pull_request", merge, pull_request(fork, tip)))
    assert commits(report) == (main, merge)
    assert report["pull_request"] == {"number": 7, "head_sha": tip}
    assert outcomes(report) == {"net": CHANGED, "other": SAME}
    assert clone.snapshot() == before


@pytest.mark.parametrize("name", ["pull_request", "pull_request_target"])
@pytest.mark.parametrize("way", ["--squash", "--no-ff"])
def test_a_merged_pull_request_still_shows_its_change(repo, history, github, name, way):
    fork, tip, main, _ = history
    repo.git("merge", way, "--no-commit", "topic")
    landed = repo.commit()
    event = pull_request(main, tip)
    event["pull_request"]["merged"] = True
    report = repo.shallow_clone("main").report(env=github(name, landed, event))
    assert commits(report) == (fork, tip)
    assert outcomes(report) == {"net": CHANGED}


def test_a_test_merge_that_is_gone_leaves_the_branch_itself(repo, history, github):
    fork, tip, *_ = history
    ci = github("pull_request", "1" * 40, pull_request(fork, tip))
    assert commits(repo.shallow_clone("topic").report(env=ci)) == (fork, tip)


def test_push_and_merge_group_and_manual_runs(repo, history, github):
    fork, tip, main, merge = history
    clone = repo.shallow_clone("merge")
    group = {"merge_group": {"base_sha": main, "head_sha": merge}}
    assert commits(clone.report(env=github("merge_group", merge, group))) == (main, merge)
    assert commits(clone.report(env=github("push", main, {"before": fork}))) == (fork, main)
    assert commits(clone.report(env=github("push", tip, {"before": "0" * 40}))) == (fork, tip)
    assert commits(clone.report(env=github("workflow_dispatch", tip, {}))) == (fork, tip)
    assert commits(clone.report("--base=HEAD~2", "--head=origin/topic")) == (fork, tip)


def test_a_forced_push_whose_old_tip_is_gone(repo, history, github):
    fork, _, main, _ = history
    report = repo.shallow_clone("main").report(env=github("push", main, {"before": "1" * 40}))
    assert commits(report) == (fork, main)
    assert "1111111 could not be fetched" in report["warnings"][0]


def test_a_merge_base_deep_in_the_history_with_local_commits_on_top(repo):
    fork, _ = repo.change(CONFIG)
    for _ in range(40):
        repo.git("commit", "--allow-empty", "--message=More")
    clone = repo.shallow_clone("topic")
    local = clone.commit()
    assert commits(clone.report("--base=main")) == (fork, local)


def test_a_forks_commands_never_run_beside_secrets(repo, github, tmp_path):
    base, head = repo.change(f"export: touch {tmp_path}/ran; {COPY}")
    repo.git("switch", "main")
    ci = github("pull_request_target", base, pull_request(base, head, fork=True))
    assert "pull_request_target" in repo.run(env=ci, status=2).stderr
    assert not (tmp_path / "ran").exists()

    repo.write({".archdiff.yml": "files: models"})
    assert outcomes(repo.report(env=ci)) == {"net": CHANGED}
    own = github("pull_request_target", base, pull_request(base, head))
    assert commits(repo.report("--export", COPY, env=own)) == (base, head)


@pytest.fixture
def private_server(tmp_path, environment):
    """Serves the repositories under tmp_path to whoever has the token 'job-token'."""

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            expected = "Basic " + base64.b64encode(b"x-access-token:job-token").decode()
            if self.headers["Authorization"] != expected:
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(tmp_path),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            reply = subprocess.check_output(
                ["git", "http-backend"], input=body, env=environment | request
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

        do_GET = do_POST = serve

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_private_repository_is_fetched_with_the_jobs_token(repo, history, github, private_server):
    fork, tip, main, merge = history
    clone = repo.shallow_clone("merge", url=f"{private_server}/repo")
    ci = github("pull_request", merge, pull_request(fork, tip)) | {"GITHUB_TOKEN": "job-token"}
    here = ci | {"GITHUB_SERVER_URL": private_server}
    assert commits(clone.report(env=here)) == (main, merge)

    elsewhere = ci | {"GITHUB_SERVER_URL": "http://127.0.0.1:1"}
    assert "fetch-depth" in clone.run(env=elsewhere, status=2).stderr
    header = "Authorization: Basic " + base64.b64encode(b"x-access-token:job-token").decode()
    clone.git("config", f"http.{private_server}/.extraheader", header)
    assert commits(clone.report(env=elsewhere)) == (main, merge)


@pytest.fixture
def with_submodule(repo):
    zoo = repo.beside("zoo").create()
    zoo.commit({"net.onnxtxt": RELU})
    repo.git("submodule", "add", "../zoo", "models")
    repo.change(f"export: {COPY}\npaths: models/*.onnxtxt", {"README": ""}, {})
    zoo.commit({"net.onnxtxt": TANH})
    repo.git("submodule", "update", "--remote")
    repo.commit()
    return repo


def test_each_side_has_its_own_commit_of_a_submodule(with_submodule):
    before = with_submodule.snapshot()
    assert outcomes(with_submodule.report()) == {"net": CHANGED}
    assert with_submodule.snapshot() == before
    with_submodule.write({"models/net.onnxtxt": RELU})
    assert outcomes(with_submodule.report()) == {"net": SAME}


def test_a_submodule_that_was_never_cloned_is_fetched(with_submodule, tmp_path):
    clone = with_submodule.shallow_clone("topic")
    assert outcomes(clone.report("--base=main")) == {"net": CHANGED}
    (tmp_path / "zoo").rename(tmp_path / "gone")
    assert "submodule models could not be fetched" in clone.run("--base=main", status=2).stdout


def test_git_lfs_files_come_from_the_clone_or_its_remote(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "*.onnxtxt")
    repo.change("files: models")
    assert "git-lfs" in repo.git("show", "HEAD:models/net.onnxtxt")
    hooks = set(os.listdir(repo.path / ".git/hooks"))
    assert outcomes(repo.report()) == {"net": CHANGED}
    assert set(os.listdir(repo.path / ".git/hooks")) == hooks

    clone = repo.shallow_clone("topic")
    assert outcomes(clone.report("--base=main")) == {"net": CHANGED}
    (repo.path / ".git/lfs").rename(repo.path / ".git/gone")
    assert "Git LFS pointer" in clone.run("--base=main", status=2).stderr


def test_or_from_the_address_in_lfsconfig(repo):
    store = repo.beside("store").create()
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "*.onnxtxt")
    repo.write({".lfsconfig": f"[lfs]\nurl = {store.path.as_uri()}/.git"})
    repo.change("files: models/*")
    clone = repo.shallow_clone("topic")
    (repo.path / ".git/lfs").rename(store.path / ".git/lfs")
    assert outcomes(clone.report("--base=main")) == {"net": CHANGED}
