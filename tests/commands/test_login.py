"""`login` opens a real window, on a display of its own. The page's script does what a person would."""

import json
import os
import shutil
import subprocess

import pytest

from tests.addons.support import quick_crawl
from tests.support.crawl import SCRAPY, TIMEOUT, wait_until
from tests.support.needs import require
from tests.support.server import redirect

# A person closes the window a while after logging in. Here that is when the storage is read for the second time.
CLOSE_ONCE_SEEN = """const storage = localStorage; let looks = 0;
    Object.defineProperty(window, "localStorage", {get: () => (++looks === 2 && setTimeout(close), storage)});"""


@pytest.fixture
def display():
    require(shutil.which("Xvfb"), "the Debian package xvfb")
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def command(url, file):
    return [SCRAPY.with_name("site-crawler"), "login", url, "-o", file]


@pytest.mark.parametrize("ending", ["enter", "close"])
def test_the_saved_login_is_private_and_logs_a_crawl_in(proxy, crawl, chromium, display, ending):
    site, provider, file = proxy.site("app.test"), proxy.site("sso.test"), crawl.folder / "login.json"
    site.redirect("/start", provider.url())
    provider.redirect("/", site.url("/back"))
    site.add("/back", redirect("/in", headers={"Set-Cookie": "sid=s3; HttpOnly"}))
    close = CLOSE_ONCE_SEEN if ending == "close" else ""
    site.add("/in", f"<script>localStorage.token = 't7'; fetch('/done'); {close}</script>")
    site.page("/")
    flags = ["-s", 'PLAYWRIGHT_LAUNCH_OPTIONS={"args": ["--blink-settings=allowScriptsToCloseWindows=true"]}']
    env = crawl.env | {"DISPLAY": display}

    with subprocess.Popen([*command(site.url("/start"), file), *flags], env=env, stdin=subprocess.PIPE) as login:
        try:
            wait_until(lambda: "/done" in site.targets or login.poll() is not None)
            login.communicate(b"\n" if ending == "enter" else b"", TIMEOUT)
        finally:
            login.kill()

    assert (login.returncode, file.stat().st_mode & 0o777) == (0, 0o600)
    stored = [{"name": "token", "value": "t7"}]
    assert json.loads(file.read_text())["origins"] == [{"origin": site.origin, "localStorage": stored}]
    quick_crawl(site, cookies=file, env=crawl.env)
    assert site.requests_for("/")[0].headers["Cookie"] == "sid=s3"


def test_without_a_display_it_says_what_to_do(tmp_path, chromium):
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}

    done = subprocess.run(command("http://app.test/", tmp_path / "login.json"), env=env, capture_output=True, text=True)

    assert (done.returncode, "no display" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])
