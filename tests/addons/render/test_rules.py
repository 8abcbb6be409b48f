"""The browser keeps the crawl's rules."""

import asyncio
import base64
import re
from urllib.request import getproxies

import pytest

from crawler.addons.render.subrequests import Subrequest, Subrequests
from crawler.config.options import Options
from crawler.core.reasons import Skip
from crawler.fetch.proxy import EnvironmentProxies
from crawler.policy.addresses import AddressGuard
from crawler.run.rules import admission_for
from tests.addons.render.shells import content, filled, shell, shows
from tests.addons.render.widgets import socket_saying
from tests.support.parts import settings_with
from tests.support.proxy import SocksProxy
from tests.support.server import Reply

CORS = {"Access-Control-Allow-Origin": "*"}
# Chromium stores a cookie some time after it is set. Behind so many others, it is always late.
SET_COOKIE = "function setCookie(pair) { for (let n = 1000; n--; ) document.cookie = pair + (n || ''); }"


def test_scripts_reach_no_private_address(crawl, site, new_site, renderer):
    private = new_site()
    where = private.origin.removeprefix("http:")
    site.redirect("/hop", private.url("/by-redirect"))
    site.add("/", filled("Home", ["/leaves"], code=f"""
        get("{where}/by-request"); get("/hop"); window.open("{where}/by-popup");
        try {{ new WebSocket("ws:{where}/by-socket"); }} catch (error) {{}}
        try {{ new Worker("/worker.js"); navigator.sendBeacon("{where}/by-beacon"); }} catch (error) {{}}
        """, body=f"<script src='{where}/by-tag'></script><iframe src='{where}/by-frame'></iframe>"
        f"<link rel=prefetch href='{where}/by-prefetch'><img src='{where}/by-image'>"))  # fmt: skip
    worker = f'fetch("{private.url("/by-worker")}"); new WebSocket("ws:{where}/by-worker-socket");'
    site.add("/worker.js", Reply(worker, content_type="text/javascript"))
    site.add("/leaves", shell(f"location.href = '{where}/by-leaving';"))

    run = crawl(site, scope="any", **renderer)

    assert run.targets == ["/"]
    assert shows(run["/"], "Home")
    assert "/hop" in site.targets
    assert private.targets == []


def test_scripts_use_the_proxy_and_credentials_stay_home(crawl, proxy, renderer, tmp_path):
    shop, other = proxy.site("shop.test"), proxy.site("other.test")
    (tmp_path / "cookies.txt").write_text("shop.test\tFALSE\t/\tFALSE\t0\tsession\tsecret-cookie\n")
    requests = "get('/data', show); get('/away'); get('http://other.test/direct');"
    shop.add("/", shell(f"{requests} new WebSocket('ws://feed.test:81/');"))
    shop.add("/data", content("Data"))
    shop.redirect("/away", other.url("/by-redirect"))
    other.route("/direct|/by-redirect", Reply(headers=CORS))

    run = crawl(shop, headers='{"X-Key": "secret-key"}', cookies=tmp_path / "cookies.txt", **renderer)

    assert shows(run["/"], "Data")
    asked = shop.requests_for("/data")[-1].headers
    assert (asked["X-Key"], asked["Cookie"]) == ("secret-key", "session=secret-cookie")
    assert asked["User-Agent"].startswith("site-crawler/")
    assert "/direct" in other.targets
    assert not any("secret" in str(request.headers) for request in other.requests)
    sockets = set() if renderer else {"feed.test:81"}  # Splash has none.
    assert set(proxy.hosts) == {"shop.test", "other.test", *sockets}, "the browser makes no request of its own"


def test_in_a_mirror_scripts_keep_to_deny(crawl, proxy, renderer, tmp_path):
    shop, other = proxy.site("shop.test"), proxy.site("other.test")
    requests = "get('/data', show); get('/away'); get('http://other.test/data');"
    shop.add("/", shell(requests, body="<script src='http://other.test/tracker.js'></script>"))
    shop.add("/data", content("Data"))
    shop.redirect("/away", other.url("/by-redirect"))

    run = crawl(shop, deny=r"^(?!http://shop\.test/)", mirror=tmp_path / "mirror", **renderer)

    assert shows(run["/"], "Data")
    assert other.targets == []


