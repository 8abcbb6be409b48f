"""Makes each check as cheap as it can be while it still gets a browser's answer: HEAD, ranges and short time-outs."""

from collections import defaultdict
from http import HTTPStatus

from scrapy import Request
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from crawler.addons.linkcheck.bounds import EXTERNAL
from crawler.addons.linkcheck.check import Check
from crawler.addons.linkcheck.findings import Answer
from crawler.addons.linkcheck.ledger import Weight
from crawler.addons.linkcheck.targets import CHECK
from crawler.core.errors import FetchError
from crawler.core.headers import header, type_and_charset
from crawler.core.media import HTML_TYPES, effective_type, is_binary_file, is_document, may_be_page, parse_content_type
from crawler.core.reasons import Skip
from crawler.core.urls import host_of, identity, web_url
from crawler.extract.template import Role
from crawler.fetch.failures import ConnectTimeoutError, TimedOutError
from crawler.fetch.outages.signs import asked_wait
from crawler.fetch.redirects import location_of
from crawler.frontier.context import Purpose, context_of, lease_of
from crawler.frontier.entry import Kind
from crawler.frontier.hosts import HostQueue
from crawler.frontier.lease import Lease, Skipped
from crawler.policy.host_states import State

MOST_PAGE_BYTES = 8 * 2**20  # Of what is read only for its anchors or imports.

_HEAD_TIMEOUT, _OUTSIDE_TIMEOUT = 5.0, 15.0
# An outside host may cost this many seconds in pauses and time-outs. After that its links stay unchecked.
_OUTSIDE_PATIENCE = 30.0
_COST_OF_429 = 10.0
_USUAL_DELAY = 1.0  # A longer delay between requests counts against that patience too.
_PAGE_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_CODE_TYPES = frozenset({"text/css", "text/javascript"})


