"""Keeps a subclass logged in across a resume, which does not send its login form again."""

import pickle
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http.cookiejar import Cookie
from pathlib import Path

from crawler.core.files import write_atomically
from crawler.core.outcome import Outcome
from crawler.core.urls import hostname_of, origin_of


@dataclass
class Session:
    origins: dict[str, bool] = field(default_factory=dict)  # Where it has logged in, and whether by cookies.
    cookies: dict[object, list[Cookie]] = field(default_factory=dict)  # By the meta key `cookiejar`.


class SessionFile:
    """In a folder of the job that only its owner can read."""

    def __init__(self, job: Path, outcome: Outcome) -> None:
        self._path = job / "login" / "session"
        self._outcome = outcome
        self._saved = self._path.read_bytes() if self._path.exists() else b""
        self.session = Session(**pickle.loads(self._saved)) if self._saved else Session()

    def note_login(self, url: str, *, by_cookies: bool) -> None:
        origin, origins = origin_of(url), self.session.origins
        if origin not in origins or by_cookies > origins[origin]:
            origins[origin] = by_cookies
            self._write()

    def keep_cookies(self, jars: Mapping[object, Iterable[Cookie]]) -> None:
        names = [hostname_of(f"{origin}/") for origin, by_cookies in self.session.origins.items() if by_cookies]
        if names:
            self.session.cookies = {key: [each for each in jar if _goes_to(each, names)] for key, jar in jars.items()}
            self._write()

    def _write(self) -> None:
        data = pickle.dumps(vars(self.session))
        if data != self._saved:
            with self._outcome.writing(self._path):
                self._path.parent.mkdir(mode=0o700, exist_ok=True)
                write_atomically(self._path, data)
            self._saved = data


def _goes_to(cookie: Cookie, hostnames: list[str]) -> bool:
    domain = f".{cookie.domain.lstrip('.')}"
    return any(f".{name}".endswith(domain) or f".{name}.local" == domain for name in hostnames)