@pytest.mark.parametrize(("output", "is_refused"), [(None, False), ("mirror", True), ("warc", True)])
def test_deny_holds_for_scripts_only_where_it_holds_for_assets(output, is_refused, tmp_path):
    options = Options(deny=re.compile("/api/"), **({output: tmp_path} if output else {}))
    subrequests = Subrequests(admission_for(options, settings_with(), None), None, None, None)

    def refusal(url, page="http://shop.test/"):
        return subrequests.refusal(Subrequest(url, "GET", {}, b"", page, is_code=False))

    assert refusal("http://shop.test/api/oak") == (Skip.DENIED.meaning if is_refused else None)
    assert refusal("http://shop.test/data/oak") is None
    assert refusal("http://shop.test/api/", page="http://shop.test/api/") is None, "a seed is exempt"


def test_sockets_certificates_and_the_cookies_of_scripts(crawl, site, new_site, chromium):
    secure = new_site(tls=True)
    site.page("/", ["/socket", "/gate"])
    site.add("/gate", shell(f"{SET_COOKIE} setCookie('agreed=yes'); location.href = '/inside';"))
    site.page("/inside")
    site.add("/socket", shell("new WebSocket(`ws://${location.host}/feed`).onmessage = (event) => show(event.data);"))
    site.add("/feed", socket_saying(content("Pushed")))
    secure.add("/", Reply(headers={"Set-Cookie": "server=1"}, body=shell(SET_COOKIE + """
        setCookie("script=2");
        const asked = {method: "POST", body: "é=1", headers: {Authorization: "Bearer own"}};
        fetch("/query", asked).then((reply) => reply.text()).then(show); get("/logout");""")))  # fmt: skip
    secure.add("/query", content("Posted"))

    run = crawl(site, secure, headers='{"X-Key": "1"}', RENDER_TABS=1)

    assert shows(run["/socket"], "Pushed")
    assert site.requests_for("/inside")[0].headers["Cookie"] == "agreed=yes"
    assert shows(run[secure.url()], "Posted")
    [query] = secure.requests_for("/query")
    assert (query.body.decode(), query.headers["Authorization"]) == ("é=1", "Bearer own")
    assert sorted(query.headers["Cookie"].split("; ")) == ["script=2", "server=1"]
    assert "/logout" not in secure.targets


def test_the_tunnel_lends_the_proxy_to_the_browser_alone(chromium, proxy, site, monkeypatch):
    from crawler.addons.render.routes import Routes
    from crawler.addons.render.tunnel import USER, Tunnel

    async def statuses(address):
        monkeypatch.setenv("http_proxy", address)
        tunnel = Tunnel(Routes(AddressGuard(["http://shop.test/"]), EnvironmentProxies(getproxies())))
        found = []
        for password in (None, "guess", tunnel.password):
            reader, writer = await asyncio.open_connection("127.0.0.1", await tunnel.port())
            login = b"Proxy-Authorization: Basic %b\r\n" % base64.b64encode(f"{USER}:{password}".encode())
            writer.write(b"CONNECT feed.test:81 HTTP/1.1\r\n%b\r\n" % (login if password else b""))
            found.append((await reader.readline())[9:12])
            writer.close()
        tunnel.close()
        return found

    proxy.site("feed.test:81", tls=True)
    with SocksProxy(site) as socks:
        for address in (proxy.url.replace("//", "//me:secret@"), f"socks5://me:secret@{socks.address}"):
            assert asyncio.run(statuses(address)) == [b"407", b"407", b"200"]

    assert proxy.logins == [f"Basic {base64.b64encode(b'me:secret').decode()}"]
    assert socks.asked == [((b"me", b"secret"), "feed.test", 81)]


def test_splash_speaks_socks(crawl, site, splash):
    site.add("/", shell("get('/data', show);"))
    site.add("/data", content("Data"))

    with SocksProxy(site) as socks:
        crawl.env["http_proxy"] = f"socks5://{socks.address}"
        run = crawl("http://shop.test/", SPLASH_URL=splash)

    assert shows(run["/"], "Data")
