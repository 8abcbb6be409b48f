"""Turns what a server sent into what the crawl reads, whichever download handler fetched it.

A middleware that stands nearer the handler sees the packed bytes and the original headers.
"""

import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from crawler.config.settings import is_enabled
from crawler.core.backlog import SMALL_BODY
from crawler.core.content_type import content_type
from crawler.core.headers import values_of
from crawler.fetch.codings import ACCEPTED, Unpacked, codings_of, unpack
from crawler.fetch.failures import BrokenCompressionError, BrokenOffError, too_large
from crawler.fetch.limits import Limits, wait_for_memory
from crawler.frontier.context import context_of

logger = logging.getLogger(__name__)


class DecodingMiddleware:
    def __init__(self, limits: Limits, stats: StatsCollector, *, unpacks: bool) -> None:
        self._limits = limits
        self._stats = stats
        self._unpacks = unpacks

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        return cls(Limits.from_settings(settings), crawler.stats, unpacks=is_enabled(settings, "COMPRESSION_ENABLED"))

    async def process_request(self, request: Request) -> None:
        if self._unpacks:
            dict.setdefault(request.headers, b"Accept-Encoding", [ACCEPTED])  # Scrapy's own is slow.

    async def process_response(self, request: Request, response: Response) -> Response:
        limits, context = self._limits.for_request(request), context_of(request)
        body, flags, reservation = response.body, response.flags, context.reservation
        changes: dict[bytes, list[bytes]] = {}
        if body and self._unpacks and (lines := values_of(response.headers, b"Content-Encoding")):
            codings = codings_of(lines)
            if reservation and not reservation.is_free and _is_large(body, codings):
                await wait_for_memory(context)
            body, flags = self._unpacked(response, codings, limits, context.cut_at)
            changes = {b"Content-Encoding": [], b"Content-Length": []}
        if len(body) > limits.max_size:
            if not context.cut_at:
                raise too_large(limits.max_size, response.status)
            body = body[: limits.max_size]
        elif len(body) > limits.warn_size:
            logger.warning("%s has %s bytes, more than DOWNLOAD_WARNSIZE", request.url, f"{len(body):,}")
        if reservation and len(body) > SMALL_BODY:
            reservation.take(len(body))
        types = values_of(response.headers, b"Content-Type")
        if types and [clean := content_type(types)] != types:
            changes[b"Content-Type"] = [clean] if clean else []
        if not changes and body is response.body:
            return response
        decoded = response.replace(body=body, flags=flags, headers=None)
        headers = dict(dict.items(response.headers)) | changes  # As plain dicts: Scrapy's own `copy` is slow.
        dict.update(decoded.headers, {name: values.copy() for name, values in headers.items() if values})
        return decoded

    def _unpacked(
        self, response: Response, codings: list[bytes], limits: Limits, cut_at: int | None
    ) -> tuple[bytes, list[str]]:
        status, flags = response.status, response.flags
        try:
            result = unpack(response.body, codings, limits.max_size)
        except ValueError:
            if status < 300:
                raise BrokenCompressionError("broken compression", status=status) from None
            result = Unpacked(b"")  # The status of a redirect or an error says enough.
        self._stats.inc_value("httpcompression/response_count")
        self._stats.inc_value("httpcompression/response_bytes", len(result.body))
        if result.is_too_large and not cut_at:
            raise too_large(limits.max_size, status)
        was_cut_by_us = result.is_too_large or len(response.body) >= (cut_at or limits.max_size + 1)
        if result.is_whole or was_cut_by_us or {"dataloss", "download_stopped"}.intersection(flags):
            return result.body, flags
        if status < 300 and limits.fails_on_data_loss:
            raise BrokenOffError("transfer broke off: the compressed body is cut short", status=status)
        return result.body, [*flags, "dataloss"]


def _is_large(packed: bytes, codings: list[bytes]) -> bool:
    try:
        return unpack(packed, codings, SMALL_BODY).is_too_large
    except ValueError:
        return False
