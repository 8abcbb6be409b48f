"""Starts programs. Half of a short crawl goes to loading libraries, so ours are forked from a process that has them."""

import itertools
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

SCRAPY = Path(sys.executable).with_name("scrapy")
SITE_CRAWLER = SCRAPY.with_name("site-crawler")
# Forks share the seed of `hash`. With two servers in turn, a crawl cannot rely on that of the one before it.
_TURNS = itertools.cycle(range(2))


def start(command, cwd, env, files):
    """A process in a session of its own. `files` are the descriptors of its input, output and errors."""
    command = list(map(str, command))
    if _may_fork(Path(command[0]), env, files):
        return _Fork(command, cwd, env, files)
    stdin, stdout, stderr = files
    return subprocess.Popen(
        command, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


def kill(process):
    """With its whole group."""
    if process.returncode is None:  # Once reaped, the id may be another's.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _may_fork(program, env, files):
    """Python reads its own variables, and looks for a terminal, only as it starts."""
    is_usual = all(env.get(name) == os.environ.get(name) for name in {*env, *os.environ} if name.startswith("PYTHON"))
    return sys.platform == "linux" and program in {SCRAPY, SITE_CRAWLER} and is_usual and not any(map(os.isatty, files))


@cache
def _server(turn):
    """It ends when this process does."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, Path(__file__).with_name("fork_server.py")]
        return ours, subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, start_new_session=True)


class _Fork:
    """As much of a `Popen` as the tests use."""

    def __init__(self, command, cwd, env, files):
        self.args, self.returncode = command, None
        self._server, _ = _server(next(_TURNS))
        self.pid = self._ask((command, cwd, env), files)
        self._exit = os.pidfd_open(self.pid)

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._exit], [], [], timeout)[0]:
            os.close(self._exit)
            self.returncode = self._ask(self.pid)
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def _ask(self, request, files=()):
        socket.send_fds(self._server, [pickle.dumps(request)], files)
        return pickle.loads(self._server.recv(100))
