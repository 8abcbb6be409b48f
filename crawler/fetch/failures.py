"""What can go wrong with a download. Messages hold nothing from the server.

Each error is also Scrapy's own exception for the case, which is what a user's errback checks for.
"""

from functools import cache

from scrapy import exceptions

from crawler.core.errors import FetchError, TransientError, UnreachableError


class NoAddressError(UnreachableError, exceptions.CannotResolveHostError):
    pass


class NoConnectionError(UnreachableError, exceptions.DownloadConnectionRefusedError):
    pass


class ConnectTimeoutError(UnreachableError, exceptions.DownloadTimeoutError):
    pass


class HandshakeError(UnreachableError, exceptions.DownloadFailedError):
    pass


class BadCertificateError(FetchError, exceptions.DownloadFailedError):
    pass


class TimedOutError(TransientError, exceptions.DownloadTimeoutError):
    """No answer began in time."""


class SlowBodyError(FetchError, exceptions.DownloadTimeoutError):
    """Not worth a retry: a body that took this long would take as long again."""


class NoAnswerError(TransientError, exceptions.DownloadFailedError):
    pass


class BrokenOffError(TransientError, exceptions.ResponseDataLossError):
    pass


class BrokenCompressionError(FetchError, exceptions.DecompressionError):
    pass


class TooLargeError(FetchError, exceptions.DownloadCancelledError):
    pass


def too_large(limit: int, status: int | None) -> TooLargeError:
    return TooLargeError(f"too large: over the size limit of {limit:,} bytes", status=status)


def scrapy_name(exception: Exception) -> str:
    """The name of the Scrapy exception that our error extends, under which the stats count it."""
    kind = _scrapy_kind(exception) or type(exception)
    return f"{kind.__module__}.{kind.__qualname__}"


def passed_on(error: Exception) -> FetchError:
    """For a request that fails because another did: the same Scrapy exception, with no traceback and no retry."""
    kind = _scrapy_kind(error)
    return (_final(kind) if kind else FetchError)(str(error))


def _scrapy_kind(exception: Exception) -> type | None:
    return next((base for base in type(exception).__mro__ if base.__module__ == "scrapy.exceptions"), None)


@cache
def _final(kind: type) -> type[FetchError]:
    return type(kind.__name__, (FetchError, kind), {})


def name_foreign(error: Exception, *, size_limit: int, retried: tuple[type[Exception], ...]) -> FetchError | None:
    """Our error for what another download handler raised, if there is one. `retried` is RETRY_EXCEPTIONS."""
    match error:
        case exceptions.CannotResolveHostError():
            return NoAddressError("host name not found")
        case exceptions.DownloadConnectionRefusedError() | ConnectionRefusedError():
            return NoConnectionError("connection refused")
        case exceptions.DownloadTimeoutError() | TimeoutError():
            return TimedOutError("timed out")
        case exceptions.ResponseDataLossError():
            return BrokenOffError("transfer broke off")
        case exceptions.DownloadCancelledError() if "max size" in str(error):
            return too_large(size_limit, None)
        case _ if "certificate verify failed" in str(error):
            return BadCertificateError("bad TLS certificate")
    return NoAnswerError(f"download failed: {type(error).__name__}") if isinstance(error, retried) else None
