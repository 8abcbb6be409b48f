"""The environment's proxy variables are read as curl and requests read them."""

import asyncio
from base64 import b64encode
from contextlib import closing

import pytest

from crawler.addons.render.routes import Routes
from crawler.addons.render.tunnel import USER, Tunnel
from crawler.fetch.proxy import EnvironmentProxies
from crawler.policy.addresses import AddressGuard
from tests.support.proxy import SocksProxy


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({"all": "socks5://all.test"}, ["socks5://all.test", "socks5://all.test", None]),
        ({"all": "all.test:1", "https": "me:pw@tls.test:2"}, ["http://all.test:1", "http://me:pw@tls.test:2", None]),
        ({"http": "https://plain.test"}, ["https://plain.test", None, None]),
    ],
)
def test_a_schemes_own_proxy_comes_first(variables, chosen):
    assert list(map(EnvironmentProxies(variables).for_url, ["http://a.test", "https://a.test/", "data:,"])) == chosen


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("*", ["a.test", "[::1]"], []),
        ("Shop.test, .b.test c.test.", ["shop.test", "www.shop.test:81", "b.test.", "c.test"], ["myshop.test", "test"]),
        ("a.test:81,b.test:80,[::1]:81", ["a.test:81", "b.test", "[::1]:81"], ["a.test", "b.test:81", "[::1]"]),
        ("10.1.2.3/16,127.0.0.1", ["10.1.0.0", "10.1.255.255:81", "0x7f.1"], ["10.2.0.0", "127.0.0.10", "10.1.a.test"]),
        ("::1,fd00::/8,[fe80::1]", ["[::1]:1", "[fdff::1]", "[fe80:0::1]"], ["[fe00::1]", "[::2]", "0.0.0.1"]),
        (",.,0.1,10.0.0.0/33,/", [], ["a.test", "a.test.", "10.0.0.1"]),
    ],
)
def test_what_no_proxy_exempts(no_proxy, direct, proxied):
    proxies = EnvironmentProxies({"all": "proxy.test:1", "no": no_proxy})

    assert [host for host in direct + proxied if not proxies.for_url(f"http://{host}/")] == direct


def test_each_hop_of_a_crawl_chooses_its_own_way(site, new_site, crawl):
    shop = new_site(name="shop.test")
    site.page("/", ["/away"])
    site.redirect("/away", shop.url("/"))
    shop.page("/", ["/back"])
    shop.redirect("/back", site.url("/end"))
    site.page("/end")

    with SocksProxy(shop) as socks:
        crawl.env |= {"ALL_PROXY": f"socks5://me:pw@{socks.address}", "no_proxy": "127.0.0.0/8"}
        run = crawl(site, scope="any")

    assert {record["url"] for record in run.records} == {site.url("/"), shop.url("/"), site.url("/end")}
    assert set(socks.asked) == {((b"me", b"pw"), "shop.test", 80)}
    assert "/robots.txt" in shop.targets
    assert not any("Proxy-Authorization" in request.headers for request in site.requests + shop.requests)


def test_a_websocket_on_an_unusual_port_takes_the_https_proxy(proxy):
    tunnel = Tunnel(Routes(AddressGuard([]), EnvironmentProxies({"https": proxy.url})))
    login = b64encode(f"{USER}:{tunnel.password}".encode())

    async def connect():
        reader, writer = await asyncio.open_connection("127.0.0.1", await tunnel.port())
        with closing(tunnel), closing(writer):
            writer.write(b"CONNECT chat.test:8443 HTTP/1.1\r\nProxy-Authorization: Basic %b\r\n\r\n" % login)
            await reader.read()

    asyncio.run(connect())

    assert proxy.hosts == ["chat.test:8443"]
