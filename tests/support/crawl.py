"""Runs the real `scrapy crawl site` in a process of its own, and reads what it left."""

import contextlib
import csv
import json
import os
import resource
import signal
import subprocess
import time
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile

import pytest

from tests.support.needs import ROOT
from tests.support.processes import SCRAPY, kill, start
from tests.support.site import target_of

TIMEOUT = 600  # Only to end a test that hangs.
SHORT_TIMEOUT = 5  # For a crawl in which one answer must time out, and no other may on a busy machine.


def as_flags(options):
    """Names in capitals are settings, and the others spider arguments."""
    return [part for name, value in options.items() for part in ("-s" if name.isupper() else "-a", f"{name}={value}")]


def without_proxies():
    return {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


def run_command(*command, cwd=ROOT, env=None, stdin=b"", status=None):
    """Runs it to its end, which must have no traceback, and the status if one is given."""
    with TemporaryFile() as given, TemporaryFile() as stdout, TemporaryFile() as stderr:
        os.pwrite(given.fileno(), stdin, 0)
        process = start(command, cwd, env or without_proxies(), [file.fileno() for file in (given, stdout, stderr)])
        try:
            process.wait(TIMEOUT)
        finally:
            kill(process)
        done = subprocess.CompletedProcess(command, process.returncode, _text(stdout), _text(stderr))
    assert status in {None, done.returncode}, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def _text(file):
    file.seek(0)
    return file.read().decode()


def group_members(leader):
    """The ids of the processes in a process group."""
    members = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(int(entry.name)) == leader:
                members.append(int(entry.name))
    return members


def wait_until(condition, timeout=TIMEOUT):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def read_records(path):
    """The rows of a CSV file, or the objects of a JSON Lines file. A torn line fails the test."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, strict=True))
        assert not any(None in row or None in row.values() for row in rows), "a row has the wrong length"
        return rows
    *lines, rest = path.read_bytes().split(b"\n")
    assert rest == b"", "the last line is torn"
    return [json.loads(line) for line in lines]


class Run:
    """One crawl, in a process group of its own. `run["/a"]` is the one record with that path or URL."""

    def __init__(self, command, env, output, folder, terminal):
        self.output = output
        self._folder = folder
        with (
            Path(os.devnull).open("rb") as stdin,
            (folder / "stdout").open("wb") as stdout,
            (folder / "stderr").open("wb") as stderr,
        ):
            files = stdin.fileno(), terminal or stdout.fileno(), terminal or stderr.fileno()
            self.process = start(command, ROOT, env, files)

    def wait(self, timeout=TIMEOUT):
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            pytest.fail(f"the crawl did not end in {timeout} s:\n{self.stderr}")
        return self

    def succeeds(self):
        self.wait()
        assert self.status == 0, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return self

    def fails(self):
        self.wait()
        assert self.status > 0, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return self

    def reaches(self, condition):
        """Wait for a condition that must come true while the crawl runs."""
        wait_until(lambda: condition() or self.status is not None)
        assert self.status is None, f"the crawl has ended:\n{self.stderr}"

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole group."""
        os.killpg(self.process.pid, signal.SIGINT)

    def kill(self):
        kill(self.process)

    def fill_disk_at(self, size):
        """Make writes fail once a file has `size` bytes."""
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, size))

    @property
    def status(self):
        return self.process.poll()

    @property
    def stdout(self):
        return (self._folder / "stdout").read_text(errors="replace")

    @property
    def stderr(self):
        return (self._folder / "stderr").read_text(errors="replace")

    @cached_property
    def stats(self):
        return json.loads((self._folder / "stats.json").read_text())

    @property
    def skipped(self):
        """How many URLs were turned away, by reason."""
        return {key.removeprefix("skipped/"): n for key, n in self.stats.items() if key.startswith("skipped/")}

    @cached_property
    def records(self):
        return read_records(self.output)

    @property
    def urls(self):
        return sorted(record["url"] for record in self.records)

    @property
    def targets(self):
        return sorted(map(target_of, self.urls))

    @property
    def failed(self):
        return sorted(target_of(record["url"]) for record in self.records if record["error"])

    def column(self, key):
        return {target_of(record["url"]): record[key] for record in self.records}

    def __getitem__(self, where):
        found = [record for record in self.records if where in {record["url"], target_of(record["url"])}]
        assert len(found) == 1, f"{len(found)} records for {where} among {self.urls}"
        return found[0]


class Crawl:
    """Starts crawls, as in `crawl(site, scope="path", DEPTH_LIMIT=2)`, with their files in one folder."""

    def __init__(self, folder, env=None):
        self.folder = folder
        self.env = env or without_proxies()
        self._runs = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def __call__(self, *seeds, **options):
        """Crawl to the end, which must be a good one."""
        return self.start(*seeds, **options).succeeds()

    def start(self, *seeds, output="out.jsonl", flags=(), spider="site", terminal=None, **options):
        """Crawl in the background. A seed is a URL, or a site for its home page."""
        folder = self.folder / f"run-{len(self._runs)}"
        folder.mkdir()
        options = {"STATS_FILE": folder / "stats.json", **options}
        if seeds:
            options["seed"] = " ".join(seed if isinstance(seed, str) else seed.url() for seed in seeds)
        command = [SCRAPY, "crawl", spider, *flags, *as_flags(options)]
        if output:
            output = self.folder / output
            command += ["-O", output]
        self._runs.append(Run(command, self.env, output, folder, terminal))
        return self._runs[-1]

    def close(self):
        for run in self._runs:
            run.kill()
