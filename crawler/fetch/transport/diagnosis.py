"""Names libcurl's failures, in words that hold nothing from the server."""

import errno
import os
import re

import pycurl

from crawler.core.errors import FetchError
from crawler.fetch import failures
from crawler.fetch.transport.descriptors import OutOfDescriptorsError, has_run_out
from crawler.fetch.transport.messages import Head

# pycurl has no names for these.
_E_HTTP2_STREAM, _E_PROXY, _E_TOO_LARGE = 92, 97, 100
_REFUSED_SYNTAX = {
    pycurl.E_UNSUPPORTED_PROTOCOL,
    pycurl.E_FTP_WEIRD_SERVER_REPLY,
    pycurl.E_BAD_CONTENT_ENCODING,
    _E_TOO_LARGE,
}
_SHORTAGES = (errno.EMFILE, errno.ENFILE)
_CONNECTION_FAULTS: dict[int, tuple[type[FetchError], str]] = {
    pycurl.E_OPERATION_TIMEDOUT: (failures.ConnectTimeoutError, "connection timed out"),
    pycurl.E_URL_MALFORMAT: (FetchError, "invalid URL"),
    pycurl.E_SSL_CACERT_BADFILE: (
        failures.BadCertificateError,
        "no trusted certificates could be read: check SSL_CERT_FILE",
    ),
    pycurl.E_SSL_CIPHER: (FetchError, "DOWNLOADER_CLIENT_TLS_CIPHERS names no usable cipher"),
    pycurl.E_INTERFACE_FAILED: (FetchError, "cannot bind to the local address"),
    pycurl.E_SSL_CONNECT_ERROR: (failures.HandshakeError, "TLS handshake failed"),
}

# OpenSSL's X509_V_ERR codes.
_NO_ISSUER = {2, 20, 21}
_TRUST_IT = "; to trust its authority, set SSL_CERT_FILE"
_CERTIFICATE_FAULTS = {
    9: "certificate is not yet valid",
    10: "certificate has expired",
    18: "self-signed certificate" + _TRUST_IT,
    19: "self-signed certificate in certificate chain" + _TRUST_IT,
    **dict.fromkeys(_NO_ISSUER, "unable to get local issuer certificate" + _TRUST_IT),
}
_ANOTHER_HOST = "it is for another host"
# Schannel gives no code. It words a fault in one way with Windows's store, and in another with a bundle.
_SCHANNEL_FAULTS = {
    "UNTRUSTED_ROOT|untrusted root|chain is incomplete": "its authority is unknown" + _TRUST_IT,
    "CERT_EXPIRED|not time valid": "certificate has expired, or is not yet valid",
    "E_REVOKED|been revoked": "certificate has been revoked",
    "WRONG_PRINCIPAL|match connection hostname|name verification": _ANOTHER_HOST,
}


class RefusedSyntaxError(failures.NoAnswerError):
    """libcurl would not read the response. A browser might."""


class Http2Error(failures.NoAnswerError):
    pass


class Http2BodyError(failures.BrokenOffError):
    pass


class UnknownIssuerError(failures.BadCertificateError):
    """The server may have left an intermediate certificate out."""


def connection_error(failure: pycurl.error, curl: pycurl.Curl, *, proxied: bool) -> Exception:
    """Why there was no connection to send the request on."""
    code, message = failure.args
    os_error = curl.getinfo(pycurl.OS_ERRNO)
    is_shortage = any(shortage == os_error or os.strerror(shortage) in message for shortage in _SHORTAGES)
    if is_shortage or (code != pycurl.E_OPERATION_TIMEDOUT and has_run_out()):
        return OutOfDescriptorsError()
    if (answer := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        return failures.NoConnectionError(f"the proxy answered HTTP {answer}")
    if message.startswith("schannel:") and (fault := _schannel_fault(message)):
        return failures.BadCertificateError(f"bad TLS certificate: {fault}")
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        return _certificate_error(curl.getinfo(pycurl.SSL_VERIFYRESULT), message)
    if code in _CONNECTION_FAULTS:
        kind, cause = _CONNECTION_FAULTS[code]
        return kind(cause)
    if proxied:
        return failures.NoConnectionError("the proxy refused" if code == _E_PROXY else "cannot connect to the proxy")
    return failures.NoConnectionError("connection refused" if os_error == errno.ECONNREFUSED else "cannot connect")


def is_abrupt_close(message: str) -> bool:
    """The server closed the connection without TLS's `close_notify`. To a browser that is a close like any other."""
    return re.search("unexpected (tls )?eof|missing close_notify", message, re.IGNORECASE) is not None


def transfer_error(failure: pycurl.error, head: Head | None) -> FetchError | None:
    """Why a request that was sent got no whole response. None if it got one after all."""
    code, message = failure.args
    if head and head.ends_at_close and is_abrupt_close(message):
        return None
    status = head.status if head else None
    if code == pycurl.E_OPERATION_TIMEDOUT:
        return failures.SlowBodyError("timed out", status=status) if head else failures.TimedOutError("timed out")
    if head is None and code in {pycurl.E_HTTP2, _E_HTTP2_STREAM}:
        return Http2Error("HTTP/2 failed")
    if "Too large response headers" in message:  # libcurl has no code of its own for this.
        return FetchError("response headers too large")
    # HTTP/1.0 has no chunks, whatever the header says.
    has_false_chunks = head is not None and head.protocol == "HTTP/1.0" and b"Transfer-Encoding" in head.headers
    if (has_false_chunks and "chunk" in message) or (head is None and code in _REFUSED_SYNTAX):
        return RefusedSyntaxError("malformed response")
    if head:
        broken_off = Http2BodyError if head.protocol == "HTTP/2" else failures.BrokenOffError
        return broken_off("transfer broke off", status=status)
    return failures.NoAnswerError("connection closed with no answer")


def _schannel_fault(message: str) -> str | None:
    return next((fault for words, fault in _SCHANNEL_FAULTS.items() if re.search(words, message)), None)


def _certificate_error(code: int, message: str) -> FetchError:
    fault = _CERTIFICATE_FAULTS.get(code) or (_ANOTHER_HOST if "subject name" in message else "refused")
    return (UnknownIssuerError if code in _NO_ISSUER else failures.BadCertificateError)(f"bad TLS certificate: {fault}")
