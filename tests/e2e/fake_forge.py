"""GitHub, GitLab and an HTTP proxy on loopback, with the real ones' quirks and scripted faults."""

import contextlib
import itertools
import json
import re
import select
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "token-7f3a9c1e5b"
HEAD = "c41f0e2" + "a" * 33
NUMBER = 7


@dataclass
class Reply:
    status: int = 200
    body: object = None  # bytes go out as they are, anything else as JSON
    headers: dict = field(default_factory=dict)


HANG_UP = Reply(-1)
STALL = Reply(-2)  # says nothing until the client leaves


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: object


@dataclass
class Fault:
    method: str
    pattern: str
    reply: Reply | None
    times: int
    applied: bool
    before: object


class Server:
    """Records what it is asked, and answers with the first fault that fits or else `answer`."""

    def __init__(self, certificate=None):
        self.requests, self.faults = [], []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def serve(self):
                owner.serve(self)

            do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = do_CONNECT = serve

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def fail(self, method, pattern, reply=None, times=1, applied=False, before=None):
        """`applied`: the request takes effect all the same. `before` is called first."""
        self.faults.append(Fault(method, pattern, reply, times, applied, before))

    def sent(self, method, pattern=""):
        return [r for r in self.requests if r.method == method and re.search(pattern, r.path)]

    def answer(self, request):
        return Reply(404, {"message": "Not Found"})

    def reply_to(self, request):
        for fault in self.faults:
            if fault.times and fault.method == request.method:
                if not re.search(fault.pattern, request.path):
                    continue
                fault.times -= 1
                if fault.before:
                    fault.before()
                if fault.applied:
                    self.answer(request)
                return fault.reply or self.answer(request)
        return self.answer(request)

    def serve(self, handler):
        url = urlsplit(handler.path)
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"] or 0)) or "null")
        query = dict(parse_qsl(url.query))
        self.requests.append(Request(handler.command, url.path, query, handler.headers, body))
        reply = self.reply_to(self.requests[-1])
        handler.close_connection = True
        with contextlib.suppress(OSError):
            if reply is STALL:
                handler.rfile.read()
            elif reply is not HANG_UP:
                send(handler, reply)


def send(handler, reply):
    body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
    body = b"" if reply.body is None else body
    handler.send_response(reply.status)
    for name, value in (reply.headers | {"Content-Length": len(body)}).items():
        handler.send_header(name, str(value))
    handler.end_headers()
    handler.wfile.write(body)


class LfsServer(Server):
    """Serves the Git LFS objects of a repository, through the batch API."""

    def __init__(self, repository):
        super().__init__()
        self.objects = repository / ".git/lfs/objects"

    def answer(self, request):
        if request.method == "GET":
            return Reply(200, next(self.objects.rglob(request.path[1:])).read_bytes())
        objects = [
            wanted | {"actions": {"download": {"href": f"{self.origin}/{wanted['oid']}"}}}
            for wanted in request.body["objects"]
        ]
        return Reply(200, {"objects": objects}, {"Content-Type": "application/vnd.git-lfs+json"})


class Forge(Server):
    """One pull request and its comments. A subclass gives its service's paths and fields."""

    def __init__(self, certificate=None, prefix=None):
        super().__init__(certificate)
        self.prefix = self.default_prefix if prefix is None else prefix
        self.url = self.origin + self.prefix
        self.link_origin = self.origin
        self.comments, self.labels, self.head = [], [], HEAD
        self.ids = itertools.count(2**33)  # they no longer fit in 32 bits

    def add(self, author, body, **fields):
        self.comments.append({"id": next(self.ids), "author": author, "body": body} | fields)
        return self.comments[-1]

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    @property
    def writes(self):
        return [r.method for r in self.requests if r.method != "GET"]

    def page_of(self, items, request):
        page, size = int(request.query.get("page", 1)), int(request.query.get("per_page", 20))
        headers = {}
        if page * size < len(items):
            link = f"{self.link_origin}{request.path}?per_page={size}&page="
            headers = self.paging_headers(link, page)
        return Reply(200, items[(page - 1) * size : page * size], headers)

    def paging_headers(self, link, page):
        return {"Link": f'<{link}1>; rel="first", <{link}{page + 1}>; rel="next"'}

    def write(self, request, comment_id=None):
        text = (request.body or {}).get("body", "")
        if len(text.encode()) > 65536:
            errors = [{"message": "Body is too long (maximum is 65536 characters)"}]
            return Reply(422, {"message": "Validation Failed", "errors": errors})
        text = text.rstrip()
        if comment_id is None:
            return Reply(201, self.as_json(self.add(self.login, text)))
        # Like the real ones, this lets a token that may write edit anyone's comment.
        for comment in self.comments:
            if comment["id"] == int(comment_id):
                if request.method == "DELETE":
                    self.comments.remove(comment)
                    return Reply(204)
                comment["body"] = text
                return Reply(200, self.as_json(comment))
        return Reply(404, {"message": "Not Found"})


