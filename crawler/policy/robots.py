"""What a robots.txt means, by RFC 9309."""

import re
import weakref
import zlib
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote, unquote, unquote_to_bytes

from protego import Protego
from w3lib.encoding import read_bom

from crawler.core.reasons import Skip
from crawler.core.urls import web_url

# The RFC asks for at least 500 KiB.
MAX_BYTES = 512 * 1024

_PRODUCT = re.compile(r"compatible;\s*([\w-]+)|^\s*([\w-]+)(?!.*compatible;)")
_AGENT_LINE = re.compile(r"^([ \t]*user[- ]?agent[ \t]*:?[ \t]*)([^\s#:][^\r\n#]*)", re.IGNORECASE | re.MULTILINE)
_RULE_PATH = re.compile(r"^(?![ \t]*site-?map)([^/*#\n]*+)([^#\n]*[^#\s])", re.IGNORECASE | re.MULTILINE)
_NOT_ASCII = re.compile(r"(?:[^\0-\x7f]|%[89a-f][\da-f])+", re.IGNORECASE)
_NOT_UTF_8 = re.compile(r"[\udc80-\udcff]+")
_ADDRESSEE = re.compile(r"(?:^|[,;])\s*(?!max-|unavailable_after)([a-z*][\w-]*)\s*:", re.IGNORECASE)
_TOKEN = re.compile(r"[a-z_-]*")


def product_token(user_agent: str) -> str:
    """The name by which robots.txt and meta tags address us."""
    match = _PRODUCT.search(user_agent)
    return (match[1] or match[2]).lower() if match else ""


def directives_for(agent: str, header: str) -> str:
    """The part of an X-Robots-Tag that binds the agent. A name holds up to the next one."""
    for_all, *named = _ADDRESSEE.split(header)
    parts = zip(named[::2], named[1::2], strict=True)
    return ",".join([for_all, *(directives for name, directives in parts if name.lower() in {agent, "*"})])


class Robots:
    """One origin's rules for one agent. They are kept packed, since parsed they take many times the memory."""

    __slots__ = ("_agent", "available", "crawl_delay", "packed", "sitemaps")

    def __init__(self, status: int, body: bytes, url: str, agent: str) -> None:
        self.available = status < 500 and status != 429
        self.packed = zlib.compress(_text(body).encode()) if body and 200 <= status < 300 else b""
        self._agent = agent
        self.crawl_delay = self._rules.crawl_delay("us") or 0.0
        self.sitemaps = [sitemap for href in self._rules.sitemaps if (sitemap := web_url(href, url))]

    @property
    def text(self) -> str:
        return _unpacked(self.packed)

    @property
    def _rules(self) -> Protego:
        return _parsed(self.packed, self._agent).rules

    def refusal(self, url: str) -> Skip | None:
        if not self.available:
            return Skip.ROBOTS_UNAVAILABLE
        return None if not self.packed or self._rules.can_fetch(_bytewise(url), "us") else Skip.ROBOTS

    def deciding_rule(self, url: str, find: Callable[[Protego, str, str], tuple[str, str] | None]) -> str | None:
        """The line that decides for the URL. Protego's public names give only its verdict, so `find` is compat's."""
        rule = find(self._rules, _bytewise(url), "us")
        return f"{rule[0].title()}: {_as_written(rule[1])}" if rule else None


def _unpacked(packed: bytes) -> str:
    return zlib.decompress(packed).decode() if packed else ""


class _Parsed:
    def __init__(self, packed: bytes, agent: str) -> None:
        text = _RULE_PATH.sub(lambda rule: rule[1] + _bytewise(rule[2]), _unpacked(packed))
        self.rules = Protego.parse(_AGENT_LINE.sub(lambda line: _named(line, agent), text))
        # Protego and its groups refer to each other. Left to the garbage collector, thousands would pile up.
        weakref.finalize(self, vars(self.rules).clear)


_parsed = lru_cache(maxsize=1024)(_Parsed)


def _text(body: bytes) -> str:
    """Bytes that are not UTF-8 become escapes, as they are in the URLs of a site with a legacy encoding."""
    encoding, mark = read_bom(body)
    errors = "surrogateescape" if encoding in {None, "utf-8"} else "replace"
    text = body[len(mark or b"") : MAX_BYTES].decode(encoding or "utf-8", errors)
    lines = text.removeprefix("\udcef").removeprefix("\udcbb").splitlines()  # A byte-order mark may be cut short.
    if len(body) > MAX_BYTES and not text.endswith(("\r", "\n")):
        del lines[-1:]  # Half a rule would say something else.
    return _NOT_UTF_8.sub(lambda run: quote(run[0], errors="surrogateescape"), "\n".join(lines))


def _bytewise(path: str) -> str:
    """Protego reads escapes as UTF-8, and so finds all other bytes equal. Give each byte a character of its own."""
    if path.isascii() and "%" not in path:
        return path
    return _NOT_ASCII.sub(lambda run: quote(unquote_to_bytes(run[0]).decode("latin-1")), path)


def _as_written(pattern: str) -> str:
    """Undoes `_bytewise`."""
    return _NOT_ASCII.sub(lambda run: quote(unquote(run[0]), encoding="latin-1", errors="replace"), pattern)


def _named(line: re.Match[str], agent: str) -> str:
    """Protego matches names by prefix, so that a group for `site` would bind `site-crawler`."""
    value = line[2].strip().lower()
    if value.split()[:1] == ["*"]:
        return f"{line[1]}*"
    names = {value.partition("/")[0], *_TOKEN.findall(value)[:1]}
    return line[1] + ("us" if agent in names else "them")
