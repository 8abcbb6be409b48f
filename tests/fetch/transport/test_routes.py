"""Names, addresses, proxies, and the connections that the process can afford."""

import asyncio
import contextlib
import os
import resource
import socket
import threading
from base64 import b64encode

import pytest
from scrapy import Request

from tests.fetch.transport.conftest import fetch, new_handler, outcomes
from tests.support.crawl import SHORT_TIMEOUT
from tests.support.proxy import SocksProxy
from tests.support.server import Raw, Reply

LOGIN = "Basic " + b64encode(b"me:p@ss:%41").decode()
SLOPPY = Raw(b"HTTP/1.1 200 OK\r\nno colon\r\n\r\nsloppy")


def test_only_addresses_that_the_guard_lets_through_are_connected_to(site, names):
    with socket.create_server(("127.0.9.1", site.port)) as private:
        names |= {"inner.test": ["127.0.9.1"], "mixed.test": ["127.0.9.1", "127.0.0.77", "127.0.0.1"]}
        site.add("/", "open")

        inner, literal, mixed, local = fetch(
            *(f"http://{host}:{site.port}/" for host in ["inner.test", "127.0.9.1", "mixed.test", "app.localhost"])
        )

        private.setblocking(False)
        with pytest.raises(BlockingIOError):
            private.accept()
    assert [inner.reason, literal.reason] == ["private-address"] * 2
    assert mixed.body == local.body == b"open"


def test_odd_names_go_to_the_address_that_was_judged(new_site, names):
    site = new_site()
    site.add("/", "judged")
    # libcurl would take these for 127.0.0.1 if it looked them up itself.
    names |= dict.fromkeys(["-a.localhost", "a_b.localhost", "dot.localhost."], (site.address,))

    with socket.create_server(("127.0.0.1", site.port)):
        assert outcomes(*(f"http://{name}:{site.port}/" for name in names), DOWNLOAD_TIMEOUT=5) == [b"judged"] * 3


def test_a_name_that_turns_private_is_refused_though_its_connection_is_open(site, names):
    answers = iter([["127.0.0.1"], ["127.0.9.1"]])
    names["turncoat.test"] = lambda: next(answers)
    site.add("/", "open")

    before, after = fetch(*[f"http://turncoat.test:{site.port}/"] * 2, DNSCACHE_ENABLED=False)

    assert (before.body, after.reason) == (b"open", "private-address")


def test_names_that_hang_hold_up_no_other(site, names):
    asked = threading.Event()
    names |= {f"dead{number}.test": lambda: asked.wait(30) and ["127.0.9.1"] for number in range(100)}
    names["live.test"] = ["127.0.0.1"]
    site.add("/", lambda request: asked.set() or "live")

    assert outcomes(*(f"http://{name}:{site.port}/" for name in names), at_once=True, DNS_TIMEOUT=20)[-1] == b"live"


def test_waiting_for_a_connection_is_not_the_hosts_time(site):
    site.add("/slow", Reply("slow", delay=SHORT_TIMEOUT + 0.1))
    site.add("/quick", "quick")
    quick = Request(site.url("/quick"), meta={"download_timeout": SHORT_TIMEOUT})

    got = outcomes(site.url("/slow"), quick, at_once=True, CONCURRENT_CONNECTIONS_PER_HANDLER=1)

    assert got == [b"slow", b"quick"]
    assert [request.in_flight for request in site.requests] == [1, 1]
    assert quick.meta["download_latency"] < SHORT_TIMEOUT


@contextlib.contextmanager
def descriptor_limit(spare):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/dev/fd"))) + spare, limits[1]))  # noqa: PTH208
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_idle_connections_make_way(site, names):
    names |= {f"host{number}.test": ["127.0.0.1"] for number in range(400)}
    site.add("/", "hello")

    with descriptor_limit(200):  # The server's ends of the connections count too.
        got = outcomes(*(f"http://{name}:{site.port}/" for name in names), at_once=True, DOWNLOAD_TIMEOUT=20)

    assert got == [b"hello"] * 400


