"""What lies between archdiff and a forge: limits, outages, redirects, proxies and certificates."""

import base64
import socket
import time

import pytest
from fake_forge import (
    HANG_UP,
    NUMBER,
    TOKEN,
    GitHub,
    GitLab,
    Proxy,
    Reply,
    Server,
    issue_certificate,
)
from posting import ARCHITECTURE, save_report


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def post(archdiff, tmp_path):
    report = save_report(archdiff, tmp_path, "Tanh")

    def run(forge, *flags, status=0, **variables):
        place = ["--repo", "acme/models", "--pr", NUMBER]
        env = forge.variables | variables
        done = archdiff("comment", report, *place, *flags, env=env, status=status)
        assert "Architecture Diff" in done.stdout, "whatever happens, the report is printed"
        assert status != 0 or len(forge.comments) == 2
        return done.stderr

    return run


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return issue_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def secure(certificates):
    with GitLab(certificates[1]) as server:
        yield server


def test_sends_the_headers_that_github_asks_for(github, post):
    post(github, GITHUB_TOKEN="", GH_TOKEN=TOKEN + "\n")
    headers = github.sent("POST")[0].headers
    assert headers["Accept"] == "application/vnd.github+json"
    assert headers["X-GitHub-Api-Version"] == "2022-11-28"
    assert headers["Content-Type"] == "application/json"
    assert headers["User-Agent"] == "archdiff"


def test_enterprise_paths(post):
    with GitHub(prefix="/api/v3") as github:
        github.login = "model-review[bot]"
        github.add(github.login, ARCHITECTURE)
        post(github, "--api-url", github.url + "/")
        assert github.sent("POST", "^/api/graphql$") and github.sent("PATCH", "^/api/v3/repos/")


LIMITS = {
    "secondary": Reply(403, {"message": "a secondary rate limit"}, {"Retry-After": 1}),
    "primary": Reply(403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}),
    "gitlab": Reply(429, b"Retry later", {"RateLimit-Remaining": 0, "RateLimit-Reset": 1}),
    "too quickly": Reply(
        422, {"errors": [{"message": "was submitted too quickly"}]}, {"Retry-After": 1}
    ),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_waits_out_a_rate_limit(github, post, limit):
    github.fail("POST", "comments", LIMITS[limit])
    assert "trying again in 1 s" in post(github)


def test_gives_up_on_a_limit_that_lasts(github, post):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    github.fail("GET", "", Reply(403, {"message": "API rate limit exceeded"}, headers))
    assert "rate limit reached" in post(github, status=2)
    assert len(github.requests) == 1


def test_repeats_what_is_safe_to_repeat(github, post):
    github.add(github.login, ARCHITECTURE)
    github.fail("GET", "pulls", HANG_UP)
    github.fail("GET", "comments", Reply(500, b"\xff"))
    github.fail("POST", "graphql", Reply(502))
    github.fail("PATCH", "", Reply(503))
    post(github)
    assert "Tanh" in github.bodies[0]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_retries_are_bounded_and_the_report_is_still_saved(post, method, tmp_path):
    with GitLab() as gitlab:
        gitlab.fail(method, "notes", Reply(503, headers={"Retry-After": 0}), times=100)
        assert "503" in post(gitlab, "--report-dir=saved", status=2)
        assert len(gitlab.sent(method, "notes")) == 5
    assert "Tanh" in (tmp_path / "saved" / "architecture.md").read_text()


def test_nobody_listens(github, post):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "no answer" in post(github, "--api-url", address, status=2)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Reply(401), "expired"),
        (Reply(403, headers={"X-RateLimit-Remaining": 9}), "pull-requests: write"),
        (Reply(403, headers={"X-GitHub-SSO": "required"}), "single sign-on"),
        (Reply(404), "pull-requests: write"),
        (Reply(410), "still takes comments"),
        (Reply(422, {"errors": [{"message": "Body is invalid"}]}), "Body is invalid"),
    ],
)
def test_a_refusal_is_explained_and_not_repeated(github, post, reply, remedy):
    github.fail("POST", "comments", reply)
    assert remedy in post(github, status=2)
    assert github.writes == ["POST"]


def test_gitlab_names_its_scope(post):
    with GitLab() as gitlab:
        gitlab.fail("POST", "", Reply(403, {"error": "insufficient_scope"}))
        assert "`api` scope" in post(gitlab, status=2)


def test_a_bad_token_is_tried_once(github, post):
    assert "Bad credentials" in post(github, GITHUB_TOKEN="revoked", status=2)
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        ([], {"GITHUB_TOKEN": ""}, "GITHUB_TOKEN: is not set"),
        ([], {"GITHUB_TOKEN": "two\nlines"}, "characters that no token has"),
        (["--repo", "acme/../x"], {}, "not the name of a repository"),
        (["--api-url", "127.0.0.1"], {}, "not the address of an API"),
    ],
)
def test_refuses_before_sending(github, post, flags, variables, cause):
    assert cause in post(github, *flags, status=2, **variables)
    assert github.requests == []


