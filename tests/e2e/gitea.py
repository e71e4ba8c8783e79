"""A real Gitea on loopback, with the user `bot`."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""
NOBODY = 65534
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def patiently(action):
    """Gitea takes a while to start, and to take in a push."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return action()
        except urllib.error.URLError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Gitea:
    def __init__(self, program):
        self.scratch = tempfile.TemporaryDirectory(prefix="gitea-")
        home = Path(self.scratch.name)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (home / "custom/conf").mkdir(parents=True)
        (home / "custom/conf/app.ini").write_text(SETTINGS.format(port=port))
        self.program = shutil.copy(program, home / "gitea")
        variables = {"HOME": home, "GITEA_WORK_DIR": home, "PATH": "/usr/bin:/bin", "USER": "git"}
        self.options = {"cwd": home, "env": variables}
        if os.geteuid() == 0:  # it wants an ordinary user
            for path in (home, *home.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            self.options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def __enter__(self):
        self.command("migrate")
        login = "--username=bot", "--email=bot@example.invalid", "--random-password"
        self.command("admin", "user", "create", *login, "--must-change-password=false")
        self.token = self.new_token("all")
        self.server = subprocess.Popen(
            [self.program, "web"], stdout=subprocess.DEVNULL, **self.options
        )
        patiently(lambda: self.api("/version"))
        return self

    def __exit__(self, *_):
        self.server.kill()
        self.server.wait()
        self.scratch.cleanup()

    def command(self, *words):
        return subprocess.check_output([self.program, *words], text=True, **self.options)

    def new_token(self, scopes):
        flags = "--username=bot", f"--token-name={time.monotonic()}", f"--scopes={scopes}", "--raw"
        return self.command("admin", "user", "generate-access-token", *flags).split()[-1]

    def api(self, path, **body):
        request = urllib.request.Request(
            f"{self.url}/api/v1{path}",
            json.dumps(body).encode() if body else None,
            {"Authorization": f"token {self.token}", "Content-Type": "application/json"},
        )
        with DIRECT.open(request) as response:
            return json.load(response)