class GitHub(Forge):
    default_prefix = ""
    edit = "PATCH"
    login = "github-actions[bot]"
    has_graphql = True
    read_only = False
    head_repository = {"id": 1, "full_name": "acme/models", "owner": {"login": "acme"}}
    branch = "feature/a+b"
    numbers = (NUMBER,)  # of the open pull requests from that branch

    @property
    def variables(self):
        return {"GITHUB_TOKEN": TOKEN, "GITHUB_API_URL": self.url}

    def as_json(self, comment):
        url = f"{self.origin}/acme/models/pull/{NUMBER}#issuecomment-{comment['id']}"
        user = comment["author"] and {"login": comment["author"]}
        return {"id": comment["id"], "user": user, "body": comment["body"], "html_url": url}

    def pull(self, number=NUMBER):
        return {
            "number": number,
            "labels": [{"name": name} for name in self.labels],
            "head": {"sha": self.head, "ref": self.branch, "repo": self.head_repository},
            "base": {"sha": "0" * 40, "ref": "main", "repo": GitHub.head_repository},
        }

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        refusal = Reply(403, {"message": "Resource not accessible by integration"})
        if request.path == self.prefix.removesuffix("/v3") + "/graphql" and self.has_graphql:
            return Reply(200, {"data": {"viewer": {"login": self.login}}})
        if request.path == f"{self.prefix}/user":
            return refusal if self.login.endswith("[bot]") else Reply(200, {"login": self.login})
        if request.method != "GET" and self.read_only:
            return refusal
        path = re.fullmatch(
            f"{self.prefix}/(?:repos/acme/models|repositories/1)/(.*)", request.path
        )
        match request.method, *(path[1].split("/") if path else []):
            case "GET", "pulls":
                ours = (
                    request.query["head"]
                    == f"{self.head_repository['owner']['login']}:{self.branch}"
                )
                return Reply(200, [self.pull(number) for number in self.numbers if ours])
            case "GET", "pulls", "7":
                return Reply(200, self.pull())
            case "GET", "issues", "7", "comments":
                return self.page_of([self.as_json(c) for c in self.comments], request)
            case "POST", "issues", "7", "comments":
                return self.write(request)
            case "PATCH" | "DELETE", "issues", "comments", comment_id:
                return self.write(request, comment_id)
        return super().answer(request)


class GitLab(Forge):
    default_prefix = "/api/v4"
    edit = "PUT"
    login = "project_42_bot"

    @property
    def variables(self):
        return {"GITLAB_TOKEN": TOKEN, "GITLAB_CI": "true", "CI_API_V4_URL": self.url}

    def as_json(self, comment):
        return {"system": False} | comment | {"author": {"username": comment["author"]}}

    def answer(self, request):
        if request.headers["PRIVATE-TOKEN"] != TOKEN:
            return Reply(401, {"message": "401 Unauthorized"})
        if request.path == f"{self.prefix}/user":
            return Reply(200, {"username": self.login})
        path = re.fullmatch(f"{self.prefix}/projects/(?:42|acme%2Fmodels)/(.*)", request.path)
        match request.method, *(path[1].split("/") if path else []):
            case "GET", "merge_requests", "7":
                page = f"{self.origin}/acme/models/-/merge_requests/{NUMBER}"
                return Reply(200, {"sha": self.head, "labels": self.labels, "web_url": page})
            case "GET", "merge_requests", "7", "notes":
                return self.page_of([self.as_json(c) for c in reversed(self.comments)], request)
            case "POST", "merge_requests", "7", "notes":
                return self.write(request)
            case "PUT" | "DELETE", "merge_requests", "7", "notes", comment_id:
                return self.write(request, comment_id)
        return super().answer(request)


class Proxy(Server):
    """Tunnels every CONNECT to one server on loopback, whatever it asks for."""

    def __init__(self, destination, authorization=None):
        super().__init__()
        self.destination, self.authorization = destination, authorization

    def serve(self, handler):
        self.requests.append(Request(handler.command, handler.path, {}, handler.headers, None))
        handler.close_connection = True
        if handler.headers["Proxy-Authorization"] != self.authorization:
            return send(handler, Reply(407))
        address = ("127.0.0.1", self.destination.port)
        with socket.create_connection(address) as server, contextlib.suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other = {server: handler.connection, handler.connection: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


def issue_certificate(folder, names="IP:127.0.0.1"):
    """Makes a private CA. Returns its certificate, and the key and certificate of a server."""
    folder.mkdir(exist_ok=True)
    new = "openssl req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for arguments in (
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        f"-subj /CN=server -keyout server.key -out server.crt -CA ca.pem -CAkey ca.key"
        f" -addext subjectAltName={names} -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {arguments}".split(), cwd=folder, check=True, capture_output=True)
    server = folder / "server.pem"
    server.write_text((folder / "server.key").read_text() + (folder / "server.crt").read_text())
    return folder / "ca.pem", server
