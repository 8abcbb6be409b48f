"""Real pywb, with one archive in its collection."""

import json
import shutil
import socket
import subprocess
import sys
import urllib.request
from functools import cache

from tests.support.crawl import without_proxies
from tests.support.daemons import Daemon
from tests.support.needs import require

# `wb-manager` twice and then `wayback`, in one process, since pywb is slow to load.
ADD_AND_SERVE = """
import sys
from pywb.apps.cli import wayback
from pywb.manager.manager import main as manage
port, *archive = sys.argv[1:]
manage(["init", "site"])
manage(["add", "site", *archive])
wayback(["--bind", "127.0.0.1", "--port", port])
"""


@cache
def python_with(package):
    """The pins of pywb and wacz clash with ours, so uv keeps an environment for each."""
    require(shutil.which("uv"), "uv")
    tool = ["uv", "tool", "run", "-q", "--python", sys.executable, "--from", package, "--with", "setuptools<81"]
    return subprocess.check_output([*tool, "python", "-c", "import sys; print(sys.executable)"], text=True).strip()


def in_pywb(*arguments):
    return [python_with("pywb==2.10.0"), *arguments]


class Pywb(Daemon):
    """pywb indexes a WARC itself, and takes a WACZ's index as it is."""

    def __init__(self, archive, **config):
        super().__init__(archive.with_name(f"pywb-{archive.name}"))
        self.origin = f"http://127.0.0.1:{self.port}"
        self.prefix = f"{self.origin}/site/"
        flags = ["--unpack-wacz"] if archive.suffix == ".wacz" else []
        (self.folder / "config.yaml").write_text(json.dumps({"framed_replay": False, **config}))
        self.launch(in_pywb("-c", ADD_AND_SERVE, str(self.port), archive, *flags), without_proxies())

    def ping(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def text(self, url, json_body=None):
        """What it answers to a GET, or to a POST with this body."""
        request = urllib.request.Request(f"{self.prefix}mp_/{url}", json_body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.read().decode()
