"""What a host's answers show about the crawl's login: where its form is, and which link ends a session."""

import math
import re
from dataclasses import dataclass, field

# For a form that we cannot look at, on another host or behind robots.txt.
_LOGIN_URL = re.compile(
    r"[/.](?:(?:wp-)?log[-_]?[io]n|sign[-_]?in|oauth2?|authorize|sso|saml2?)(?:[/.]|$)", re.IGNORECASE
)
_MOST_FORMS = 64


@dataclass(slots=True)
class LoginState:
    alive_at: float = -math.inf  # When a check last showed that the login works.
    suspect: str | None = None  # The first URL that was refused when the login last ended.
    logout_url: str | None = None  # The suspect, once it has also ended a new session as its first request.
    is_on_trial: bool = False  # The suspect is sent first in the new session, and alone, to see if it logs out.
    forms: set[str] = field(default_factory=set)  # Their URLs, without a query.
    _first_refusal: tuple[float, str] | None = None  # In this session: when it was asked for, and its URL.
    _first_page_at: float = math.inf

    def note_form(self, url: str) -> None:
        if len(self.forms) < _MOST_FORMS:
            self.forms.add(url.partition("?")[0])

    def is_form(self, url: str) -> bool:
        address = url.partition("?")[0]
        return address in self.forms or _LOGIN_URL.search(address) is not None

    def worked(self, sent_at: float) -> None:
        self._first_page_at = min(self._first_page_at, sent_at)

    def refused(self, url: str, sent_at: float) -> None:
        self._first_refusal = min(self._first_refusal or (sent_at, url), (sent_at, url))

    def clear(self, url: str) -> None:
        """The URL was refused while the login was alive."""
        if self._first_refusal and self._first_refusal[1] == url:
            self._first_refusal = None

    def ended(self) -> None:
        if self._first_refusal:
            sent_at, url = self._first_refusal
            # Only as the first request does it prove guilty: by a later one, a short session may have run out.
            if url == self.suspect and sent_at < self._first_page_at:
                self.logout_url = url
            self.suspect, self.is_on_trial = url, True

    def renewed(self) -> None:
        self._first_refusal, self._first_page_at = None, math.inf
