"""The ways in which a user's own request may log in."""

import re

from scrapy import Request
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware

_LOGIN = re.compile(
    r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?in|o?auth\w*|sso|sessions?/(?:new|create))(?![a-z])", re.IGNORECASE
)
_PROOF = re.compile(r"[?&][\w.%-]*(?:pass|pwd|tok|key|nonce|ticket|code)[\w%]*=[^&]", re.IGNORECASE)
_PASSWORD_FIELD = re.compile(rb"pass|pwd", re.IGNORECASE)


def is_login(request: Request) -> bool:
    return is_deliberate(request) and bool(_LOGIN.search(request.url) or _PASSWORD_FIELD.search(request.body))


def is_deliberate(request: Request) -> bool:
    """A form that the user's code posts is meant to act, and so is a login. Any other GET may be a link of a page."""
    url = request.url
    if request.method not in {"GET", "HEAD"}:
        return True
    return bool("?" in url and _PROOF.search(url) and _LOGIN.search(url, url.find("/", len("https://"))))


def take_password_from_url(request: Request) -> None:
    """Into the meta keys that Scrapy's `HttpAuthMiddleware` reads."""
    if "@" in request.url:
        UriUserInfoMiddleware().process_request(request)
