"""Real WordPress, MediaWiki and cgit, each built once for the whole run."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.crawl import without_proxies
from tests.support.daemons import Daemon
from tests.support.needs import require, shared

# No PHP file changes once it is served, so none need be looked at twice.
PHP_SETTINGS = "opcache.validate_timestamps=0\nopcache.file_update_protection=0\nopcache.interned_strings_buffer=32\n"


class Application(Daemon):
    """One of ../shared/sites/apps, whose README says what each holds."""

    def __init__(self, name, folder, **env):
        # The script would install its packages, which a test must not do unasked.
        require(shutil.which("php") and Path("/usr/share", name).exists(), f"the Debian packages php-cli and {name}")
        super().__init__(folder)
        self._site = folder / "site"
        self.cookies = self._site / "cookies.txt"
        (folder / "quick.ini").write_text(PHP_SETTINGS)
        env["PHP_INI_SCAN_DIR"] = f":{folder}"  # After the system's own.
        self.launch([shared(f"sites/apps/{name}"), self._site, str(self.port)], without_proxies() | env)

    def ping(self):
        return (self._site / "ready").exists()

    def url(self, target="/"):
        return f"http://127.0.0.1:{self.port}{target}"

    @property
    def content(self):
        """The paths of the pages that a whole crawl has."""
        return (self._site / "truth.txt").read_text().split()

    def state(self):
        """The rows of the database, less those that mere viewing changes."""
        return subprocess.run([self._site / "state"], capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.fixture(autouse=True)
def _no_other_hosts(crawl, proxy):
    """The applications' pages name outside hosts, which the proxy refuses."""
    crawl.env["no_proxy"] = "127.0.0.1"


@pytest.fixture(scope="session")
def wordpress(tmp_path_factory):
    """Its robots.txt allows everything, even /wp-admin/."""
    with Application("wordpress", tmp_path_factory.mktemp("wordpress"), ROBOTS="open") as application:
        yield application


@pytest.fixture(scope="session")
def mediawiki(tmp_path_factory):
    with Application("mediawiki", tmp_path_factory.mktemp("mediawiki")) as application:
        yield application


@pytest.fixture(scope="session")
def cgit(tmp_path_factory):
    with Application("cgit", tmp_path_factory.mktemp("cgit")) as application:
        yield application
