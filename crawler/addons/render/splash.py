"""Renders with a Splash server. splash.lua is what runs there."""

import json
import time
from base64 import b64decode
from collections import defaultdict
from typing import Any

import scrapy.utils.url
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import TextResponse
from w3lib.url import canonicalize_url

from crawler.addons.render.presses import Access
from crawler.addons.render.renderer import (
    SHORTEST_PAUSE,
    TIMED_OUT,
    NoRendererError,
    Result,
    Visit,
    page_script,
    read_result,
    script,
)
from crawler.addons.render.routes import Routes
from crawler.addons.render.subrequests import Subrequest, Subrequests, describe_failure
from crawler.config.options import Options
from crawler.config.remedies import login_needs_person
from crawler.config.saved_login import SavedLogin
from crawler.core.errors import FetchError, UnreachableError
from crawler.core.headers import header
from crawler.core.secrets import LOGIN_HEADERS
from crawler.core.urls import origin_of, web_url, without_passwords
from crawler.fetch.login import Login
from crawler.fetch.proxy import Proxy
from crawler.fetch.transport.handler import HttpHandler
from crawler.policy.addresses import AddressGuard

# scrapy-splash imports this from where Scrapy no longer has it.
vars(scrapy.utils.url).setdefault("canonicalize_url", canonicalize_url)

from scrapy_splash import SlotPolicy, SplashMiddleware, SplashRequest  # noqa: E402

# Each round lets in the origins and requests that the last one asked for.
_MOST_ROUNDS = 30  # A page may have its button pressed 20 times.
_PROXY_TYPES = {"http": "HTTP", "socks5h": "SOCKS5"}
_MOST_ORIGINS = 100
# These connect without asking the Lua script.
_WITHOUT_SOCKETS = "window.WebSocket = window.Worker = window.SharedWorker = undefined;\n"


