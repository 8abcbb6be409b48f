"""Finds the tokens in arguments, headers, cookies and stored data, and says where each can safely be masked."""

import binascii
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote_plus, unquote_to_bytes

from crawler.config.options import Options
from crawler.core.cookies import cookie_pairs
from crawler.core.secrets import is_login_header, names_a_secret

# Shorter values are common in ordinary text. They count only under a secret's name, and only as whole words.
SHORTEST, _SHORTEST_NAMED = 8, 4
_LONGER_THAN_WORDS = 16
_PREFERENCE = re.compile(r"lang|locale|theme|skin|zone|\btz\b|currency|country|consent|username|version", re.IGNORECASE)
_ORDINARY_VALUE = re.compile(rb"(?:https?:|/(?=[a-z]+\b)).*|true|false|null|none|deleted|undefined", re.IGNORECASE)
_PASSWORD_FIELD = re.compile(rb'(?:pass|pwd|secret)[\w%\]-]{0,20}(?:=([^&]+)|"\s*:\s*"([^"]+))', re.IGNORECASE)
_LONG_RUN = re.compile(rb"[A-Za-z0-9]{%d,}" % _LONGER_THAN_WORDS)
_DIGIT_AND_LETTER = re.compile(rb"[0-9][A-Za-z]|[A-Za-z][0-9]")
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")


class Reach(IntEnum):
    """Where a value is masked. Each includes those before it."""

    ARCHIVES = 0  # The WARC and the HTTP cache, which nobody reads as text.
    LINKS = 1  # As the whole value of a parameter.
    TEXT = 2


class Token(NamedTuple):
    value: bytes
    reach: Reach
    # The header, cookie or stored item that holds it. None for a password, which is never put back into a link.
    source: str | None = None


def in_options(options: Options) -> Iterator[Token]:
    yield from _of_password(options.login.password.encode()) if options.login else ()
    for name, text in options.headers.items():
        if is_login_header(name):
            yield from _in_header(name.lower(), text.encode(), is_given=True)
    for login in {seed.login for seed in options.seeds if seed.login}:
        yield from _in_basic_login(login.encode(), "authorization")


def in_headers(headers: Iterable[tuple[bytes, bytes]], given: Container[bytes], *, logged_in: bool) -> Iterator[Token]:
    """Those of a request or a response. Without a login, a site's cookies are no secrets."""
    for raw_name, text in headers:
        name = raw_name.decode("latin-1").lower()
        if name == "proxy-authorization" or (logged_in and (names_a_secret(name) or text in given)):
            yield from _in_header(name, text, is_given=False)


def _in_header(name: str, text: bytes, *, is_given: bool) -> Iterator[Token]:
    """A header `is_given` by the user, or else was seen during the crawl."""
    if "cookie" in name:
        cookies = cookie_pairs(text.decode("latin-1"))
        for cookie, value in cookies[:1] if name.startswith("set-") else cookies:
            yield from in_cookie(cookie, value.encode("latin-1"), is_given=is_given)
        return
    scheme, _, token = text.strip().partition(b" ") if name.endswith("authorization") else (b"", b"", text)
    token = token.strip() or scheme
    if scheme.lower() == b"basic":
        try:
            yield from _in_basic_login(b64decode(token), name)
        except binascii.Error:
            yield Token(token, _reach(token), name)
    elif _may_be_secret(name, token):
        yield Token(token, _reach_by_name(name, token, is_given=is_given), name)


def in_cookie(name: str, value: bytes, *, is_given: bool) -> Iterator[Token]:
    plain = unquote_to_bytes(value := value.strip(b'"'))
    for spelling in dict.fromkeys([value, plain]) if _may_be_secret(name, plain) else ():
        yield Token(spelling, _reach_by_name(name, plain, is_given=is_given), f"cookie {name}")


def _in_basic_login(login: bytes, header: str) -> Iterator[Token]:
    """`user:password`. An API's key often stands as the user, with no real password."""
    user, _, password = login.partition(b":")
    alone = [password] if len(password) >= _SHORTEST_NAMED else [user] if len(user) >= SHORTEST else []
    for number, value in enumerate([b64encode(login).rstrip(b"="), login, *alone] if user or password else []):
        yield Token(value, Reach.ARCHIVES if header.startswith("proxy") else _reach(value), f"{header} {number}")


def in_storage(key: str, value: object, path: str = "stored") -> Iterator[Token]:
    """Applications keep JSON there, with a token somewhere among their settings and their data."""
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            yield from in_storage(key, json.loads(value), path)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from in_storage(name, inner, f"{path} {key}")
    elif isinstance(value, list):
        for number, inner in enumerate(value):
            yield from in_storage(key, inner, f"{path} {number}")
    elif isinstance(value, str):
        token = value.removeprefix("Bearer ").encode(errors="replace")
        if _JWT.fullmatch(value) or ((path == "stored" or names_a_secret(key)) and _may_be_secret(key, token)):
            reach = _reach_by_name(key, token, is_given=True)
            if reach or names_a_secret(key):
                yield Token(token, reach, f"{path} {key}")


def in_request_body(body: bytes) -> Iterator[Token]:
    for in_form, in_json in _PASSWORD_FIELD.findall(body):
        yield from _of_password(in_json or unquote_plus(in_form.decode("latin-1")).encode())


def _of_password(password: bytes) -> list[Token]:
    return [Token(password, _reach(password))] if len(password) >= _SHORTEST_NAMED else []


def _may_be_secret(name: str, value: bytes) -> bool:
    if names_a_secret(name):
        is_ordinary = len(value) < _LONGER_THAN_WORDS and _ORDINARY_VALUE.fullmatch(value)
        return len(value) >= _SHORTEST_NAMED and not is_ordinary
    return len(value) >= SHORTEST and not (_PREFERENCE.search(name) or _ORDINARY_VALUE.fullmatch(value))


def _reach_by_name(name: str, value: bytes, *, is_given: bool) -> Reach:
    """A cookie not named like a secret may hold the title or id of the last page seen, and links to that must stay."""
    if names_a_secret(name):
        return Reach.ARCHIVES if _ORDINARY_VALUE.fullmatch(value) else _reach(value)
    if not is_given or len(value) < _LONGER_THAN_WORDS or not _DIGIT_AND_LETTER.search(value):
        return Reach.ARCHIVES
    # One in short parts, such as a UUID, may name a workspace, and stand in the path of every page.
    return Reach.TEXT if any(map(_DIGIT_AND_LETTER.search, _LONG_RUN.findall(value))) else Reach.LINKS


def _reach(value: bytes) -> Reach:
    if len(value) < SHORTEST:
        return Reach.ARCHIVES
    return Reach.TEXT if len(value) >= _LONGER_THAN_WORDS or _DIGIT_AND_LETTER.search(value) else Reach.LINKS
