"""What goes wrong in a browser costs at most the pages that are open."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import pytest
from scrapy.settings import Settings

from tests.addons.render.shells import filled, shell, show, shows
from tests.addons.support import refusal
from tests.support.crawl import wait_until
from tests.support.server import Reply


@pytest.fixture
def started(crawl):
    """Lists the ids and command lines of the live processes that this test's crawls started."""
    crawl.env["STARTED_BY_TEST"] = mark = uuid4().hex
    known = {}

    def processes():
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                parent = int((entry / "stat").read_text().rpartition(")")[2].split()[1])
                # Chromium overwrites its environment, so its processes are known by their parents.
                if parent in known or mark.encode() in (entry / "environ").read_bytes():
                    known[int(entry.name)] = None
        live = {}
        for pid in known:
            with suppress(OSError):
                live[pid] = Path(f"/proc/{pid}/cmdline").read_text()
        return {pid: command for pid, command in live.items() if command}

    return processes


def test_pages_that_misbehave_spare_the_others(crawl, site, chromium, started):
    tricks = {
        "/dialogs": "alert(1); confirm(2); prompt(3); onbeforeunload = () => 'stay';",
        "/popup": "open('/opened'); app.innerHTML += '<a id=out target=_blank>'; out.href = '/opened'; out.click();"
        "out.remove();",
        "/download": "location.href = '/file.zip';",
        "/reloads": "setTimeout(() => location.reload(), 10);",
        "/throws": "throw new Error('boom');",
    }
    site.add("/", filled("Home", ["/spins", *tricks]))
    # It never yields, but waits for an answer in each round, so as not to burn a core until its time is up.
    wait = "var r = new XMLHttpRequest(); r.open('GET', '/held', false); r.send();"
    site.add("/spins", shell(f"while (true) try {{ {wait} }} catch (error) {{}}"))
    site.add("/held", Reply(delay=60))
    for target, code in tricks.items():
        site.add(target, filled(target, code=code))

    run = crawl.start(site, RENDER_TIMEOUT=15, RENDER_TABS=2, RENDER_PAGES_PER_BROWSER=4)

    def has_ended():
        started()  # It must meet each process while its parent lives.
        time.sleep(0.3)
        return run.status is not None

    wait_until(has_ended)
    run.succeeds()

    assert (run["/spins"]["error"], run["/spins"]["article"]) == ("rendering timed out", None)
    assert [target for target in tricks if not shows(run[target], target)] == []
    assert not {"/opened", "/file.zip"}.intersection(site.targets)
    assert run.stats["render/browsers"] == 2
    wait_until(lambda: not started())


def test_a_killed_browser_is_replaced_and_a_killed_crawl_leaves_none(crawl, site, chromium, started):
    site.add("/", shell(f"get('/held', function () {{ {show('Home', ['/next'])} }});"))
    site.add("/held", Reply(delay=60), Reply())
    site.add("/next", shell("get('/held-again');"))
    site.add("/held-again", Reply(delay=60))

    run = crawl.start(site)
    run.reaches(lambda: "/held" in site.targets)
    for pid, command in started().items():
        if "--remote-debugging-pipe" in command and "--type=" not in command:
            os.kill(pid, signal.SIGKILL)
    run.reaches(lambda: "/held-again" in site.targets)

    assert any("--type=renderer" in command for command in started().values())
    run.kill()
    wait_until(lambda: not started())


def test_without_a_browser_shells_are_errors_and_the_summary_says_what_to_do(crawl, site, chromium, tmp_path):
    shells = [f"/{letter}" for letter in "abcdefghijkl"]
    site.page("/", shells)
    site.route("/[a-l]", filled("App"))

    run = crawl(site, CHROMIUM_PATH=tmp_path / "missing")

    assert run.failed == shells
    assert run["/a"]["error"] == "needs a browser, and Chromium was not found"
    assert not any(run["/b"][key] for key in ("article", "rendered", "duplicate_of", "content_hash"))
    assert run.stderr.count("-m playwright install") == 1


def test_a_crawl_fails_if_its_only_seed_cannot_be_rendered(crawl, site, new_site, chromium, tmp_path):
    site.page("/", ["/app"])
    site.add("/app", filled("App"))
    locked = new_site()
    locked.route(".*", Reply(status=401))
    missing = {"CHROMIUM_PATH": tmp_path / "missing"}

    assert "Chromium was not found" in crawl.start(site, render="always", **missing).fails().stderr
    assert "Chromium was not found" in refusal(site.url("/app"), **missing)
    assert "Splash answered HTTP 401" in refusal(site, render="always", SPLASH_URL=locked.url())


@pytest.mark.parametrize(("user", "has_sandbox"), [(0, False), (1000, True)])
def test_the_sandbox_is_on_unless_the_user_is_root(chromium, monkeypatch, user, has_sandbox):
    from crawler.addons.render.launch import provider_for

    monkeypatch.setattr(os, "geteuid", lambda: user)

    assert provider_for(Settings(), 1).config.launch_options["chromium_sandbox"] is has_sandbox


def test_a_bad_splash_url_is_refused(site):
    assert "bad SPLASH_URL" in refusal(site, SPLASH_URL="localhost:8050")
    assert site.targets == []


def test_a_page_whose_browser_was_starting_at_ctrl_c_is_rendered_on_resume(crawl, site, chromium, started, tmp_path):
    site.page("/", ["/app"])
    site.add("/app", filled("App"))

    run = crawl.start(site, JOBDIR=tmp_path / "job")
    run.reaches(lambda: any("playwright/driver" in command for command in started().values()))
    run.interrupt()
    run.wait()

    assert shows(crawl(site, JOBDIR=tmp_path / "job")["/app"], "App")
