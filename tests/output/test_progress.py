"""What a person sees, at a terminal and in a log."""

import contextlib
import os
import pty
import re
import termios

import pytest

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@pytest.fixture
def small_site(site):
    site.page("/", [*(f"/p{number}" for number in range(15)), "/missing[red]", "/private"])
    site.pages(*(f"/p{number}" for number in range(15)))
    site.robots("User-agent: *\nDisallow: /private")
    return site


def assert_summary(text, site):
    assert re.search(r"\b17 pages", text), text
    assert "robots" in text
    assert "ROBOTSTXT_OBEY" in text
    assert site.url("/missing[red]") in text
    assert "Enabled" not in text


def test_terminal_shows_live_progress_and_then_a_summary(small_site, crawl):
    small_site.delay = 0.2
    crawl.env |= {"TERM": "xterm-256color"}
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    run = crawl.start(small_site, terminal=terminal)
    os.close(terminal)

    shown = b""
    with os.fdopen(screen, "rb", 0) as file, contextlib.suppress(OSError):  # EIO: the crawl closed it
        while piece := file.read(4096):
            shown += piece

    run.succeeds()
    text = ESCAPE.sub("", shown.decode())
    assert ESCAPE.search(shown.decode())
    assert len(set(re.findall(r"(\d+) pages", text))) > 2, text
    assert re.search("queue|waiting", text), text
    assert re.search("error|failed", text), text
    assert_summary(text, small_site)


def test_piped_output_is_plain_and_short(small_site, crawl):
    run = crawl(small_site)

    assert run.stdout == ""
    assert "\x1b" not in run.stderr
    assert len(run.stderr.splitlines()) < 20
    assert_summary(run.stderr, small_site)


def test_log_level_brings_back_scrapys_own_messages_and_shows_no_open_port(small_site, crawl):
    run = crawl(small_site, flags=["-L", "INFO"])

    assert "Enabled downloader middlewares" in run.stderr
    assert "listening on" not in run.stderr.lower()
    assert "Deprecation" not in run.stderr


def test_log_file_gets_the_summary(small_site, crawl):
    crawl(small_site, LOG_FILE=crawl.folder / "job.log")

    assert small_site.url("/missing[red]") in (crawl.folder / "job.log").read_text()
