"""Masks the tokens that `tokens.py` finds, wherever a server has echoed them.

- `hide` is for pages and URLs. It puts a placeholder that is made from the name of the token's cookie or header. So a
  renewed token has the same placeholder, and a stored URL works with whichever token the crawl then has.
- `reveal` puts the tokens back, in a request that is about to be sent.
- `blank` is for archives. It writes an X for each byte, so lengths stay the same. It masks shorter values too.
"""

import pickle
import re
from collections import OrderedDict, defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import is_dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar, cast
from urllib.parse import quote_from_bytes

from msgspec import Struct, structs
from xxhash import xxh32_hexdigest

from crawler.config.options import Options
from crawler.config.saved_login import SavedLogin
from crawler.core.secrets import names_a_secret
from crawler.core.urls import host_of, hostname_of, path_of
from crawler.policy import tokens
from crawler.policy.tokens import Reach, Token

T = TypeVar("T")
HeaderPairs = Iterable[tuple[bytes, bytes]]

# Some sites renew their cookies with every response, so only the latest names, and values of each, are looked for.
_NAMES_KEPT, _VALUES_KEPT = 64, 4
_PLACEHOLDER = re.compile(rb"MASKED[0-9a-f]{8}")
_BINARY = re.compile(rb"%PDF|[^\0]{0,1024}\0")


class _Secret:
    """One value, in any spelling that a URL, HTML or JSON gives it."""

    def __init__(self, token: Token) -> None:
        self.value, self.reach, self.source = token
        self._unescaped_part = max(re.split(rb"[^A-Za-z0-9]", self.value), key=len)

    def may_be_in(self, data: bytes) -> bool:
        return self._unescaped_part in data

    def blank(self, data: bytes) -> bytes:
        if not self.may_be_in(data):
            return data
        return self._anywhere.sub(lambda match: b"X" * len(match[0]), data)

    def hide(self, data: bytes) -> bytes:
        if not self.may_be_in(data):
            return data
        placeholder = _placeholder(self.source or "password")
        if self.reach is Reach.TEXT:
            return self._anywhere.sub(placeholder, data)
        return self._in_link.sub(lambda match: match[1] + placeholder, data)

    @cached_property
    def _spelled(self) -> bytes:
        return b"".join(map(_spellings, self.value.decode(errors="surrogateescape")))

    @cached_property
    def _anywhere(self) -> re.Pattern[bytes]:
        is_long = len(self.value) >= tokens.SHORTEST
        return re.compile(self._spelled if is_long else rb"(?<![^\W_])%s(?![^\W_])" % self._spelled)

    @cached_property
    def _in_link(self) -> re.Pattern[bytes]:
        name = rb"[\w.%-]{1,40}" if self.source else rb"\w{0,20}(?i:pass|pw|secret)\w{0,20}"
        return re.compile(rb"([?&;]%s=)%s(?![\w%%+.-])" % (name, self._spelled))