class Splash:
    def __init__(self, crawler: Crawler, routes: Routes, subrequests: Subrequests, options: Options) -> None:
        self._crawler = crawler
        self._url = str(web_url(crawler.settings["SPLASH_URL"])).rstrip("/") + "/"
        self._middleware = SplashMiddleware.from_crawler(crawler)
        # Its only connections are to the server that the user named, which may well be private.
        self._handler = HttpHandler(crawler.settings, AddressGuard([self._url]))
        self._routes = routes
        self._subrequests = subrequests
        self._secret_headers = {*LOGIN_HEADERS, *options.headers}
        self._origins_used: defaultdict[str, set[str]] = defaultdict(set)  # by the pages of each origin

    async def render(self, visit: Visit) -> Result:
        own = origin_of(visit.url)
        others = self._origins_used[own]
        verdicts: dict[str, str | bool] = {}
        deadline = time.monotonic() + visit.timeout
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            may_ask = rounds_left > 0 and time.monotonic() < deadline
            routes = {origin: await self._route(origin, visit) for origin in {own, *others}}
            reply = await self._execute(visit, {"origins": routes, "verdicts": verdicts, "may_ask": may_ask})
            unjudged = reply.get("unjudged") or {}
            verdicts |= {key: self._verdict(request, visit) for key, request in unjudged.items()}
            unknown = {origin_of(url) for origin in reply["unknown"] if (url := web_url(origin))} - routes.keys()
            others.update(list(unknown)[: _MOST_ORIGINS - len(others)])
            if reply.get("left_for") and not (unjudged and may_ask):
                if not web_url(reply["left_for"]):
                    raise FetchError("a script left for a URL that is not http(s)")
                return Result(reply["left_for"])
            if not may_ask or (reply.get("page") and not unjudged and (not unknown or len(others) >= _MOST_ORIGINS)):
                break
        return read_result(reply.get("page"), visit, reply.get("failure"))

    async def log_in(self, login: Login, given: SavedLogin) -> SavedLogin:
        raise login_needs_person(login.account, "has no plain form, and Splash cannot fill it in")

    async def close(self) -> None:
        await self._handler.close()

    def _verdict(self, request: dict[str, Any], visit: Visit) -> str | bool:
        """True if a script may send this request, which is in the HAR format; or else why not."""
        posted = request.get("postData", {})
        body = b64decode(posted["text"]) if posted.get("encoding") == "base64" else posted.get("text", "").encode()
        headers = {line["name"]: line["value"] for line in request["headers"]}
        asked = Subrequest(request["url"], request["method"], headers, body, visit.url, is_code=False)
        refusal = self._subrequests.refusal(asked)
        return describe_failure(asked.url, refusal) if refusal else True

    async def _route(self, origin: str, visit: Visit) -> dict[str, Any] | bool:
        """How Splash may reach an origin; False if it may not."""
        try:
            route = await self._routes.to(f"{origin}/")
        except FetchError:
            return False
        request = visit.response.request
        assert request is not None
        # The page's own request has passed the rules for credentials, so they hold for its origin.
        names = self._secret_headers if origin == origin_of(visit.url) else ()
        headers = {name: value for name in names if (value := header(request, name.encode()))}
        if not isinstance(route, Proxy):
            return {"headers": headers}
        if route.scheme not in _PROXY_TYPES:
            advice = f"Splash cannot use a {route.scheme} proxy. Give it an http or socks5 one, or use Chromium."
            raise NoRendererError("needs a browser, and Splash cannot use the proxy", advice)
        user, _, password = route.login.decode(errors="replace").partition(":")
        login = {"username": user, "password": password} if user else {}
        proxy = {"host": route.hostname, "port": route.port, "type": _PROXY_TYPES[route.scheme], **login}
        return {"headers": headers, "proxy": proxy}

    async def _execute(self, visit: Visit, permissions: dict[str, Any]) -> dict[str, Any]:
        assert isinstance(visit.response, TextResponse)
        arguments = {
            "lua_source": script("splash.lua"),
            "script": _WITHOUT_SOCKETS + script("read_only.js") * visit.is_logged_in + page_script(),
            "html": visit.response.text,
            **permissions,
            "trusts_code": not self._subrequests.obeys_deny,  # It spares a round for each script and style sheet.
            "user_agent": self._crawler.settings["USER_AGENT"],
            "limits": visit.limits | {"accesses": [Access.GUARDED]},  # splash.lua knows no other.
            "interval": SHORTEST_PAUSE,
            "timeout": visit.timeout,
        }
        request = SplashRequest(
            visit.url,
            args=arguments,
            endpoint="execute",
            splash_url=self._url,
            slot_policy=SlotPolicy.SCRAPY_DEFAULT,
            dont_send_headers=True,
            meta={"download_timeout": visit.timeout},
        )
        return await self._send(self._middleware.process_request(request, self._crawler.spider))

    async def _send(self, call: Request) -> dict[str, Any]:
        where = without_passwords(self._url)
        try:
            response = await self._handler.download_request(call)
        except UnreachableError as error:
            advice = f"Some pages need a browser, and Splash at {where} cannot be reached: {error}"
            raise NoRendererError("needs a browser, and Splash cannot be reached", advice) from None
        except FetchError as error:
            raise FetchError(TIMED_OUT if "timed out" in str(error) else f"Splash failed: {error}") from None
        if response.status in {401, 403}:
            advice = f"Splash at {where} answered HTTP {response.status}. Check SPLASH_USER and SPLASH_PASS."
            raise NoRendererError(f"needs a browser, and Splash answered HTTP {response.status}", advice)
        if response.status != 200:
            raise FetchError(TIMED_OUT if response.status == 504 else f"Splash answered HTTP {response.status}")
        try:
            return {"unknown": [], **json.loads(response.body)}
        except (ValueError, TypeError):
            raise NoRendererError("needs a browser, and Splash cannot be reached", f"{where} is not Splash") from None
