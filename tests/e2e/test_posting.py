"""Sticky comments: never a duplicate, never another's, never a needless or a stale write."""

import json

import pytest
from fake_forge import HANG_UP, NUMBER, STALL, TOKEN, GitHub, GitLab, Reply
from posting import ARCHITECTURE, PERFORMANCE, save_report

LIST = "(comments|notes)$"


@pytest.fixture(params=[GitHub, GitLab])
def forge(request):
    with request.param() as server:
        yield server


only_github = pytest.mark.parametrize("forge", [GitHub], indirect=True)
only_gitlab = pytest.mark.parametrize("forge", [GitLab], indirect=True)


@pytest.fixture
def post(archdiff, forge, tmp_path):
    """Posts the report of `Relu` becoming `op`."""

    def run(op, *flags, status=0, env=None, **fields):
        report = save_report(archdiff, tmp_path, op, **fields)
        forge.requests.clear()
        place = ["--repo", "acme/models", "--pr", NUMBER]
        variables = forge.variables | (env or {})
        return archdiff("comment", report, *place, *flags, env=variables, status=status)

    return run


def markers(forge):
    return [body.split("\n")[0] for body in forge.bodies]


def test_creates_once_then_updates_in_place_and_only_what_differs(forge, post):
    post("Tanh")
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]
    assert "Architecture Diff" in forge.bodies[0] and "Performance Comparison" in forge.bodies[1]
    ids = [comment["id"] for comment in forge.comments]

    post("Tanh")
    assert forge.writes == []

    post("Sigmoid")
    assert [comment["id"] for comment in forge.comments] == ids
    assert "Sigmoid" in forge.bodies[0] and "Tanh" not in forge.bodies[0]
    assert forge.sent(forge.edit, str(ids[0])) and not forge.sent("POST", LIST)


@only_gitlab
def test_a_report_that_cannot_be_saved_is_still_posted(forge, post):
    assert "cannot be made" in post("Tanh", "--report-dir=report.json", status=2).stderr
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]


def test_other_line_ends_are_the_same_text(forge, post):
    post("Tanh")
    for comment in forge.comments:
        comment["body"] = comment["body"].replace("\n", "\r\n")
    post("Tanh")
    assert forge.writes == []


@pytest.mark.parametrize("links", ["own", "under another name", "by number"])
def test_finds_its_comment_on_any_page(forge, post, links):
    if links == "under another name":
        forge.link_origin = "http://localhost:1"
    if links == "by number":
        forge.paging_headers = lambda _, page: {"X-Next-Page": page + 1}
    for i in range(460):
        forge.add(*((forge.login, ARCHITECTURE + "\nold") if i == 230 else ("ada", "LGTM")))
    post("Tanh")
    assert "Tanh" in forge.bodies[230]
    assert len(forge.comments) == 461


def test_leaves_alone_what_is_not_its_own(forge, post):
    for author in ("mallory", "other[bot]", None):
        forge.add(author, ARCHITECTURE + "\npasted")
    forge.add(forge.login, "> " + ARCHITECTURE + "\n> quoted")
    forge.add(forge.login, "another workflow's comment")
    forge.add(forge.login, None)
    before = forge.bodies
    post("Tanh")
    assert forge.bodies[:-2] == before
    assert "Tanh" in forge.bodies[-2]


@only_gitlab
def test_a_system_note_is_not_ours(forge, post):
    forge.add(forge.login, ARCHITECTURE, system=True)
    post("Tanh")
    assert forge.bodies[0] == ARCHITECTURE and len(forge.comments) == 3


@only_github
@pytest.mark.parametrize("login", ["ada", "model-review[bot]"])
def test_personal_and_app_tokens_keep_their_own_comments(forge, post, login):
    forge.login = login
    others = forge.add("github-actions[bot]", ARCHITECTURE + "\nanother token's")
    own = forge.add(login, ARCHITECTURE + "\nold")
    post("Tanh")
    assert others["body"].endswith("another token's") and "Tanh" in own["body"]
    assert len(forge.sent("POST", LIST)) == 1


@only_github
@pytest.mark.parametrize("flags", [[], ["--comment-author", "Model-Review[bot]"]])
def test_an_app_that_cannot_ask_its_name_leaves_no_duplicate(forge, post, flags):
    forge.login, forge.has_graphql = "model-review[bot]", False
    own = [forge.add(forge.login, marker + "\nold") for marker in (ARCHITECTURE, PERFORMANCE)]
    post("Tanh", *flags)
    assert forge.comments == own and "Tanh" in own[0]["body"]
    assert bool(forge.sent("POST", LIST)) == (not flags)
    post("Tanh", *flags)
    assert not any(forge.sent(method, "comments") for method in ("POST", "PATCH", "DELETE"))


@only_github
@pytest.mark.parametrize(("author", "has_graphql"), [("other[bot]", True), ("mallory", False)])
def test_a_copy_that_is_known_to_be_anothers_does_not_stand_in(forge, post, author, has_graphql):
    forge.has_graphql = has_graphql
    post("Tanh")
    for comment in forge.comments:
        comment["author"] = author
    post("Tanh")
    assert [comment["author"] for comment in forge.comments] == [author] * 2 + [forge.login] * 2


