"""A browser's login, from a Netscape cookies.txt, an extension's JSON export or Playwright's storage state.

No message repeats what the file holds, since that is a secret.
"""

import json
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawler.config.seeds import read_text
from crawler.core.cookies import Cookie
from crawler.core.urls import host_of, hostname_of, origin_of, web_url

_FORMATS = "a Netscape cookies.txt, a browser extension's JSON export or Playwright's storage state"
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_DOMAIN = re.compile(r"[\w.:\[\]-]+")


@dataclass(frozen=True, repr=False)
class SavedLogin:
    cookies: tuple[Cookie, ...] = ()
    storage: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # Each origin's `localStorage`.
    # The entries that could not be read: where each stands, and its domain if it shows one.
    flaws: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.cookies or self.storage)

    def only_for(self, urls: Collection[str]) -> "SavedLogin":
        """What is live, and belongs to these URLs' hosts. A browser's export holds every site that it has seen."""
        hosts, hostnames, now = set(map(host_of, urls)), _hostnames(urls), time.time()
        return SavedLogin(
            tuple(
                each for each in self.cookies if not each.has_expired(now) and any(map(each.goes_to_host, hostnames))
            ),
            {origin: items for origin, items in self.storage.items() if host_of(origin) in hosts},
        )

    def check(self, urls: Collection[str]) -> None:
        """Raises ValueError unless it can log in to one of these."""
        hostnames, is_useful = _hostnames(urls), bool(self.only_for(urls))
        for place, domain in self.flaws:
            if any(f".{name}".endswith(f".{domain}") for name in hostnames) if domain else not is_useful:
                raise ValueError(place)
        if not is_useful:
            site = hostname_of(next(iter(urls))) + " or another seed" * (len(set(map(host_of, urls))) > 1)
            if any(cookie.goes_to_host(name) for cookie in self.cookies for name in hostnames):
                raise ValueError(f"every cookie for {site} has expired; log in and save them again")
            raise ValueError(f"the file holds no cookie or stored data for {site}")


def read_saved_login(path: str) -> SavedLogin:
    """Raises ValueError."""
    if "=" in path and not Path(path).exists():
        raise ValueError(f"give the path of {_FORMATS}, not the cookies themselves")
    text = read_text(path)
    if re.match(r"\s*(?:\{|\[(?![\da-f]*:))", text):  # A line of a cookies.txt may begin with [::1].
        try:
            saved = from_json(json.loads(text), path)
        except json.JSONDecodeError as error:
            raise ValueError(f"{path}, line {error.lineno}, is not valid JSON") from None
        except (TypeError, KeyError, AttributeError, RecursionError):
            raise ValueError(f"{path} is not {_FORMATS}") from None
    else:
        saved = _collect(_from_lines(text, path), {})
    if not saved:
        raise ValueError(saved.flaws[0][0] if saved.flaws else f"{path} holds no cookie")
    return saved


def from_json(data: Any, source: str) -> SavedLogin:
    state = {"cookies": data} if isinstance(data, list) else data
    storage = {}
    for each in state.get("origins") or ():
        if (url := web_url(each["origin"])) and each.get("localStorage"):
            storage[origin_of(url)] = {str(item["name"]): str(item["value"]) for item in each["localStorage"]}
    return _collect(_from_objects(state.get("cookies") or (), source), storage)


def _collect(entries: Iterable[Cookie | tuple[str, str]], storage: Mapping[str, Mapping[str, str]]) -> SavedLogin:
    found = list(entries)
    cookies = tuple(each for each in found if isinstance(each, Cookie))
    return SavedLogin(cookies, storage, tuple(each for each in found if not isinstance(each, Cookie)))


def _from_objects(objects: Iterable[Any], source: str) -> Iterator[Cookie | tuple[str, str]]:
    for number, each in enumerate(objects, start=1):
        domain = str(each.get("domain") or "")
        try:
            yield _cookie(
                each["name"],
                str(each["value"]) if isinstance(each["value"], int) else each["value"],
                domain,
                each.get("path"),
                each.get("expirationDate") or each.get("expires") or each.get("expiry"),
                subdomains=not each.get("hostOnly", not domain.startswith(".")),
                secure=each.get("secure") is True,
            )
        except (ValueError, OverflowError, TypeError, KeyError):
            yield f"{source}, cookie {number}, lacks a readable name, value, domain or expiry", _domain(domain)


def _from_lines(text: str, source: str) -> Iterator[Cookie | tuple[str, str]]:
    # MozillaCookieJar demands a magic first line, and its errors quote the secret.
    for number, raw_line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        line = raw_line.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        fields = [part.strip() for part in (line.split("\t") if "\t" in line else line.split(maxsplit=6))]
        try:
            domain, subdomains, path, secure, expires, name, *value = fields
            goes_down, is_secure = (bool(["FALSE", "TRUE"].index(flag.upper())) for flag in (subdomains, secure))
            goes_down |= domain.startswith(".")
            yield _cookie(name, "\t".join(value), domain, path, expires, subdomains=goes_down, secure=is_secure)
        except (ValueError, OverflowError):
            yield f"{source}, line {number}, is not in the Netscape format", _domain(fields[0])


def _cookie(
    name: str, value: str, domain: str, path: str | None, expires: Any, *, subdomains: bool, secure: bool
) -> Cookie:
    if _CONTROL.search(name + value) or not _domain(domain):
        raise ValueError
    ends_at = max(int(float(expires or 0)), 0) or None
    return Cookie(name.encode(), value.encode(), _domain(domain), str(path or "/"), subdomains, secure, ends_at)


def _domain(text: str) -> str:
    without_port = re.sub(r"^([^:]*|\[.*\]):\d+$", r"\1", text.lower())  # Some programs add one.
    return without_port.lstrip(".").strip("[]") if _DOMAIN.fullmatch(text) else ""


def _hostnames(urls: Iterable[str]) -> set[str]:
    """With and without `www.`, since one often redirects to the other."""
    return {prefix + hostname_of(url).removeprefix("www.") for url in urls for prefix in ("", "www.")}
