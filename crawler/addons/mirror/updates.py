"""Asks only for what has changed since the mirror was made. After a 304 the crawl goes on with the stored response."""

from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec
from isal import isal_zlib
from scrapy import Request
from scrapy.http import Response
from xxhash import xxh3_64_intdigest

from crawler.core.validators import (
    KeptHeaders,
    add_conditions,
    changes_headers,
    drop_conditions,
    kept_headers,
    validators_of,
    without_conditions,
)
from crawler.extract.parsed import RENDERED
from crawler.frontier.context import context_of, lease_of
from crawler.frontier.lease import Lease

NOT_MODIFIED = "not modified"  # The flag of a response that the mirror has filled in.


class Origin(msgspec.Struct):
    """The response that a saved file was made from, which is restored after a 304. It is no URL's origin."""

    content_hash: str | None  # Of a page.
    is_logged_in: bool
    etag: str | None = None
    last_modified: str | None = None
    headers: KeptHeaders = {}
    digest: int = 0
    body: bytes | None = None  # Compressed. None where the file is the body itself.


def new_origin(response: Response, earlier: Origin | None, *, is_rewritten: bool, is_logged_in: bool) -> Origin:
    parsed = context_of(response).parsed
    origin = Origin(parsed.fingerprints.content_hash if parsed and parsed.fingerprints else None, is_logged_in)
    validators = validators_of(response)
    # A rendered page's validators don't cover what its scripts load.
    if any(validators) and RENDERED not in response.flags:
        origin.etag, origin.last_modified = validators
        origin.headers = kept_headers(response)
        origin.digest = xxh3_64_intdigest(response.body)
        if is_rewritten:
            kept = earlier.body if earlier and earlier.digest == origin.digest else None
            origin.body = kept or isal_zlib.compress(response.body, 1)
    return origin


class Updates:
    def __init__(self) -> None:
        self._asked: WeakKeyDictionary[Lease, tuple[Origin, Path]] = WeakKeyDictionary()

    def ask(self, request: Request, stored: tuple[Origin, Path] | None) -> None:
        lease = lease_of(request)
        if lease is None or lease.entry.request is not None:  # A user's own request goes as it is.
            return
        if self._asked.pop(lease, None):  # A redirect has brought along the conditions for another URL.
            drop_conditions(request)
        if stored and _is_intact(*stored) and add_conditions(request, stored[0].etag, stored[0].last_modified):
            self._asked[lease] = stored

    def complete(self, request: Request, response: Response) -> Request | Response:
        """Raises OSError."""
        if not (response.status == 304 and (lease := lease_of(request)) and lease in self._asked):
            return response
        origin, file = self._asked[lease]
        if changes_headers(response, origin.headers):
            return without_conditions(request)
        body = file.read_bytes() if origin.body is None else isal_zlib.decompress(origin.body)
        etag, modified = validators_of(response)
        validators = {"ETag": etag or origin.etag, "Last-Modified": modified or origin.last_modified}
        headers = {**origin.headers, **{name: value for name, value in validators.items() if value}}
        return Response(response.url, 200, headers, body, [NOT_MODIFIED], request)


def _is_intact(origin: Origin, file: Path) -> bool:
    """A file that someone has removed or edited is fetched again."""
    if origin.body is not None:
        return True
    return bool(origin.digest) and file.is_file() and xxh3_64_intdigest(file.read_bytes()) == origin.digest