class Asking:
    def __init__(self, check: Check, hosts: HostQueue, *, retries: int, timeout: float, max_size: int) -> None:
        self._check = check
        self._bounds = check.bounds
        self._hosts = hosts
        self._retries = retries
        self._timeout = timeout or float("inf")
        self._max_size = max_size
        self._mishandles_head: set[str] = set()
        self._waited: defaultdict[str, float] = defaultdict(float)

    def prepare(self, request: Request) -> Request | Response | None:
        """For every request, before robots.txt is asked for. A folder's are answered here."""
        context, folder = context_of(request), self._check.folder
        lease, url = context.lease, web_url(request.url)
        if url is None or not (lease or context.purpose is Purpose.SCRIPT):
            return None
        if lease and not lease.entry.is_seed and self._bounds.why_left_out(url):
            raise Skipped(Skip.DENIED)
        # A page needs its scripts even if the user does not want them checked.
        if not (lease or self._bounds.checks_external or self._bounds.is_own(url)):
            raise IgnoreRequest(EXTERNAL)
        if folder and folder.has_host(url):
            if not folder.holds(url):
                raise Skipped(Skip.SCOPE)
            return folder.answer(request, self._wants_body, self._max_size)
        if lease and lease.entry.tag == CHECK:
            self._set_method_and_timeout(request, lease)
        return None

    def stop_at_headers(self, request: Request, headers: Headers) -> None:
        media_type = parse_content_type((headers.get(b"Content-Type") or b"").decode("latin-1"))[0]
        if request.method == "GET" and not self._wants_body(request, media_type):
            raise StopDownload(fail=False)

    def after_response(self, request: Request, response: Response) -> Request | Response:
        """Before the retries and the redirects."""
        lease, location = lease_of(request), location_of(response)
        if lease and location and "#" in location and (target := web_url(location, request.url)):
            self._check.ledger.put(identity(lease.url), Weight.REDIRECT, Answer(moved_to=target, sets_fragment=True))
        if not (lease and lease.entry.tag == CHECK):
            return response
        is_throttled = response.status == HTTPStatus.TOO_MANY_REQUESTS
        if not self._bounds.is_own(request.url):
            self._spare_outside_host(request, max(asked_wait(response), _COST_OF_429 * is_throttled))
            is_refusal = 400 <= response.status < 500 and response.status != HTTPStatus.REQUEST_TIMEOUT
            if is_refusal or b"cf-mitigated" in response.headers:
                request.meta["dont_retry"] = True  # A refusal gives only a warning, so it is not worth a retry.
        if request.method == "HEAD":
            is_page = type_and_charset(response)[0] in HTML_TYPES
            is_trusted = location or asked_wait(response) or (response.status < 300 and not is_page)
            return response if is_trusted else _with_get(request)
        is_working_file = response.status < 300 and "html" not in header(response, b"Content-Type")
        if request.meta.get("head_failed") and is_working_file:
            self._mishandles_head.add(host_of(request.url))
        return response

    def after_failure(self, request: Request, error: Exception) -> Request | None:
        lease = lease_of(request)
        if not (lease and lease.entry.tag == CHECK and isinstance(error, FetchError)):
            return None
        health = self._hosts[host_of(request.url)].health
        if health.state is State.GIVEN_UP and str(error) == health.given_up:
            raise Skipped(Skip.HOST_DOWN)  # The host was given up before this request was sent.
        if not self._bounds.is_own(request.url):
            has_timed_out = isinstance(error, TimedOutError | ConnectTimeoutError)
            self._spare_outside_host(request, has_timed_out * (context_of(request).download_time or 0))
        return _with_get(request) if request.method == "HEAD" else None

    def _set_method_and_timeout(self, request: Request, lease: Lease) -> None:
        url, meta = request.url, request.meta
        context_of(request).cut_at = MOST_PAGE_BYTES
        if lease.entry.rule == Role.LINK:
            request.headers["Accept"] = _PAGE_ACCEPT
        if is_binary_file(url) or is_document(url):
            if meta.get("head_failed") or host_of(url) in self._mishandles_head:
                request.method = "GET"
                request.headers["Range"] = "bytes=0-0"
            else:
                request.method = "HEAD"
        else:
            request.method = "GET"
            request.headers.pop("Range", None)
        limit = self._timeout if self._bounds.is_own(url) else _OUTSIDE_TIMEOUT
        meta["download_timeout"] = min(_HEAD_TIMEOUT if request.method == "HEAD" else limit, self._timeout)

    def _wants_body(self, request: Request, media_type: str | None) -> bool:
        lease = lease_of(request)
        if lease is None or media_type in HTML_TYPES:
            return True
        if lease.entry.tag != CHECK:
            if lease.entry.kind is not Kind.PAGE or media_type is None or lease.entry.is_seed:
                return True
            return self._check.keeps_records and may_be_page(media_type, request.url)
        is_code = lease.entry.rule >= Role.STYLE or effective_type(media_type, request.url) in _CODE_TYPES
        return is_code and self._bounds.is_own(request.url)

    def _spare_outside_host(self, request: Request, seconds_lost: float) -> None:
        """Give up on an outside host that has cost too much time, and never exceed RETRY_TIMES there."""
        host = self._hosts[host_of(request.url)]
        if seconds_lost := max(seconds_lost, host.pace.delay if host.pace.delay > _USUAL_DELAY else 0):
            self._waited[host.name] += seconds_lost
        if self._waited.get(host.name, 0) >= _OUTSIDE_PATIENCE and not host.health.given_up:
            self._hosts.give_up(host, "it is too slow, or asks us to wait")
        if host.health.given_up or request.meta.get("retry_times", 0) >= self._retries:
            request.meta["dont_retry"] = True


def _with_get(head: Request) -> Request:
    """Many servers refuse HEAD, or answer it wrongly, so only its success is believed."""
    meta = {key: value for key, value in head.meta.items() if key != "dont_retry"}
    get: Request = head.replace(method="GET", meta=meta | {"head_failed": True})
    return get
