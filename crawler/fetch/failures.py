"""Names what went wrong with a download, in words that hold nothing from the server."""

import errno
import ssl

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError
from scrapy import exceptions

from crawler.core.errors import FetchError, TransientError, UnreachableError


# Each is also Scrapy's own exception for the case, which is what a user's errback checks for.
class TimedOutError(TransientError, exceptions.DownloadTimeoutError):
    pass


class NoAddressError(UnreachableError, exceptions.CannotResolveHostError):
    pass


class NoConnectionError(UnreachableError, exceptions.DownloadConnectionRefusedError):
    pass


class BrokenOffError(TransientError, exceptions.ResponseDataLossError):
    pass


def explain(error: Exception, status: int | None) -> FetchError:
    """`status` is that of the response, if its headers had arrived."""
    match error:
        case aiohttp.ConnectionTimeoutError():
            return NoConnectionError("connection timed out")
        case TimeoutError():
            # A body that took this long would take as long again.
            return FetchError("timed out", status=status) if status else TimedOutError("timed out")
        case aiohttp.ClientConnectorError():
            return _explain_connection(error)
        case aiohttp.ClientHttpProxyError():
            return NoConnectionError(f"the proxy answered HTTP {error.status}")
        case aiohttp.InvalidURL():
            return FetchError("invalid URL")
        case _ if isinstance(error, ContentEncodingError) or isinstance(error.__cause__, ContentEncodingError):
            return FetchError("broken compression", status=status)
        case aiohttp.ClientResponseError():
            return TransientError("malformed response")
    return BrokenOffError("transfer broke off" if status else "connection closed with no answer", status=status)


def _explain_connection(error: aiohttp.ClientConnectorError) -> FetchError:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            return FetchError(f"bad TLS certificate: {getattr(error.certificate_error, 'verify_message', 'refused')}")
        case aiohttp.ClientConnectorDNSError():
            return NoAddressError("host name not found")
        case aiohttp.ClientProxyConnectionError():
            return NoConnectionError("cannot connect to the proxy")
        case _ if isinstance(error.os_error, ssl.SSLError):
            return NoConnectionError("TLS handshake failed")
    return NoConnectionError("connection refused" if error.errno == errno.ECONNREFUSED else "cannot connect")
