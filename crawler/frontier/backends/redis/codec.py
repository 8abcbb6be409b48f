"""Keeps a user's own requests where any worker can take them: as plain data, and without credentials."""

import re
from inspect import ismethod
from typing import Any
from urllib.parse import unquote_to_bytes

import msgspec
from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from crawler.config.dialect import named
from crawler.core.outcome import Outcome
from crawler.core.secrets import names_a_secret
from crawler.core.urls import without_passwords
from crawler.frontier.context import for_storage
from crawler.policy.credentials import Credentials

_PASSWORD_FIELD = re.compile(rb"""(?:pass(?:word|wd)|secret|api_?key|access_token)["'\]]?\s*[=:\r]""", re.IGNORECASE)


class PlainCodec:
    def __init__(self, spider: Spider, credentials: Credentials, outcome: Outcome) -> None:
        self._spider = spider
        self._credentials = credentials
        self._outcome = outcome

    def encode(self, request: Request) -> bytes:
        try:
            return msgspec.msgpack.encode(_plain(self._as_data(for_storage(request, self._credentials))))
        except (ValueError, OverflowError) as error:
            cause = f"the request for {without_passwords(request.url)} cannot be shared through Redis: {error}"
            raise self._outcome.abort(cause) from None

    def discard(self, data: bytes) -> None:
        pass

    def decode(self, data: bytes) -> Request | None:
        """None if the data names code that no request of this spider could have named."""
        fields = msgspec.msgpack.decode(data)
        methods = (getattr(self._spider, fields[role], None) for role in ("callback", "errback") if fields.get(role))
        is_request = "_class" not in fields or fields["_class"] in _subclass_names(Request)
        return request_from_dict(fields, spider=self._spider) if is_request and all(map(ismethod, methods)) else None

    def _as_data(self, request: Request) -> dict[str, Any]:
        headers = request.headers.copy()
        for name in ("Cookie", "Proxy-Authorization"):  # Each worker has its own cookie jar and proxy.
            headers.pop(name, None)
        proxy, form = request.meta.get("proxy") or "", unquote_to_bytes(request.body)
        has_login = request.cookies or "http_pass" in request.meta or "@" in proxy
        if has_login or any(names_a_secret(name.decode("latin-1")) for name in headers) or _PASSWORD_FIELD.search(form):
            raise ValueError(f"it holds a credential, which belongs in {named('headers')} or {named('cookies')}")
        try:
            data = request.to_dict(spider=self._spider)
        except ValueError:
            raise ValueError("its callback or errback is not a method of the spider") from None
        data |= {"url": without_passwords(request.url), "headers": dict(headers.items())}
        return {name: value for name, value in data.items() if name not in {"id", "parent_id"}}


def _plain(value: Any) -> Any:
    """Other types would come back changed, or not at all."""
    if isinstance(value, dict):
        return {_plain(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    for kind in (bool, int, float, str, bytes):
        if issubclass(type(value), kind):
            return kind(value)
    if value is not None:
        raise ValueError(f"it holds a {type(value).__name__}, and only text, numbers, lists and dicts can be")
    return None


def _subclass_names(cls: type) -> set[str]:
    children: list[type] = cls.__subclasses__()
    return {f"{child.__module__}.{child.__name__}" for child in children}.union(*map(_subclass_names, children))
