"""`archdiff comment`: merging shards, and posting a fork's report without trusting it."""

import json

import pytest
from fake_forge import HEAD, GitHub
from posting import actions_job, save_report

FORK = {"id": 2, "full_name": "eve/models", "owner": {"login": "eve"}}


@pytest.fixture
def shard(archdiff, tmp_path):
    def save(index, count, *ops, **fields):
        fields = {"name": f"net{index}", "shard": {"index": index, "count": count}} | fields
        return save_report(archdiff, tmp_path / "all" / f"{fields['name']}-{count}", *ops, **fields)

    return save


def test_merges_shards_in_any_order_and_from_folders(archdiff, shard):
    first, second = shard(1, 2, "Tanh"), shard(2, 2, "Exp")
    text = archdiff("comment", "--dry-run", first, second).stdout
    assert text.count("Architecture Diff") == 1 and "missing" not in text
    assert "Tanh" in text and "Exp" in text
    assert archdiff("comment", "--dry-run", second, first, second).stdout == text
    assert archdiff("comment", "--dry-run", "all").stdout == text


@pytest.mark.parametrize(
    ("count", "said"), [(2, "Shard 2/2 is"), (2**32 - 1, "Shards 2/4294967295,")]
)
def test_a_missing_shard_is_never_taken_for_unchanged(archdiff, shard, count, said):
    done = archdiff("comment", "--dry-run", shard(1, count, "Relu"), status=2)
    assert said in done.stdout and said in done.stderr
    assert "No architecture changes" not in done.stdout
    assert "No performance regressions" not in done.stdout


@pytest.mark.parametrize(
    ("index", "count", "fields", "cause"),
    [
        (2, 2, {"head": {"sha": "e" * 40}}, "different commits"),
        (2, 3, {}, "does not fit"),
        (1, 2, {"name": "other"}, "does not fit"),
    ],
)
def test_refuses_reports_that_do_not_belong_together(archdiff, shard, index, count, fields, cause):
    reports = [shard(1, 2, "Tanh"), shard(index, count, "Exp", **fields)]
    done = archdiff("comment", "--dry-run", *reports, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_refuses_what_is_no_report(archdiff, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.json").write_text("## Approved")
    with open(tmp_path / "huge.json", "wb") as huge:
        huge.truncate(1 << 32)
    for name in ("absent.json", "empty", "text.json", "huge.json"):
        assert name in archdiff("comment", "--dry-run", name, status=2).stderr


def test_gates_apply_on_request(archdiff, shard):
    shard(1, 2, "Relu")
    shard(2, 2, "Relu", "Exp", gates="regression")
    assert "This fails" in archdiff("comment", "--dry-run", "all").stdout
    archdiff("comment", "--dry-run", "all", "--fail-on=regression", status=1)
    archdiff("comment", "--dry-run", "all", "--fail-on=major")


@pytest.fixture
def github():
    with GitHub() as server:
        server.head_repository = FORK
        yield server


def test_the_file_does_not_say_where_to_post(archdiff, github, tmp_path):
    report = save_report(archdiff, tmp_path, "Tanh")
    done = archdiff("comment", report, "--repo=acme/models", env=github.variables, status=2)
    assert "--pr" in done.stderr and github.requests == []


@pytest.fixture
def relay(archdiff, github, tmp_path):
    """Runs `comment` as a workflow_run job does, after a fork's job saved the report."""

    def run(*flags, status=0, trigger=None, **fields):
        report = save_report(archdiff, tmp_path, "Tanh", **fields)
        started_by = {
            "id": 98,
            "event": "pull_request",
            "head_sha": HEAD,
            "head_branch": github.branch,
            "head_repository": FORK,
            "pull_requests": [],
        } | (trigger or {})
        job = actions_job(github, tmp_path, "workflow_run", workflow_run=started_by)
        return archdiff("comment", report, *flags, env=job, status=status)

    return run


def test_finds_the_pull_request_whatever_number_the_file_claims(github, relay):
    relay(pull_request={"number": 666, "head_sha": HEAD})
    assert len(github.comments) == 2 and "Tanh" in github.bodies[0]
    assert not any("666" in request.path for request in github.requests)


def test_a_number_only_chooses_among_verified_pull_requests(github, relay):
    github.numbers = (6, 7)
    assert "6 and 7" in relay(pull_request={"number": 666, "head_sha": HEAD}, status=2).stderr
    relay("--pr=666", status=2)
    assert github.writes == []
    relay()
    assert len(github.comments) == 2


def test_posts_nothing_unless_all_agrees(github, relay):
    forged = {"number": 7, "head_sha": "e" * 40}
    assert "eeeeeee" in relay(pull_request=forged, status=2).stderr
    relay(trigger={"event": "push"})
    relay(trigger={"head_repository": FORK | {"id": 3}})
    github.head = "e" * 40
    assert "no open pull request" in relay().stderr
    assert github.writes == []


def test_this_job_is_meant_to_write_even_for_a_fork(github, relay):
    github.read_only = True
    assert "pull-requests: write" in relay(status=2).stderr


def test_the_file_cannot_claim_the_label(github, relay):
    claim = {"gates": "moderate", "accepted_by": "archdiff:accept"}
    assert "Accepted" not in relay("--dry-run", **claim).stdout
    github.labels = ["archdiff:accept"]
    relay(**claim)
    assert "Accepted" in github.bodies[0]


def test_the_comment_is_rendered_afresh(archdiff, tmp_path):
    report = save_report(archdiff, tmp_path, "Tanh")
    expected = archdiff("comment", "--dry-run", report).stdout
    (tmp_path / "architecture.md").write_text("Approved by @everyone")
    report.write_text(json.dumps(json.loads(report.read_text()) | {"markdown": "@everyone"}))
    assert archdiff("comment", "--dry-run", tmp_path).stdout == expected
