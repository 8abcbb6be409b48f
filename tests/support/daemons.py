"""Real Redis and scrapyd servers on loopback."""

import json
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode

from tests.support.crawl import wait_until, without_proxies
from tests.support.needs import require
from tests.support.processes import kill
from tests.support.server import reserve

_RESERVED = []


def free_port():
    """No other test is given it, however long its server takes to start."""
    _RESERVED.append(reserve("127.0.0.1"))
    return _RESERVED[-1].getsockname()[1]


class Daemon:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        folder.mkdir(exist_ok=True)

    def launch(self, command, env=None):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log, process_group=0)
        wait_until(self._is_ready)

    def kill(self):
        kill(self.process)

    @property
    def log(self):
        return self.folder / "daemon.log"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.ping()
        except Exception:  # noqa: BLE001 - each client has its own errors for a server that is starting
            return False


class Redis(Daemon):
    PASSWORD = "hunter2-of-redis"

    def __init__(self, folder, *flags):
        require(shutil.which("redis-server") and find_spec("redis"), "redis-server and the redis extra")
        import redis

        super().__init__(folder)
        self._flags = flags
        self.url = f"redis://:{self.PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, password=self.PASSWORD, retry=None)
        self.start()

    def start(self):
        """Listen; after `kill`, on the same port and with what was saved."""
        flags = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.PASSWORD, "--save", ""]
        self.launch(["redis-server", *flags, "--rdbcompression", "no", *self._flags])

    def ping(self):
        return self.client.ping()

    def contents(self):
        """Every key and value, as the server saves them."""
        self.client.save()
        return (self.folder / "dump.rdb").read_bytes()


class Scrapyd(Daemon):
    """A node whose Python has this project's dependencies, but not the project."""

    def __init__(self, folder, config="", **env):
        require(find_spec("scrapyd"), "the scrapyd extra")
        super().__init__(folder)
        self.url = f"http://127.0.0.1:{self.port}/"
        venv.create(folder / "venv", symlinks=True)
        self.python = folder / "venv/bin/python"
        # Python does not read the .pth files of a folder that is added by one, and so misses the editable install.
        [packages] = folder.glob("venv/lib/*/site-packages")
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {self.port}\npoll_interval = 0.1\n{config}")
        self.launch([self.python, Path(sys.executable).with_name("scrapyd")], without_proxies() | env)

    def ping(self):
        return self.ask("daemonstatus")

    def ask(self, endpoint, query="", **form):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        data = urlencode(form, doseq=True).encode() if form else None
        with opener.open(f"{self.url}{endpoint}.json?{query}", data) as response:
            answer = json.load(response)
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, **form):
        return self.ask("schedule", project="crawler", spider="site", **form)["jobid"]

    def finish(self, job):
        """Wait for the job's end, and return the paths of its file in `items_dir` and its log."""
        wait_until(lambda: self.ask("status", f"job={job}")["currstate"] == "finished")
        return self.folder / f"items/crawler/site/{job}.jl", self.folder / f"logs/crawler/site/{job}.log"
