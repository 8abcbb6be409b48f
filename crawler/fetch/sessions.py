"""Keeps a job's cookies for a resume, in a folder that only its owner can read.

The file is a run of pickles, each adding to those before it, so that a new cookie costs one short write.
"""

import hashlib
import io
import pickle
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from crawler.config.options import Options
from crawler.core.cookie_jar import CookieJar
from crawler.core.cookies import Cookie
from crawler.core.files import write_atomically
from crawler.core.outcome import Outcome
from crawler.core.urls import origin_of

LOGIN_JAR = "login"  # The meta key `cookiejar` of the requests that carry the user's credentials.


class SessionFile:
    def __init__(self, job: Path, options: Options, outcome: Outcome) -> None:
        self._path = job / "login" / "session"
        self._outcome = outcome
        # A login that the arguments give is never stored, and another one begins with none of the old one's cookies.
        self._given_values = {cookie.value for cookie in options.cookies.cookies}
        self._login = _digest_of_login(options)
        self._logs_in = options.login is not None  # So a resumed job gets a session of its own.
        self._is_open = False
        self.origins: set[str] = set()  # Where a subclass has logged in.
        self.jars: defaultdict[object, CookieJar] = defaultdict(CookieJar)  # As they were when the job last ran.
        now = time.time()
        for change in _changes(self._path.read_bytes() if self._path.exists() else b""):
            self.origins.update(change["origins"])
            for key, cookies in change["cookies"].items() if change["login"] == self._login else ():
                for cookie in cookies:
                    self.jars[key].add(Cookie(**cookie), now)

    def note_login(self, url: str) -> None:
        if (origin := origin_of(url)) not in self.origins:
            self.origins.add(origin)
            self._append(self._packed({}))

    def note_cookie(self, jar: object, cookie: Cookie) -> None:
        if cookie.value not in self._given_values and not (self._logs_in and jar == LOGIN_JAR):
            self._append(self._packed({jar: [cookie]}))

    def _packed(self, jars: dict[object, list[Cookie]]) -> bytes:
        cookies = {key: [cookie._asdict() for cookie in jar] for key, jar in jars.items()}
        return pickle.dumps({"origins": self.origins, "cookies": cookies, "login": self._login})

    def _append(self, change: bytes) -> None:
        with self._outcome.writing(self._path):
            if not self._is_open:  # Start afresh, since a crash may have torn the last change.
                self._path.parent.mkdir(mode=0o700, exist_ok=True)
                write_atomically(self._path, self._packed({key: list(jar) for key, jar in self.jars.items()}))
                self._is_open = True
            with self._path.open("ab") as file:
                file.write(change)


def _changes(data: bytes) -> Iterator[dict[str, Any]]:
    file = io.BytesIO(data)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(file)


def _digest_of_login(options: Options) -> str | None:
    given = [sorted(cookie[:4] for cookie in options.cookies.cookies), sorted(options.headers.items())]
    return hashlib.sha256(repr(given).encode()).hexdigest() if options.has_credentials else None
