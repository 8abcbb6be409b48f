"""Follows one page of the manual as its reader would: in one folder, from the top down."""

import asyncio
import contextlib
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

from crawler import api
from tests.docs.manual import agrees
from tests.support.crawl import TIMEOUT, wait_until
from tests.support.daemons import free_port

HOSTS = {"example.com": "example.test", "docs.python.org": "docs.python.test"}
# The commands that are left out, by how they start, and why.
NOT_RUN = {
    "uv tool install ": "It installs from the network. The tests' own environment has every extra.",
    "uv venv ": "It only prepares the next install.",
    "uv pip install ": "It installs from the network. The node gets the tests' own packages.",
    "uv run --all-extras pytest": "It is this suite, which .ci/run starts by that command.",
    "site-crawler login ": "It waits for a person at a window.",
}
# The commands that serve until they are stopped, with the port and a page of each.
SERVERS = {
    "python -m http.server ": (8000, "/example.test/docs/knots.html"),
    "wayback ": (8080, "/site/mp_/https://example.test/docs/knots"),
}
# The tests already run in the environment that `uv run` would set up.
PRELUDE = 'set -eo pipefail; uv() { [ "$1" = run ] && shift && "$@"; }\n'


class Reader:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        self.ports = {port: free_port() for port in (6379, 6800, 8000, 8080)}
        self._processes = []
        programs = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        env |= {"HOME": str(folder), "PATH": programs, "PYTHONUNBUFFERED": "1"}

    def follow(self, example):
        code = self.localised(example.code)
        if example.file:
            (self.folder / example.file).write_text(code, encoding="utf-8")
            assert example.output is None
            return
        run = {"sh": self._shell, "python": self._python, "sql": self._sql, "html": self._html, "json": self._mcp}
        assert example.language in run, f"line {example.line}: a block that is neither run nor saved as a file"
        status, printed = run[example.language](code)
        for real, stand_in in HOSTS.items():
            printed = printed.replace(stand_in, real)
        for real, free in self.ports.items():
            printed = printed.replace(f":{free}", f":{real}")
        self.check(example, status, printed)

    def check(self, example, status, printed):
        context = f"line {example.line}:\n{example.code}\nprinted:\n{printed}"
        assert status == example.status, context
        assert "Traceback" not in printed, context
        assert example.output is None or agrees(example.output, printed), context

    def localised(self, text):
        """With hosts that only the proxy knows, and ports that are free."""
        for real, stand_in in HOSTS.items():
            text = text.replace(real, stand_in)
        return re.sub(r"\b\d{4}\b", lambda number: str(self.ports.get(int(number[0]), number[0])), text)

    def close(self):
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _shell(self, code):
        lines = [line for line in code.splitlines() if not line.startswith(tuple(NOT_RUN))]
        process, log = self._start("bash", "-c", PRELUDE + "\n".join(lines))
        for command, (port, target) in SERVERS.items():
            if lines and lines[-1].startswith(command):
                return _visit(process, log, self.ports[port], target)
        return self._finish(process, log)

    def _python(self, code):
        return self._finish(*self._start(sys.executable, "-c", code))

    def _sql(self, code):
        with contextlib.closing(sqlite3.connect(self.folder / "site.db")) as index:
            rows = [row for query in code.splitlines() for row in index.execute(query)]
        return 0, "".join("|".join(row) + "\n" for row in rows)

    def _html(self, code):
        return 0, api.extract(code, url="https://example.test/docs/tides").article.text

    def _mcp(self, code):
        """A client's configuration: start the server as it says, and read a page."""
        from mcp import Client, StdioServerParameters

        [server] = json.loads(code)["mcpServers"].values()

        async def get():
            async with Client(StdioServerParameters(**server, env=self.env, cwd=self.folder)) as client:
                return await client.call_tool("get", {"url": "https://example.test/docs/knots"})

        text = asyncio.run(get()).content[0].text
        assert "Bowline" in text
        return 0, text

    def _start(self, *command):
        log = self.folder / f".output-{len(self._processes)}"
        with log.open("wb") as output:
            options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "start_new_session": True}
            self._processes.append(subprocess.Popen(command, cwd=self.folder, env=self.env, **options))
        return self._processes[-1], log

    def _finish(self, process, log):
        return process.wait(TIMEOUT), log.read_text(encoding="utf-8")


def _visit(server, log, port, target):
    """Both servers name their port as they start."""
    wait_until(lambda: server.poll() is not None or (str(port) in log.read_text() and _is_open(port)))
    assert server.poll() is None, log.read_text()
    with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", target)
        assert b"Bowline" in connection.getresponse().read(), log.read_text()
    return 0, log.read_text()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
