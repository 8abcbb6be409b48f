"""Real pages and Debian's manuals, served by nginx on loopback."""

import contextlib
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks import live
from tests.benchmarks.measure import scratch
from tests.benchmarks.sample import write_sample
from tests.support.crawl import wait_until

DOCS = Path("/usr/share/doc")
SMALL_SITES = {  # Made by AsciiDoc, Sphinx and Publican.
    "git": DOCS / "git-doc",
    "flask": DOCS / "python-flask-doc/html",
    "handbook": DOCS / "debian-handbook/html/en-US",
}
SITES = {
    **SMALL_SITES,
    "postgresql": DOCS / "postgresql-doc-15/html",
    "python": DOCS / "python3.11-doc/html",
    "openjdk": DOCS / "openjdk-17-doc/api",
}
REAL = "real"
REAL_PAGES = 900
LIVE_SITES = (REAL, *SITES)
# Manuals link to ports of 127.0.0.1, which must count as another host.
ADDRESS = "127.0.0.2"
CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 2048; }}
http {{
    types {{ text/html html; text/css css; text/javascript js; image/png png; image/svg+xml svg; }}
    default_type application/octet-stream;
    log_format pages '$status $sent_http_content_type\\t$uri';
    access_log access.log pages;
    log_format bytes '$bytes_sent';
    access_log bytes.log bytes buffer=64k flush=10ms;
    client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    sendfile on;
    keepalive_requests 1000000;
    server {{ listen {address}:{port} backlog=1024; return 403; }}
    server {{ listen {address}:{port}; server_name {address}; root {root}; location /utf-8/ {{ charset utf-8; }} }}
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
        return {line.partition("\t")[2] for line in lines if line.startswith("200 text/html")}

    def take_bytes(self):
        """How much was sent since the last call, headers included."""
        time.sleep(0.1)
        log = self.log.with_name("bytes.log")
        sent = sum(map(int, log.read_text().split()))
        log.write_text("")
        return sent


def package(site):
    return SITES[site].relative_to(DOCS).parts[0]


def title(live_site):
    return "real pages" if live_site == REAL else f"{package(live_site)}, dressed"


def installed(folder):
    require([folder])
    return folder


def require(folders):
    if missing := [folder.relative_to(DOCS).parts[0] for folder in folders if not folder.exists()]:
        sys.exit(f"This benchmark needs: apt-get install {' '.join(missing)}")


def serve(site):
    """Serve a manual as Debian ships it."""
    return serve_folder(SITES[site])


@contextlib.contextmanager
def serve_live(site, cap=0):
    """Serve the real pages or a dressed manual, or with a cap a sample of that many of its pages."""
    with scratch() as folder:
        if site == REAL:
            live.write_real(folder, cap or REAL_PAGES)
        elif cap:
            write_sample(installed(SITES[site]), folder, cap)
            live.write_dressed(folder, folder)
        else:
            live.write_dressed(installed(SITES[site]), folder)
        with serve_folder(folder) as server:
            yield server


@contextlib.contextmanager
def serve_folder(root):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        sys.exit("This benchmark needs: apt-get install nginx-light")
    with socket.create_server((ADDRESS, 0)) as probe:
        port = probe.getsockname()[1]
    with scratch() as home:
        for page in installed(root).rglob("*.html"):
            page.read_bytes()  # so that the first contestant does not pay for the disk
        (home / "nginx.conf").write_text(CONFIG.format(address=ADDRESS, port=port, root=root))
        with subprocess.Popen([program, "-p", home, "-c", "nginx.conf", "-e", "error.log"]) as server:
            try:
                wait_until((home / "nginx.pid").exists, timeout=10)  # written once it listens
                yield Nginx(f"http://{ADDRESS}:{port}/index.html", home / "access.log")
            finally:
                server.terminate()
