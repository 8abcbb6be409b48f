"""Cookies by RFC 6265: one cookie, the `Set-Cookie` line that makes it, and the `Cookie` header.

Python's own jar follows older rules: it drops a cookie for one bad attribute, and knows no IPv6 hosts.
"""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from crawler.core.domains import registered_domain
from crawler.core.urls import hostname_of, path_of

MAX_COOKIE = 4096  # Bytes of name and value, as in browsers.

_LONGEST_AGE = 400 * 24 * 3600
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_SECONDS = re.compile(r"-?[0-9]+")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE_DELIMITER = re.compile(r"[\t -/;-@\[-`{-~]+")
_DATE_PARTS = {
    "time": re.compile(r"[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(?![0-9])"),
    "day": re.compile(r"[0-9]{1,2}(?![0-9])"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"[0-9]{2,4}(?![0-9])"),
}


class Cookie(NamedTuple):
    name: bytes
    value: bytes
    domain: str  # In lower case, with no leading dot and no brackets.
    path: str = "/"
    subdomains: bool = False  # Whether it goes to the hosts under `domain` too.
    secure: bool = False
    expires: float | None = None  # In Unix time. None if it lasts for the session.

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now

    def goes_to_host(self, hostname: str) -> bool:
        return hostname == self.domain or (self.subdomains and self.domain in domains_of(hostname))

    def goes_to_path(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path.removesuffix("/") + "/")


def parse_set_cookie(line: bytes, url: str, now: float) -> Cookie | None:
    """The cookie that a response from the URL sets; None if it must be ignored (sections 5.2 and 5.3)."""
    pair, *attributes = line.split(b";")
    name, equals, value = (part.strip(b" \t") for part in pair.partition(b"="))
    if not (name and equals) or len(name) + len(value) > MAX_COOKIE or _CONTROL.search(line):
        return None
    domain, path, secure, expires, max_age = "", "", False, None, None
    for attribute in attributes:  # The last of each name counts, but one that cannot be read is passed over.
        key, _, text = (part.strip(" \t") for part in attribute.decode("latin-1").partition("="))
        match key.lower():
            case "domain" if text:
                domain = text
            case "path":
                path = text
            case "secure":
                secure = True
            case "expires" if (date := _parse_date(text)) is not None:
                expires = date
            case "max-age" if _SECONDS.fullmatch(text):
                max_age = min(float(text), _LONGEST_AGE)
    cookie = new_cookie(name, value, url, domain, path)
    cookie = cookie and cookie._replace(secure=secure, expires=expires if max_age is None else now + max_age)
    return cookie if cookie and _keeps_its_prefix(cookie, url) else None


def new_cookie(name: bytes, value: bytes, url: str, domain: str, path: str) -> Cookie | None:
    """With the URL's host and folder where none is given. None if the URL may set no cookie for that domain."""
    hostname, domain = hostname_of(url), domain.lower().removeprefix(".").strip("[]")
    if domain and domain not in domains_of(hostname):
        return None
    subdomains = bool(domain and registered_domain(domain))
    if domain not in {"", hostname} and not subdomains:  # A public suffix, such as `co.uk`.
        return None
    path = path if path.startswith("/") else path_of(url).rpartition("/")[0] or "/"
    return Cookie(name, value, domain or hostname, path, subdomains)


def domains_of(hostname: str) -> list[str]:
    """The host, and the domains above it. An address has none."""
    labels = hostname.split(".")
    return [hostname] if labels[-1].isdecimal() else [".".join(labels[start:]) for start in range(len(labels))]


def cookie_pairs(header: str) -> list[tuple[str, str]]:
    """Each name, with its value."""
    parts = (cookie.strip(" \t").partition("=") for cookie in header.split(";"))
    return [(name, value) for name, _, value in parts if name]


def merge_cookies(older: str, newer: str) -> bytes:
    """One header from two, which were read as Latin-1. Where both have a name, the newer counts."""
    new = cookie_pairs(newer)
    names = {name for name, _ in new}
    pairs = [pair for pair in cookie_pairs(older) if pair[0] not in names] + new
    return "; ".join(map("=".join, pairs)).encode("latin-1")


def _parse_date(text: str) -> float | None:
    """Section 5.1.1: the parts may come in any order, and the zone is always UTC."""
    found: dict[str, str] = {}
    for token in _DATE_DELIMITER.split(text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match[0]
                break
    if len(found) < len(_DATE_PARTS):
        return None
    year, month = int(found["year"]), _MONTHS.index(found["month"]) + 1
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, found["time"].split(":"))
    try:
        moment = datetime(year, month, int(found["day"]), hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    return moment.timestamp() if year > 1600 else None


def _keeps_its_prefix(cookie: Cookie, url: str) -> bool:
    """To a browser, the names `__Secure-…` and `__Host-…` promise where a cookie came from."""
    name, is_secure = cookie.name.lower(), cookie.secure and url.startswith("https:")
    if name.startswith(b"__host-"):
        return is_secure and not cookie.subdomains and cookie.path == "/"
    return is_secure or not name.startswith(b"__secure-")
