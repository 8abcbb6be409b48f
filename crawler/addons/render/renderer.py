"""What the middleware asks of a browser, and what it gets back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Protocol

import msgspec
from scrapy.http import Response

from crawler.addons.render.failed_data import DataRequest
from crawler.addons.render.presses import UNREACHED, Access
from crawler.config.saved_login import SavedLogin
from crawler.core.errors import FetchError
from crawler.extract.parsed import LOAD_MORE
from crawler.fetch.login import Login

# Seconds between two polls of a page. The longest is short, since a timer that we wait for may be cancelled.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.03, 0.3
TIMED_OUT = "rendering timed out"
_SHARE_FOR_SETTLING = 2 / 3  # Of the time-out. Then page.js returns what there is; the rest is for pages that hang.


class NoRendererError(FetchError):
    """No page can be rendered. `advice` says what the user can do about it."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


class NotSetUpError(NoRendererError):
    """The extra `render` is not installed. The user is told only if a page is empty without it."""


@dataclass(frozen=True)
class Visit:
    """A page that has been fetched, so the browser is handed it and asks the site for no page itself."""

    url: str
    response: Response
    content_type: str
    known_characters: int  # of the text that needs no script
    timeout: float
    max_size: int
    is_logged_in: bool
    storage: Mapping[str, str] = field(default_factory=dict, repr=False)  # Its origin's `localStorage`.

    @property
    def limits(self) -> dict[str, Any]:
        """The argument `limits` of `poll` in page.js."""
        return {
            "known": self.known_characters,
            "time": self.timeout * 1000 * _SHARE_FOR_SETTLING,
            "size": self.max_size,
            "button": LOAD_MORE,
            "kinds": ["pager", "tab", *(() if self.is_logged_in else ("more", "card", "button", "menu"))],
            "accesses": list(Access),
        }


class Result(msgspec.Struct):
    url: str  # Where the page's scripts have taken it.
    html: str | None = None  # None if they have left for another document, which is yet to be fetched.
    failure: str | None = None  # One of their requests that failed.
    unreached: list[str] = []  # Why a reader could get more from the page.
    is_loading: bool = False  # It still showed no more than a placeholder when the wait for it ended.
    cookies: dict[str, str] = {}  # What the browser would have sent for that other document.
    data: list[DataRequest] = []  # What the scripts asked for, other than code.


class Renderer(Protocol):
    async def render(self, visit: Visit) -> Result:
        """Raises FetchError."""

    async def log_in(self, login: Login, given: SavedLogin) -> SavedLogin:
        """Fill in a form that needs scripts. Raises what `Login.log_in` does."""

    async def close(self) -> None: ...


def read_result(value: Any, visit: Visit, failure: str | None, data: Iterable[DataRequest] = ()) -> Result:
    """Check what page.js returned: the page's own scripts could have tampered with it."""
    if not (isinstance(value, dict) and isinstance(value.get("url"), str)):
        raise FetchError("rendering failed")
    if not isinstance(value.get("html"), str):
        raise FetchError(f"too large when rendered: over the size limit of {visit.max_size:,} bytes")
    marks = value.get("unreached")
    unreached = [cause for mark, cause in UNREACHED.items() if isinstance(marks, dict) and mark in marks]
    return Result(value["url"], value["html"], failure, unreached, value.get("isLoading") is True, data=list(data))


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def page_script() -> str:
    """What runs before a page's own scripts. The parts share one scope, which the page cannot see."""
    names = "waits", "copy", "looks", "lists", "controls", "merge", "presses", "page"
    parts = "\n".join(script(f"{name}.js") for name in names)
    return f'(function () {{\n"use strict";\nif (window !== window.top || window.__siteCrawler) return;\n{parts}}})();'
