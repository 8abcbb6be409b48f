"""What went over the wire, before the crawl unpacked or rendered it, with every credential taken out."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from http.client import responses
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Response

from crawler.addons.warc.exchange import Exchange, Message
from crawler.core.headers import pairs_of
from crawler.core.secrets import is_login_header
from crawler.core.urls import origin_of, web_url, without_passwords
from crawler.extract.parsed import RENDERED
from crawler.fetch.codings import codings_of, unpack
from crawler.frontier.context import Purpose, context_of
from crawler.policy.credentials import Credentials
from crawler.policy.script_requests import script_request_reason

Pairs = list[tuple[bytes, bytes]]

_OF_THE_CONNECTION = frozenset({b"transfer-encoding", b"trailer"})  # The download handler has joined the chunks.
_OF_THE_BYTES = frozenset({b"content-encoding", b"content-md5", b"content-digest", b"repr-digest", b"digest"})


class Wire:
    def __init__(self, credentials: Credentials, own_headers: Collection[str], max_size: int) -> None:
        self._redactor = credentials.redactor
        self._own_headers = {name.lower() for name in own_headers}
        self._max_size = max_size
        self._answers: WeakKeyDictionary[Request, tuple[Response, Pairs, datetime]] = WeakKeyDictionary()

    def note(self, request: Request, response: Response) -> None:
        if RENDERED in response.flags:  # A rendered page under the URL that its scripts gave it. No server sent it.
            return
        if context_of(request).purpose is Purpose.LOGIN:  # It may bring a token that is not yet known as one.
            return
        headers = pairs_of(response.headers)
        begun_at = datetime.now(UTC) - timedelta(seconds=context_of(request).download_time or 0)
        # A copy, since the response itself will refer to the request, and so keep this entry alive.
        sent = Response(
            request.url, status=response.status, body=response.body, flags=response.flags, protocol=response.protocol
        )
        self._answers[request] = sent, headers, begun_at

    def take(self, request: Request) -> Exchange | None:
        """None if a middleware made up the response."""
        if request not in self._answers:
            return None
        response, headers, begun_at = self._answers.pop(request)
        url = self._redactor.blank_url(web_url(request.url) or request.url)
        date = begun_at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return Exchange(url, date, self._asked(request, url), self._answered(request, response, headers))

    def _asked(self, request: Request, url: str) -> Message:
        origin = origin_of(url)
        names = {name: name.decode("latin-1").lower() for name in request.headers}
        left_out = {name for name, text in names.items() if is_login_header(text) or text in self._own_headers}
        headers = [pair for pair in pairs_of(request.headers) if pair[0] not in left_out | {b"Host", b"Content-Length"}]
        headers.insert(0, (b"Host", origin.partition("://")[2].encode()))
        start_line = f"{request.method} {url.removeprefix(origin)} HTTP/1.1"
        if request.body and _is_scripts_reading(request):  # By its body, a replay tool finds the answer.
            return self._with_body(start_line, headers, request.body)
        # Any other body is most often a login form.
        return Message(
            start_line, self._masked(headers), b"", {"WARC-Truncated": "unspecified"} if request.body else {}
        )

    def _answered(self, request: Request, response: Response, headers: Pairs) -> Message:
        # pywb reads no other status line than HTTP/1's, so a later protocol is named in a field of the record.
        protocol = response.protocol or "HTTP/1.1"
        version = protocol if protocol.startswith("HTTP/1") else "HTTP/1.1"
        start_line = f"{version} {response.status} {responses.get(response.status, 'Unknown')}"
        message = self._with_body(start_line, headers, response.body)
        fields = message.warc_fields
        if protocol != version:
            fields["WARC-Protocol"] = protocol.replace("HTTP/", "h").removesuffix(".0")
        if "dataloss" in response.flags:
            fields["WARC-Truncated"] = "disconnect"
        elif "download_stopped" in response.flags or 0 < (context_of(request).cut_at or 0) <= len(response.body):
            fields["WARC-Truncated"] = "length"
        return message

    def _with_body(self, start_line: str, headers: Pairs, body: bytes) -> Message:
        left_out, fields = _OF_THE_CONNECTION, {}
        if (masked := self._masked_body(body, headers)) is not None:
            body, left_out, fields = masked, left_out | _OF_THE_BYTES, {"WARC-Redacted": "credentials"}
        length = (b"Content-Length", b"%d" % len(body))
        kept = [length if pair[0] == length[0] else pair for pair in headers if pair[0].lower() not in left_out]
        return Message(start_line, self._masked(kept if length in kept else [*kept, length]), body, fields)

    def _masked(self, headers: Pairs) -> Pairs:
        return [
            (name, without_passwords(value.decode("latin-1")).encode("latin-1"))
            for name, value in self._redactor.blank_headers(headers)
        ]

    def _masked_body(self, body: bytes, headers: Pairs) -> bytes | None:
        """Unpacked. None if it holds no credential, and so can stay as it came."""
        if not self._redactor.knows_secrets:
            return None
        codings = codings_of([value for name, value in headers if name == b"Content-Encoding"])
        try:
            unpacked = unpack(body, codings, self._max_size)
        except ValueError:  # It cannot be searched.
            return b""
        masked = self._redactor.blank(unpacked.body)
        return masked if masked != unpacked.body or unpacked.is_too_large else None


def _is_scripts_reading(request: Request) -> bool:
    """Whether it is a script's request that only reads. With `force`, one that writes may have been sent."""
    if context_of(request).purpose is not Purpose.SCRIPT:
        return False
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in pairs_of(request.headers)}
    return script_request_reason(request.method, request.url, request.body, headers, logged_in=False) is None