def test_plain_http_is_for_loopback_only(github, post):
    # This spelling leads to our own server, but is not one that archdiff knows for loopback.
    assert "unencrypted" in post(github, "--api-url", f"http://127.1:{github.port}", status=2)
    assert github.requests == []


def test_one_forges_token_never_goes_to_the_other(post):
    with GitLab() as gitlab:
        variables = {"GITLAB_TOKEN": "", "GITHUB_TOKEN": TOKEN, "CI_JOB_TOKEN": "job-token"}
        assert "GITLAB_TOKEN" in post(gitlab, "--api-url", gitlab.url, status=2, **variables)
        assert gitlab.requests == []


def test_gitlabs_token_never_goes_to_an_address_of_github(post):
    with GitHub(prefix="/api/v3") as github:
        post(github, "--api-url", github.url, GITLAB_CI="true", GITLAB_TOKEN="gitlab-token")
        assert not any(request.headers["PRIVATE-TOKEN"] for request in github.requests)


def test_gitlab_ci_can_post_to_github(github, post):
    post(github, "--api-url", github.url, GITLAB_CI="true")


def test_follows_a_renamed_repository(github, post):
    moved = "/repositories/1/issues/7/comments"
    github.fail("GET", "/repos/.*comments", Reply(301, None, {"Location": github.url + moved}), 9)
    github.fail("POST", "/repos/", Reply(307, None, {"Location": moved}), 9)
    post(github)
    assert len(github.sent("POST", moved)) == 2


def test_nothing_goes_to_another_origin(github, post):
    with Server() as other:
        github.fail("POST", "", Reply(307, None, {"Location": other.origin + "/comments"}))
        assert "where the token is not sent" in post(github, status=2)
        github.link_origin = other.origin
        for _ in range(101):
            github.add("ada", "LGTM")
        github.fail("POST", "", before=github.comments.clear)
        post(github)
        assert other.requests == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(302, None, {"Location": "?again"}), "redirects more than 5 times"),
        (Reply(200, [], {"Link": '<?page=2>; rel="next"'}), "does not end"),
        (Reply(200, b"<html>Sign in</html>"), "not a JSON list"),
        (Reply(200, b"[" * 200_000), "not a JSON list"),
        (Reply(200, b" " * (33 << 20)), "over 32 MiB"),
    ],
)
def test_a_list_that_cannot_be_read_is_not_taken_for_empty(github, post, reply, cause):
    github.fail("GET", "comments", reply, times=1000)
    assert cause in post(github, status=2)
    assert github.writes == []


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CI_SERVER_TLS_CA_FILE"])
def test_a_private_ca(secure, post, certificates, name):
    post(secure, **{name: str(certificates[0])})


def test_an_untrusted_server_gets_no_request(secure, post, tmp_path):
    assert "could not be verified" in post(secure, status=2)
    assert "holds no certificate" in post(secure, status=2, SSL_CERT_FILE=str(tmp_path / "none"))
    ca, elsewhere = issue_certificate(tmp_path / "tls", "DNS:elsewhere.invalid")
    with GitLab(elsewhere) as impostor:
        assert "for another host" in post(impostor, status=2, SSL_CERT_FILE=str(ca))
        assert secure.requests == impostor.requests == []


def test_a_proxy_gets_its_password_and_the_server_its_token(secure, post, certificates):
    with Proxy(secure, "Basic " + base64.b64encode(b"me:p@ss").decode()) as proxy:
        ca, address = str(certificates[0]), f"127.0.0.1:{proxy.port}"
        said = post(secure, SSL_CERT_FILE=ca, HTTPS_PROXY=f"http://me:wrong@{address}", status=2)
        assert "407" in said and "wrong" not in said
        post(secure, SSL_CERT_FILE=ca, https_proxy=f"me:p%40ss@{address}")
        assert {request.path for request in proxy.requests} == {f"127.0.0.1:{secure.port}"}
        assert not any(TOKEN in str(request.headers) for request in proxy.requests)
        assert not any(request.headers["Proxy-Authorization"] for request in secure.requests)


@pytest.mark.parametrize(
    ("rules", "direct"),
    [
        ("*", True),
        ("a.invalid, 127.0.0.1", True),
        ("127.0.0.1:{port}", True),
        ("127.0.0.0/8", True),
        ("127.0.0.1:1,27.0.0.1,10.0.0.0/8", False),
    ],
)
def test_no_proxy(secure, post, certificates, rules, direct):
    with Proxy(secure) as proxy:
        rules = rules.format(port=secure.port)
        post(secure, SSL_CERT_FILE=str(certificates[0]), HTTPS_PROXY=proxy.origin, NO_PROXY=rules)
        assert (proxy.requests == []) == direct
