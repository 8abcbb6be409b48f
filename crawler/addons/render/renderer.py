"""What the middleware asks of a browser, and what it gets back."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Protocol

import msgspec
from scrapy.http import Response

from crawler.core.errors import FetchError

# Seconds between two looks at a page. A timer that it waits for may yet be cancelled.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.03, 0.3
TIMED_OUT = "rendering timed out"


class NoRendererError(FetchError):
    """No page can be rendered. `advice` says what the user can do about it."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class Visit:
    """A page that has been fetched, so the browser is handed it and asks the site for no page itself."""

    url: str
    response: Response
    content_type: str
    known_characters: int  # of the text that needs no script
    timeout: float
    max_size: int

    @property
    def limits(self) -> dict[str, float]:
        """For page.js. It gives what there is well before the time-out, which is left for pages that hang."""
        return {"known": self.known_characters, "time": self.timeout * 1000 * 2 / 3, "size": self.max_size}


class Result(msgspec.Struct):
    url: str  # Where the page's scripts have taken it.
    html: str | None = None  # None if they have left for another document, which is yet to be fetched.
    failure: str | None = None  # The first of their requests that failed.
    cookies: dict[str, str] = {}  # What the browser would have sent for that other document.


class Renderer(Protocol):
    async def render(self, visit: Visit) -> Result:
        """Raises FetchError."""

    async def close(self) -> None: ...


def read_result(value: Any, visit: Visit, failure: str | None) -> Result:
    """Check what page.js returned: the page's own scripts could have tampered with it."""
    if not (isinstance(value, dict) and isinstance(value.get("url"), str)):
        raise FetchError("rendering failed")
    if not isinstance(value.get("html"), str):
        raise FetchError(f"too large when rendered: over the size limit of {visit.max_size:,} bytes")
    return Result(value["url"], value["html"], failure)


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
