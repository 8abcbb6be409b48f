"""Debian's documentation sites, served by nginx on loopback."""

import contextlib
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.measure import scratch
from tests.benchmarks.sample import write_sample
from tests.support.crawl import wait_until

DOCS = Path("/usr/share/doc")
SITES = {
    "postgresql": DOCS / "postgresql-doc-15/html",
    "python": DOCS / "python3.11-doc/html",
    "openjdk": DOCS / "openjdk-17-doc/api",
}
CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 2048; }}
http {{
    types {{ text/html html; text/css css; text/javascript js; image/png png; image/svg+xml svg; }}
    default_type application/octet-stream;
    log_format pages '$status $sent_http_content_type $uri';
    access_log access.log pages;
    log_format bytes '$bytes_sent';
    access_log bytes.log bytes buffer=64k flush=10ms;
    client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    sendfile on;
    keepalive_requests 1000000;
    server {{ listen 127.0.0.1:{port} backlog=1024; root {root}; }}
}}
"""


@dataclass(frozen=True)
class Nginx:
    seed: str
    log: Path

    def take_pages(self):
        """The HTML pages served since the last call: the server's word, not a contestant's."""
        time.sleep(0.05)  # a request is logged just after it is answered
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return {line.split(" ", 2)[2] for line in lines if line.startswith("200 text/html ")}

    def take_bytes(self):
        """How much was sent since the last call, headers included."""
        time.sleep(0.1)
        log = self.log.with_name("bytes.log")
        sent = sum(map(int, log.read_text().split()))
        log.write_text("")
        return sent


def package(site):
    return SITES[site].parent.name


def serve(site, cap=0):
    """Serve the site, or with a cap a sample of that many of its pages."""
    return serve_folder(SITES[site], cap)


@contextlib.contextmanager
def serve_folder(folder, cap=0):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (program and folder.exists()):
        sys.exit(f"This benchmark needs: apt-get install nginx-light {folder.relative_to(DOCS).parts[0]}")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with scratch() as home:
        root = home / "sample" if cap else folder
        if cap:
            write_sample(folder, root, cap)
        for page in root.rglob("*.html"):
            page.read_bytes()  # so that the first contestant does not pay for the disk
        (home / "nginx.conf").write_text(CONFIG.format(port=port, root=root))
        with subprocess.Popen([program, "-p", home, "-c", "nginx.conf", "-e", "error.log"]) as server:
            try:
                wait_until((home / "nginx.pid").exists, timeout=10)  # written once it listens
                yield Nginx(f"http://127.0.0.1:{port}/index.html", home / "access.log")
            finally:
                server.terminate()
