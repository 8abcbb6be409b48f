"""Where the user's credentials may go, and where the crawl is logged in."""

import base64
from collections.abc import Mapping

from crawler.config.options import Options
from crawler.config.saved_login import SavedLogin
from crawler.core.cookie_jar import CookieJar
from crawler.core.secrets import LOGIN_HEADERS
from crawler.core.urls import host_of, origin_of
from crawler.policy.redaction import Redactor


class Credentials:
    """True if the user gave `headers`, `cookies`, `login` or a password in a seed."""

    def __init__(self, options: Options) -> None:
        self._headers = options.headers
        seeds = options.seeds if options.has_credentials or options.headers else ()
        self._hosts = {host_of(seed.url) for seed in seeds}
        self._https_hosts = {host_of(seed.url) for seed in seeds if seed.url.startswith("https:")}
        self._logins = {host_of(seed.url): seed.login for seed in seeds if seed.login}
        self._logged_in = set(self._hosts) if options.has_credentials else set()
        self.redactor = Redactor(options)
        self.has_secrets = options.has_credentials  # Not for headers such as `Accept-Language` alone.
        # The request headers that are added to each hop afresh, and never stored.
        self.header_names = [*LOGIN_HEADERS, *options.headers] if options.has_credentials else []
        self._seeds = [seed.url for seed in seeds]
        self.session = 0  # Counts the logins, so that a late answer to an earlier session is recognised.
        # A jar of their own keeps a login's cookies from other ports, subdomains and plain http.
        self.jar = CookieJar()
        self.begin_session(options.cookies)

    def begin_session(self, saved: SavedLogin) -> None:
        """Go on with this login, in place of any earlier one."""
        saved = saved.only_for(self._seeds)
        self.session += 1
        self.jar.clear()
        self.jar.update(saved.cookies)
        self._storage = saved.storage
        self.redactor.learn_saved(saved)

    def storage_for(self, url: str) -> Mapping[str, str]:
        """What a rendered page finds in `localStorage`."""
        return self._storage.get(origin_of(url), {}) if self.cover(url) else {}

    def __bool__(self) -> bool:
        return bool(self._hosts)

    def is_own_host(self, url: str) -> bool:
        return host_of(url) in self._hosts

    @property
    def has_login(self) -> bool:
        return bool(self._logged_in)

    def is_logged_in(self, url: str) -> bool:
        return bool(self._logged_in) and host_of(url) in self._logged_in

    def note_login(self, url: str) -> None:
        """A user's own request may have logged in to this URL's host."""
        self._logged_in.add(host_of(url))

    def cover(self, url: str) -> bool:
        """Only the seeds' own hosts, and never over http where a seed is https."""
        host = host_of(url)
        return host in self._hosts and (url.startswith("https:") or host not in self._https_hosts)

    def headers_for(self, url: str) -> dict[str, str]:
        if not self.cover(url):
            return {}
        login = self._logins.get(host_of(url))
        basic = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"} if login else {}
        return {**basic, **self._headers}
