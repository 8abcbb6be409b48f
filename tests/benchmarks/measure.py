"""Measures a whole command, with every process that it starts. Linux only."""

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.crawl import group_members, without_proxies

PR_SET_CHILD_SUBREAPER = 36


class CommandError(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, all processes
    main_cpu: float  # seconds, the first process alone
    memory: float  # MB at the peak, all processes, with shared pages counted once

    def columns(self, pages):
        return {
            "pages": pages,
            "wall, s": self.wall,
            "pages/s": pages / self.wall,
            "CPU, s": self.cpu,
            "peak MB": round(self.memory),
        }


def median_run(costs):
    return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        yield Path(folder)


def _memory(group):
    kibibytes = 0
    for pid in group_members(group):
        with contextlib.suppress(OSError):
            usage = Path(f"/proc/{pid}/smaps_rollup").read_text()
            kibibytes += sum(map(int, re.findall(r"^Pss: +(\d+)", usage, re.MULTILINE)))
    return kibibytes * 1024 / 1e6


def _watch(group, ended, samples, until):
    pause = 0.01  # often at first, for short runs; then seldom, since a sample costs CPU
    while not ended.wait(pause):
        samples.append(_memory(group))
        pause = min(pause * 1.3, 0.25)
        if until and until():
            os.killpg(group, signal.SIGINT)
            until = None


def _own_cpu(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _reap(process):
    """End what is left of the process group, and return the CPU time of all its members."""
    os.killpg(process.pid, signal.SIGKILL)
    cpu = 0
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status, usage = os.wait4(-process.pid, 0)
            cpu += usage.ru_utime + usage.ru_stime
            if pid == process.pid:
                process.returncode = os.waitstatus_to_exitcode(status)
    return cpu


def measure(command, cwd, *, env=None, until=None, statuses=(0,)):
    """Run a command to its end, or press Ctrl-C once `until()` is true."""
    # Adopt orphans, or a worker that its parent never waits for would seem to have cost nothing.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ended, samples = threading.Event(), [0]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=without_proxies() | (env or {}), stdout=log, stderr=log, process_group=0
        )
        watcher = threading.Thread(target=_watch, args=[process.pid, ended, samples, until])
        watcher.start()
        try:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            wall, main_cpu = time.perf_counter() - start, _own_cpu(process.pid)
        finally:
            ended.set()
            watcher.join()
            cpu = _reap(process)
        if process.returncode not in statuses and not (until and until()):
            log.seek(0)
            raise CommandError(f"exit status {process.returncode}: {log.read()[-2000:].strip()}")
    return Cost(wall, cpu, main_cpu, max(samples))
