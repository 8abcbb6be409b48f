"""What a page may ask for once its controls are being pressed. presses.js does the pressing."""

import re
from enum import IntEnum

from crawler.addons.render.subrequests import Subrequest
from crawler.core.errors import FetchError
from crawler.policy.actions import parameters_of

# For the summary: why presses.js has left something unreached.
UNREACHED = {
    "limit": "list too long for the browser",
    "refused": "a button, tab or card needs a request that failed or may not be sent",
    "unpressed": "buttons or cards are not pressed with a login or by Splash",
    "lost": "the page took buttons or cards away before they were pressed",
}
_PLACE_IN_LIST = re.compile(r"page|offset|cursor|^(?:p|start|skip|from|after|before)$", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


class Access(IntEnum):
    """The network access that page.js asks for before a press. After the first press, the page may not navigate."""

    UNPRESSED = 0
    GUARDED = -1  # For a control that surely shows more: any request that reads.
    LISTS_ONLY = -2  # For one that may show more: only requests that continue a list.
    BLOCKED = -3  # For a card or a row, of which only the address is wanted: no request.


class PressGuard:
    """Limits a page's requests by the access in force, on top of the rules in `Subrequests.refusal`."""

    def __init__(self) -> None:
        self.access = Access.UNPRESSED
        self._known_shapes: set[str] = set()  # Of what the page has asked for by itself.
        self._blocked: set[tuple[str, bytes]] = set()

    def admit(self, asked: Subrequest) -> Subrequest:
        """The request, marked as doubtful if a press has led to a new kind of POST. Raises FetchError."""
        if self.access is Access.UNPRESSED:
            self._known_shapes.add(_shape_of(asked))
            return asked
        if self.access is Access.BLOCKED:
            self._blocked.add((asked.url, asked.body))
        is_usual = asked.is_code or _shape_of(asked) in self._known_shapes
        is_only_read = asked.method in {"GET", "OPTIONS"}
        is_no_list = is_only_read and not (is_usual or _names_place_in_list(asked.url))
        # A page may try a blocked request again during a later press.
        if (asked.url, asked.body) in self._blocked or (self.access is Access.LISTS_ONLY and is_no_list):
            raise FetchError("not sent")
        return asked._replace(is_doubtful=not (is_usual or is_only_read))


def _shape_of(asked: Subrequest) -> str:
    path, _, query = asked.url.partition("?")
    return f"{asked.method} {_NUMBER.sub('0', path)} {sorted(name for name, _ in parameters_of(query))}"


def _names_place_in_list(url: str) -> bool:
    path, _, query = url.partition("?")
    names = [name for name, _ in parameters_of(query)] + re.findall(r"/([a-z]+)[-/]\d+", path)
    return any(map(_PLACE_IN_LIST.search, names))