@only_gitlab
def test_keys_keep_uses_apart(forge, post):
    for op, key in [("Tanh", "gpu"), ("Exp", "gpu --> @all"), ("Abs", ""), ("Sigmoid", "gpu")]:
        post(op, "--comment-key", key)
    assert markers(forge)[::2] == [
        "<!-- archdiff:architecture:gpu -->",
        "<!-- archdiff:architecture:gpu%20--%3E%20%40all -->",
        ARCHITECTURE,
    ]
    for op, body in zip(["Sigmoid", "Exp", "Abs"], forge.bodies[::2], strict=True):
        assert op in body
    assert "--comment-key" in post("Tanh", "--comment-key", "k" * 256, status=2).stderr


def test_on_change_is_silent_until_there_is_news_and_then_corrects_itself(forge, post):
    post("Relu", "--comment=on-change")
    assert forge.writes == []
    post("Tanh", "--comment=on-change")
    post("Relu", "--comment=on-change")
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]
    assert "No architecture changes detected" in forge.bodies[0]


def test_on_concern_is_silent_on_a_harmless_rewrite(forge, post):
    post("LeakyRelu<alpha=0.0>", "--comment=on-concern")
    assert forge.writes == []
    post("Tanh", "--comment=on-concern")
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]


@only_gitlab
def test_a_failure_is_not_quiet(forge, post):
    failure = {"side": "base", "message": "exited with status 1"}
    model = {"name": "net", "status": "failed", "severity": "none", "failures": [failure]}
    post("Relu", "--comment=on-change", models=[model])
    assert "exited with status 1" in forge.bodies[0]


@only_gitlab
def test_sends_nothing_when_told_not_to(forge, post, tmp_path):
    assert "Tanh" in post("Tanh", "--dry-run").stdout
    assert forge.requests == []
    (tmp_path / ".archdiff.yml").write_text("comment: never")
    post("Tanh")
    assert forge.requests == []


def test_a_run_that_was_overtaken_writes_nothing(forge, post):
    forge.add(forge.login, ARCHITECTURE + "\nof the newer push")
    forge.head = "e" * 40
    assert "eeeeeee" in post("Tanh").stderr
    assert forge.writes == []


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize(
    "reply", [Reply(502, b"<html>"), HANG_UP, STALL], ids=["502", "cut", "mute"]
)
def test_a_failed_post_leaves_exactly_one_comment(forge, post, reply, applied):
    forge.fail("POST", LIST, reply, applied=applied)
    post("Tanh", *(["--api-timeout=2s"] if reply is STALL else []))
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]
    assert len(forge.sent("POST", LIST)) == (2 if applied else 3)


def test_of_two_parallel_jobs_the_older_comment_stays(forge, post):
    forge.fail("POST", LIST, before=lambda: forge.add(forge.login, ARCHITECTURE + "\nrival"))
    post("Tanh")
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]
    assert forge.comments[0]["id"] == 2**33 and "Tanh" in forge.bodies[0]


def test_a_comment_deleted_meanwhile_is_made_again(forge, post):
    forge.add(forge.login, ARCHITECTURE + "\nold")
    forge.fail(forge.edit, "", before=forge.comments.clear)
    post("Tanh")
    assert markers(forge) == [ARCHITECTURE, PERFORMANCE]


@only_gitlab
def test_a_comment_that_slips_onto_the_next_page_is_no_duplicate(forge, post):
    own = forge.add(forge.login, ARCHITECTURE + "\nold")
    forge.fail("GET", LIST, Reply(200, [forge.as_json(own)], {"X-Next-Page": 1}))
    post("Tanh")
    assert "Tanh" in own["body"] and not forge.sent("DELETE")


@only_github
def test_a_huge_report_fits_with_its_marker(archdiff, forge, post, tmp_path):
    model = json.loads(save_report(archdiff, tmp_path, "Tanh").read_text())["models"][0]
    models = [model | {"name": f"{'模型' * 20}{i}"} for i in range(2000)]
    post("Tanh", "--comment-key", "鍵" * 60, models=models)
    assert len(forge.comments) == 2 and "Left out" in forge.bodies[0]


@only_gitlab
def test_the_token_shows_nowhere(forge, post):
    forge.fail("GET", LIST, Reply(500, {"message": f"while handling {TOKEN}"}))
    done = post("Tanh", warnings=[f"leaked {TOKEN}"])
    assert "leaked" in forge.bodies[0] and "while handling" in done.stderr
    assert TOKEN not in done.stderr + "".join(forge.bodies)


@only_gitlab
def test_no_line_is_a_quick_action(forge, post):
    post("Tanh", warnings=["/merge", "x\n/close"], name="a\n")
    assert not [line for line in "\n".join(forge.bodies).splitlines() if line.startswith("/")]