class Redactor:
    """Knows the credentials that the user gave, and learns those that requests and responses carry."""

    def __init__(self, options: Options) -> None:
        self._given: dict[bytes, _Secret] = {}
        self._learned: OrderedDict[str | None, deque[_Secret]] = OrderedDict()
        self._secrets: list[_Secret] = []  # Both, the longest first.
        self._values: defaultdict[bytes, dict[str, bytes]] = defaultdict(dict)  # By placeholder, then by host.
        self._seeds = [seed.url for seed in options.seeds] if options.has_credentials else []
        # A value in a seed's path is not masked in pages or URLs: that would take the seed's pages out of scope.
        self._seed_paths = " ".join(map(path_of, self._seeds)).encode()
        self.knows_secrets = False
        self._give(tokens.in_options(options))

    def learn_saved(self, saved: SavedLogin) -> None:
        for cookie in saved.cookies:
            hosts = {host_of(url) for url in self._seeds if cookie.goes_to_host(hostname_of(url))}
            self._give(tokens.in_cookie(cookie.name.decode("latin-1"), cookie.value, is_given=True), hosts)
        for origin, items in saved.storage.items():
            for key, value in items.items():
                self._give(tokens.in_storage(key, value), [host_of(origin)])

    def learn(self, headers: HeaderPairs, *, logged_in: bool, host: str = "", request_body: bytes = b"") -> None:
        for token in tokens.in_headers(headers, self._given, logged_in=logged_in):
            self._remember(token)
            self._note_value(token, host)
        for token in tokens.in_request_body(request_body):
            self._remember(token)

    def hide(self, data: bytes) -> bytes:
        """A page or a URL, with a placeholder for each credential that cannot be an ordinary word."""
        is_binary = _BINARY.match(data)  # Its length must stay, so it is blanked.
        for secret in self._secrets:
            if secret.reach is Reach.TEXT or (secret.reach and not is_binary):
                data = secret.blank(data) if is_binary else secret.hide(data)
        return data

    def hide_text(self, text: str) -> str:
        return self.hide(text.encode(errors="surrogatepass")).decode(errors="replace") if self._secrets else text

    def hide_in_result(self, result: T) -> T:
        """For what was read from a body, whose bytes may have had a token compressed, in UTF-16 or split by markup."""
        secrets = [secret for secret in self._secrets if secret.reach]
        flat = pickle.dumps(result) if secrets else b""
        return cast("T", self._hide_within(result)) if any(each.may_be_in(flat) for each in secrets) else result

    def _hide_within(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.hide_text(value)
        if isinstance(value, dict):
            return dict(map(self._hide_within, value.items()))
        if type(value) in {list, tuple}:
            return type(value)(map(self._hide_within, value))
        if isinstance(value, tuple):  # A named one.
            return type(value)(*map(self._hide_within, value))
        if isinstance(value, Struct):
            return type(value)(**self._hide_within(structs.asdict(value)))
        return type(value)(**self._hide_within(vars(value))) if is_dataclass(type(value)) else value

    def reveal(self, data: bytes, host: str, *, is_quoted: bool, from_any_host: bool = False) -> bytes:
        """With the tokens that this host has been sent, in place of their placeholders."""

        def value_of(match: re.Match[bytes]) -> bytes:
            by_host = self._values.get(match[0], {})
            value = by_host.get(host) or (next(iter(by_host.values()), None) if from_any_host else None)
            if value is None:
                return match[0]
            return quote_from_bytes(value, safe="").encode() if is_quoted else value

        return _PLACEHOLDER.sub(value_of, data)

    def reveal_url(self, url: str) -> str:
        return self.reveal(url.encode(), host_of(url), is_quoted=True).decode()

    def blank(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = secret.blank(data)
        return data

    def blank_text(self, text: str) -> str:
        return self.blank(text.encode()).decode()

    def blank_url(self, url: str) -> str:
        """As the links to it are spelled in a masked body."""
        return self.blank_text(self.reveal_url(url))

    def blank_headers(self, headers: HeaderPairs) -> list[tuple[bytes, bytes]]:
        """Without those that exist to carry a secret, such as `Set-Cookie`."""
        return [(name, self.blank(value)) for name, value in headers if not names_a_secret(name.decode("latin-1"))]

    def _give(self, given: Iterable[Token], hosts: Collection[str] = ()) -> None:
        for token in given:
            if token.value not in self._given or token.reach > self._given[token.value].reach:
                self._given[token.value] = self._new_secret(token)
            for host in hosts:
                self._note_value(token, host)
        self._sort()

    def _remember(self, token: Token) -> None:
        if token.value in self._given or _PLACEHOLDER.search(token.value):
            return
        latest = self._learned.setdefault(token.source, deque(maxlen=_VALUES_KEPT))
        self._learned.move_to_end(token.source)
        if all(secret.value != token.value for secret in latest):
            latest.append(self._new_secret(token))
            if len(self._learned) > _NAMES_KEPT:
                self._values.pop(_placeholder(self._learned.popitem(last=False)[0] or ""), None)
            self._sort()

    def _new_secret(self, token: Token) -> _Secret:
        return _Secret(token._replace(reach=Reach.ARCHIVES) if token.value in self._seed_paths else token)

    def _note_value(self, token: Token, host: str) -> None:
        reach = self._given[token.value].reach if token.value in self._given else token.reach
        if token.source and reach and not _PLACEHOLDER.search(token.value):
            self._values[_placeholder(token.source)][host] = token.value

    def _sort(self) -> None:
        self._secrets = sorted(chain(self._given.values(), *self._learned.values()), key=lambda each: -len(each.value))
        self.knows_secrets = bool(self._secrets)


def _placeholder(source: str) -> bytes:
    return f"MASKED{xxh32_hexdigest(source.encode(errors='replace'))}".encode()


def _spellings(character: str) -> bytes:
    raw = character.encode(errors="surrogateescape")
    if raw.isalnum():
        return raw
    code = ord(character)
    in_url = b"".join(b"%%(?:25)?%02x" % byte for byte in raw)
    escapes = [in_url, b"&#0*%d;|&#x0*%x;" % (code, code), rb"\\u%04x|\\x%02x" % (code, code)]
    if character in "&<>\"'" or not raw.isascii():
        escapes.append(rb"&[a-z]+;")
    if character == " ":
        escapes.append(rb"\+")
    return rb"(?:(?i:%s)|\\?%s)" % (b"|".join(escapes), re.escape(raw))
