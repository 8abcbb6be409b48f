"""Runs each release from the project's history, so that the stores under test are ones that it really wrote."""

import fcntl
import io
import shutil
import subprocess
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from crawler.core.files import cache_folder
from tests.support.crawl import Crawl
from tests.support.needs import ROOT, require

RELEASES = {"0.1": "d061386", "0.2": "afcf357"}


@pytest.fixture(scope="session", params=RELEASES)
def version(request):
    return request.param


@pytest.fixture(scope="session")
def released_code(version):
    """It stays in the cache folder, so that it is unpacked and compiled once."""
    require(version != "0.1" or find_spec("aiohttp"), "aiohttp, on which the first release runs")
    command = ["git", "archive", RELEASES[version], "crawler"]
    archive = shutil.which("git") and subprocess.run(command, cwd=ROOT, capture_output=True).stdout
    if not archive:
        pytest.skip(f"needs commit {RELEASES[version]} in the git history")
    folder = cache_folder() / f"release-{RELEASES[version]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "finished").exists():
            files.extractall(folder)
            (folder / "finished").touch()
    return folder


@pytest.fixture
def release(released_code, crawl):
    """Like `crawl`, with the same folder for its outputs. Both know the spiders in this package."""
    runner = Crawl(crawl.folder / "release")
    runner.folder.mkdir()
    crawl.env["PYTHONPATH"] = str(Path(__file__).parent)
    runner.env["PYTHONPATH"] = f"{released_code}:{crawl.env['PYTHONPATH']}"
    runner.env["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"  # Or Scrapy would put the checkout on the path.
    yield runner
    runner.close()
