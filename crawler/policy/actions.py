"""URLs that may change something when they are fetched."""

import re
from urllib.parse import unquote

from crawler.core.reasons import Skip
from crawler.core.urls import origin_of

_LOGOUT = re.compile(
    r"(?:(?<![a-z])(?i:log|sign)|Log|Sign)[-_/]?(?i:out|off)(?![a-z]|-\w+-)"
    r"|(?i:(?<![a-z])(?:abmelden|ausloggen|deconnexion|(?:end|destroy)[-_]?session|sessions?/destroy)(?![a-z]))"
)


def action_reason(url: str, *, logged_in: bool) -> Skip | None:
    """Judge a URL by its spelling. `logged_in` is whether the request would carry a login."""
    return Skip.LOGOUT if logged_in and _LOGOUT.search(unquote(url[len(origin_of(url)) :])) else None
