"""Requests that the crawler makes on behalf of a page: for robots.txt, a canary or a second look."""

from typing import Any

from scrapy import Request

from crawler.core.compat import forget_environment_proxy
from crawler.frontier.context import Context, new_request

# Long enough for a server that takes half a minute to wake.
INTERNAL_TIMEOUT = 45.0
# The meta of a request that wants the server's own answer as it is now.
ONE_TRY = {"dont_retry": True, "dont_redirect": True, "dont_cache": True, "download_timeout": INTERNAL_TIMEOUT}


def internal_request(url: str, context: Context, page: Request, meta: dict[str, Any]) -> Request:
    """It goes through the page's own proxy, which may be the only way to the host."""
    # Scrapy moves a proxy's login into a header, and notes in other keys whose it is.
    route = {key: value for key, value in page.meta.items() if isinstance(key, str) and key.endswith("proxy")}
    request = new_request(url, context, meta=route | meta)
    if route:
        if login := page.headers.get(b"Proxy-Authorization"):
            request.headers[b"Proxy-Authorization"] = login
        forget_environment_proxy(request)
    return request
