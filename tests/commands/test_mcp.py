"""The MCP server, through the Python and TypeScript SDKs' own clients over standard input and output."""

import asyncio
import json
import re
import subprocess
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.crawl import TIMEOUT
from tests.support.needs import require
from tests.support.npm import installed
from tests.support.pages import prose
from tests.support.processes import SITE_CRAWLER


@pytest.fixture
def session(crawl):
    require(find_spec("mcp"), "the extra `mcp`")
    from mcp import Client, StdioServerParameters

    def session(talk, *flags):
        server = StdioServerParameters(
            command=str(SITE_CRAWLER), args=["mcp", "--folder", "indexes", *flags], env=crawl.env, cwd=crawl.folder
        )

        async def connect():
            async with Client(server) as client:
                await talk(client)

        asyncio.run(connect())

    return session


async def ask(client, tool, *, fails=False, progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    assert result.is_error == fails, result.content
    return result.content[0].text


def test_a_model_reads_maps_crawls_and_searches(proxy, session, tmp_path):
    site = proxy.site("docs.test")
    site.tree(70)
    site.page("/p3", text="Herons nest beside the weir.")
    paragraphs = [prose(number) for number in range(60)]
    site.page("/long", main="".join(f"<h2 id=é{n}>Part {n}</h2><p>{text}" for n, text in enumerate(paragraphs)))
    other = proxy.site("www.birds.test")
    other.page("/", ["/waders/heron", "/waders-of-old"])
    other.page("/waders/heron", text=f"A heron stands still. {prose(1)} It eats eels.")
    other.page("/waders-of-old", text=f"{prose(2)} No heron.")
    steps = []

    async def note(done, total, message):
        steps.append((done, total))

    async def talk(client):
        assert "crawl first" in await ask(client, "search", query="heron", fails=True)
        first = await ask(client, "get", url=site.url("/long"))
        count = int(re.search(r"\[Part 1 of (\d+)\. Call get with page=2", first)[1])
        parts = [first, *[await ask(client, "get", url=site.url("/long"), page=n) for n in range(2, count + 1)]]
        assert max(map(len, parts)) < 20_100
        assert all(any(paragraph in part for part in parts) for paragraph in paragraphs)
        assert len(site.requests_for("/long")) == 1
        assert (await ask(client, "map", url=site.url(), limit=3)).count(site.origin) == 3
        assert "Crawled 50 pages" in await ask(client, "crawl", url=site.url(), progress=note)
        assert site.url("/p3") in await ask(client, "search", query="heron")
        anchored = await ask(client, "get", url=site.url("/long#%C3%A957"))
        assert anchored.startswith("## Part 57")
        assert paragraphs[59] in anchored

        await ask(client, "crawl", url=other.url())
        found = await ask(client, "search", query="heron", site="birds.test")
        assert (found.count(other.origin), found.count(site.origin)) == (2, 0)
        assert "It eats eels." in found
        assert (await ask(client, "search", query="heron", site=other.url("/waders"))).count(other.origin) == 1
        assert "birds.test, docs.test" in await ask(client, "search", query="heron", site="fish.test")

    session(talk, "-s", "DOWNLOAD_DELAY=0")

    assert steps[-1] == (50, 50)
    assert {path.name for path in (tmp_path / "indexes").glob("*.db")} == {"docs.test.db", "birds.test.db"}


def test_slow_work_answers_the_typescript_client_in_time_and_goes_on(proxy, crawl):
    require(find_spec("mcp"), "the extra `mcp`")
    site, released = proxy.site("slow.test"), threading.Event()
    site.page("/", ["/quick", "/slow"])
    site.page("/quick", text="Herons nest beside the weir.")
    site.page("/slow", ["/last"], text="Otters come late.")
    site.page("/last")
    site.hold("/slow", released)
    server = [SITE_CRAWLER, "mcp", "--folder", "indexes", "-s", "MCP_TIME_LIMIT=0.5", "-s", "DOWNLOAD_DELAY=0"]
    command = ["node", Path(__file__).with_name("mcp_client.cjs"), *server]
    env = crawl.env | {"NODE_PATH": str(installed("@modelcontextprotocol/sdk@1.32.3"))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def ask_until(wanted, name, **arguments):
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            print(json.dumps({"name": name, "arguments": arguments}), file=client.stdin, flush=True)
            if wanted in (text := json.loads(client.stdout.readline())["content"][0]["text"]):
                return text
        pytest.fail(f"{name} still says: {text}")

    with subprocess.Popen(command, env=env, cwd=crawl.folder, **pipes) as client:
        try:
            assert "Call crawl again" in ask_until("Crawled 2 pages", "crawl", url=site.url())
            assert "Call map again" in ask_until(site.url("/quick"), "map", url=site.url())
            assert "Call get again" in ask_until("No answer yet", "get", url=site.url("/slow"))
            ask_until("Herons nest", "search", query="heron")
        finally:
            released.set()
        ask_until("Otters", "get", url=site.url("/slow"))
        ask_until("Crawled 4 pages", "crawl", url=site.url())
        ask_until(site.url("/last"), "map", url=site.url())

    assert len(site.requests_for("/slow")) == 3  # Asking again began nothing anew.


def test_private_addresses_are_refused_unless_opened_and_no_tool_reaches_further(site, session):
    site.page("/")

    async def refused(client):
        tools = (await client.list_tools()).tools
        names = {name for tool in tools for name in tool.input_schema["properties"]}
        assert names == {"url", "query", "page", "limit", "scope", "select", "site"}
        for tool in ("get", "map", "crawl"):
            for url in (site.url(), f"http://localhost:{site.port}/"):
                assert "private address" in await ask(client, tool, url=url, fails=True)
        assert "not an http(s) URL" in await ask(client, "get", url="file:///etc/hostname", fails=True)

    async def opened(client):
        assert "Page /" in await ask(client, "get", url=site.url())

    session(refused)
    assert site.requests == []
    session(opened, "-s", "ALLOWED_NETWORKS=127.0.0.1/32")