def test_running_out_of_descriptors_is_waited_out(site, new_site, env, monkeypatch, names):
    secure = new_site(tls=True)
    secure.add("/", "hello")
    monkeypatch.setenv("SSL_CERT_FILE", env["SSL_CERT_FILE"])
    names["host.test"] = ["127.0.0.1"]
    site.add("/", "hello")
    urls = [site.url(), secure.url(), f"http://host.test:{site.port}/"]

    async def run():
        handler = new_handler()
        with descriptor_limit(20), contextlib.ExitStack() as hoard:
            with contextlib.suppress(OSError):
                while True:
                    hoard.callback(os.close, os.open(os.devnull, os.O_RDONLY))
            downloads = asyncio.gather(*(handler.download_request(Request(url)) for url in urls))
            await asyncio.sleep(0.3)
        responses = await downloads
        await handler.close()
        return [response.body for response in responses]

    assert asyncio.run(run()) == [b"hello"] * 3


def test_the_proxys_password_goes_to_the_proxy_alone(proxy, site, env, monkeypatch):
    plain, secure = proxy.site("shop.test"), proxy.site("shop.test", tls=True)
    monkeypatch.setenv("SSL_CERT_FILE", env["SSL_CERT_FILE"])
    for server in (plain, secure, site):
        server.add("/", "tidy")
        server.add("/sloppy", SLOPPY)
    ways = [(plain, proxy.url), (secure, proxy.url), (site, None)]

    for login in (LOGIN, "Bearer token"):
        proxy.logins.clear()
        requests = [
            Request(server.url(target), headers={"Proxy-Authorization": login}, meta={"proxy": address})
            for server, address in ways
            for target in ("/", "/sloppy")
        ]
        assert outcomes(*requests) == [b"tidy", b"sloppy"] * 3
        assert set(proxy.logins) == {login}
    assert not any("Proxy-Authorization" in request.headers for request in secure.requests + site.requests)


def test_ways_to_name_a_proxy(proxy, env, monkeypatch, names):
    proxy.site("shop.test", tls=True).add("/", "hello")
    names["proxy.test"] = ["127.0.0.1"]
    port = proxy.url.rpartition(":")[2]
    monkeypatch.setenv("SSL_CERT_FILE", env["SSL_CERT_FILE"])
    monkeypatch.setenv("no_proxy", "*")  # The request's own proxy wins.
    ways = [f"127.0.0.1:{port}", f"//proxy.test:{port}", f"http://proxy.test:{port}", f"gopher://127.0.0.1:{port}"]
    requests = [Request("https://shop.test/", meta={"proxy": way}) for way in ways]

    *bodies, bad, unknown = outcomes(*requests, Request("https://unknown.test/", meta={"proxy": proxy.url}))

    assert bodies == [b"hello"] * 3
    assert bad.startswith("bad proxy")
    assert unknown == "the proxy answered HTTP 502"


def test_a_proxy_that_speaks_tls(new_site, env, monkeypatch):
    proxy = new_site(tls=True)
    proxy.add("/page", "relayed")
    monkeypatch.setenv("SSL_CERT_FILE", env["SSL_CERT_FILE"])

    assert outcomes(Request("http://shop.test/page", meta={"proxy": proxy.origin})) == [b"relayed"]
    assert proxy.requests[0].headers["Host"] == "shop.test"


def test_socks_proxy_gets_the_name_and_the_login(new_site, crawl):
    site = new_site(name="shop.test")
    everything = site.hub(2)
    with SocksProxy(site) as socks:
        crawl.env["http_proxy"] = f"socks5://me:p%40ss@{socks.address}"

        assert crawl(site, DOWNLOAD_DELAY=0).targets == everything

    assert set(socks.asked) == {((b"me", b"p@ss"), "shop.test", 80)}
    assert not any("Proxy-Authorization" in request.headers for request in site.requests)
