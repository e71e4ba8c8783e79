"""Real git repositories with tiny models in them."""

import json
import subprocess

COPY = 'cp -R models/. "$ARCHDIFF_OUT"'


def chain(*ops):
    """A model, as text, that applies `ops` in turn."""
    values = ["x", *(f"v{i}" for i in range(len(ops) - 1)), "y"]
    nodes = "\n".join(f"{values[i + 1]} = {op}({values[i]})" for i, op in enumerate(ops))
    header = '<ir_version: 10, opset_import: ["" : 21]>'
    return f"{header}\ng (float[n] x) => (float[n] y) {{\n{nodes}\n}}\n"


RELU, TANH = chain("Relu"), chain("Tanh")


def write(folder, files):
    """Writes text or bytes; None removes the file."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def models_of(report):
    return {model["name"]: model for model in report["models"]}


def outcomes(report):
    return {m["name"]: (m["status"], m["severity"]) for m in report["models"]}


CHANGED, SAME, SKIPPED = ("compared", "moderate"), ("compared", "none"), ("skipped", "none")


class Repo:
    def __init__(self, path, environment, archdiff):
        self.path, self.environment, self.archdiff = path, environment, archdiff

    def create(self, *options):
        self.path.mkdir()
        self.git("init", "--initial-branch=main", *options)
        return self

    def beside(self, name):
        return Repo(self.path.parent / name, self.environment, self.archdiff)

    def git(self, *arguments):
        settings = ["user.name=Test", "user.email=test@example.invalid"]
        settings += ["protocol.file.allow=always"]
        done = subprocess.run(
            ["git", *(word for setting in settings for word in ("-c", setting)), *arguments],
            cwd=self.path,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        write(self.path, files)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self.git("rev-parse", "HEAD")

    def change(self, config, base=None, head=None):
        """Commits `base` on main and `head` on a branch. By default the model `net` changes."""
        first = self.commit({".archdiff.yml": config} | (base or {"models/net.onnxtxt": RELU}))
        self.git("switch", "--create", "topic")
        return first, self.commit({"models/net.onnxtxt": TANH} if head is None else head)

    def shallow_clone(self, ref, url=None):
        """As a CI job's checkout: one commit, and no branch."""
        clone = self.beside("clone").create()
        clone.git("remote", "add", "origin", url or self.path.as_uri())
        clone.git("fetch", "--depth=1", self.path.as_uri(), ref)
        clone.git("checkout", "--detach", "FETCH_HEAD")
        return clone

    def run(self, *arguments, **options):
        return self.archdiff("run", "--dry-run", *arguments, **({"cwd": self.path} | options))

    def report(self, *arguments, **options):
        return json.loads(self.run("--format=json", *arguments, **options).stdout)

    def snapshot(self):
        """Every file, those under .git too."""
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}
