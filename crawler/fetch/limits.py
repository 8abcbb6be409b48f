"""The limits of time, size and memory on one download."""

import math
import sys
import time
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.settings import BaseSettings

from crawler.frontier.context import Context, context_of

_NO_LIMIT = sys.maxsize - 1
_LARGEST_IN_MEMORY = 2**30


class Limits(NamedTuple):
    timeout: float
    max_size: int
    warn_size: int
    fails_on_data_loss: bool

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        return cls(
            settings.getfloat("DOWNLOAD_TIMEOUT"),
            settings.getint("DOWNLOAD_MAXSIZE"),
            settings.getint("DOWNLOAD_WARNSIZE"),
            settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS"),
        )

    def for_request(self, request: Request) -> "Limits":
        """Scrapy's meta keys and the request's context override the settings. A limit of 0 becomes a vast one."""
        meta, context = request.meta, context_of(request)
        timeout = float(meta.get("download_timeout", self.timeout) or math.inf)
        return Limits(
            min(timeout, context.give_up_at - time.monotonic()),
            context.cut_at or meta.get("download_maxsize", self.max_size) or _NO_LIMIT,
            meta.get("download_warnsize", 0 if "download_maxsize" in meta else self.warn_size) or _NO_LIMIT,
            bool(meta.get("download_fail_on_dataloss", self.fails_on_data_loss)),
        )


def max_size_in_memory(settings: BaseSettings) -> int:
    """For a body that we unpack or render, which needs a limit even if DOWNLOAD_MAXSIZE is 0."""
    return settings.getint("DOWNLOAD_MAXSIZE") or _LARGEST_IN_MEMORY


async def wait_for_memory(context: Context) -> None:
    """Until a large body may be read or unpacked."""
    if context.reservation:
        asked_at = time.monotonic()
        await context.reservation.wait()
        excuse_wait(context, time.monotonic() - asked_at)


def excuse_wait(context: Context, seconds: float) -> None:
    """Time that the request spent waiting for us counts neither against its deadline nor as the host's."""
    context.give_up_at += seconds
    context.time_excused += seconds
