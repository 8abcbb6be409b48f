"""What goes over the wire. Which sloppy responses are read, and which are not, is what Chromium does with them."""

import ipaddress

import pytest
from scrapy import Request, exceptions

from crawler.core.errors import TransientError
from tests.fetch.transport.conftest import fetch, outcomes
from tests.support.server import Raw, Reply

BODY = b"<p>All of it"
OK = b"HTTP/1.1 200 OK\r\n"
LENGTH = b"Content-Length: %d\r\n" % len(BODY)
CHUNKED = b"Transfer-Encoding: chunked\r\n"
CHUNKS = b"3;note\r\n%b\r\n%x \r\n%b\r\n0\r\nTrailer: x\r\n\r\n" % (BODY[:3], len(BODY) - 3, BODY[3:])
NO_COLON = b"Notice something went wrong\r\n"


def wire(lines=LENGTH, body=BODY, start=OK):
    return start + lines + b"X-Last: seen\r\n\r\n" + body


READABLE = {
    "until-close": wire(b""),
    "length-twice": wire(LENGTH * 2),
    "length-list": wire(b"Content-Length: 12, 12\r\n"),
    "length-not-a-number": wire(b"Content-Length: twelve\r\n"),
    "length-negative": wire(b"Content-Length: -1\r\n"),
    "length-empty": wire(b"Content-Length:\r\n"),
    "bytes-past-length": wire(body=BODY + b"<!-- more -->"),
    "length-and-chunks": wire(b"Content-Length: 99999999999\r\n" + CHUNKED, CHUNKS),
    "chunked-twice": wire(CHUNKED * 2, CHUNKS),
    "chunked-in-http-1.0": wire(CHUNKED, start=b"HTTP/1.0 200 OK\r\n"),
    "unknown-transfer-coding": wire(LENGTH + b"Transfer-Encoding: 8bit\r\n"),
    "no-colon": wire(NO_COLON + LENGTH, BODY + b"more"),
    "no-colon-chunks": wire(NO_COLON + CHUNKED, CHUNKS),
    "no-colon-until-close": wire(NO_COLON),
    "odd-names": wire("X Y : z\r\n: z\r\n“X”: z\r\n".encode() + LENGTH),
    "bare-return": wire(b"X: a\rb\r\n" + LENGTH),
    "folded": wire(b"X: a\r\n b\r\n" + LENGTH),
    "bare-newlines": wire().replace(b"\r\n", b"\n"),
    "blank-line-first": b"\r\n" + wire(),
    "byte-order-mark": b"\xef\xbb\xbf" + wire(),
    "four-bytes-first": b"junk" + wire(),
    "odd-status-line": wire(start=b"http/1.2  200\r\n"),
    "early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + wire(),
    "long-header": wire(b"X: " + b"a" * 150_000 + b"\r\n" + LENGTH),
}
REFUSED = {
    "two-lengths": (wire(LENGTH + b"Content-Length: 5\r\n"), "malformed response"),
    "two-locations": (wire(b"Location: /a\r\nLocation: /b\r\n" + LENGTH), "malformed response"),
    "null-byte": (wire(b"X: \0\r\n" + LENGTH), "malformed response"),
    "not-http": (b"SSH-2.0-server\r\n", "malformed response"),
    "five-bytes-first": (b"junk!" + wire(), "malformed response"),
    "endless-head": (wire(b"X: y\r\n" * 100_000), "malformed response"),
    "short": (wire(body=BODY[:-1]), "transfer broke off"),
    "short-and-sloppy": (wire(NO_COLON + LENGTH, BODY[:-1]), "transfer broke off"),
    "no-last-chunk": (wire(CHUNKED, b"3\r\nabc\r\n"), "transfer broke off"),
    "no-last-chunk-and-sloppy": (wire(NO_COLON + CHUNKED, b"3\r\nabc\r\n"), "transfer broke off"),
    "half-a-head": (OK + b"Content-Ty", "connection closed with no answer"),
    "nothing": (b"", "connection closed with no answer"),
}


@pytest.fixture(params=["http", "https"])
def server(request, new_site, crawl, monkeypatch):
    site = new_site(tls=request.param == "https")
    monkeypatch.setenv("SSL_CERT_FILE", crawl.env.get("SSL_CERT_FILE", ""))
    return site


def test_sloppy_responses_are_read_whole(server):
    got = {}
    for name, data in READABLE.items():
        server.add(f"/{name}", Raw(data))
        [got[name]] = fetch(server.url(f"/{name}"))

    summary = {
        name: str(r) if isinstance(r, Exception) else (r.status, r.body, r.headers["X-Last"]) for name, r in got.items()
    }
    assert summary == dict.fromkeys(READABLE, (200, BODY, b"seen"))
    assert got["folded"].headers["X"] == b"a b"


def test_broken_responses_are_errors_worth_a_retry(server):
    got = {}
    for name, (data, _) in REFUSED.items():
        server.add(f"/{name}", Raw(data))
        [got[name]] = fetch(server.url(f"/{name}"))

    assert {name: str(error) for name, error in got.items()} == {name: cause for name, (_, cause) in REFUSED.items()}
    assert all(isinstance(error, TransientError) for error in got.values())


@pytest.mark.parametrize("lines", [b"", NO_COLON])
def test_reset_in_a_body_with_no_length_is_an_error(server, lines):
    server.add("/", Raw(wire(lines), reset=True))

    [error] = fetch(server.url())

    assert isinstance(error, TransientError)


def test_a_sloppy_server_is_seldom_asked_twice_and_never_for_a_post(site):
    site.route(".*", Raw(wire(NO_COLON + LENGTH)))
    post = Request(site.url("/order"), method="POST", body=b"a=1")

    assert outcomes(*(site.url(f"/{number}") for number in range(52))) == [BODY] * 52
    assert site.targets == [f"/{number}" for number in sorted([0, 50, *range(52)])]
    assert outcomes(post, post.copy()) == ["malformed response", BODY]
    assert [request.body for request in site.requests_for("/order")] == [b"a=1", b"a=1"]


def test_the_request_is_sent_as_it_was_given(site):
    site.route(".*", Reply(BODY))
    target = "/a%2fb/%7e/%zz//[x]|^?q={1}&r=%e9'`"
    binary = bytes(range(256)) * 5000
    requests = [
        Request(site.url("/"), meta={"verbatim_url": True}, headers={"X-Two": ["1", "2"], "X-Empty": ""}),
        Request(site.url("/"), method="PUT", body=binary),
        Request(site.url("/"), method="POST"),
        Request(site.url("/"), method="HEAD"),
        Request(site.url(target), meta={"verbatim_url": True}),
        Request(site.url("/"), headers={"X": "a\r\nInjected: b"}),
    ]

    assert outcomes(*requests) == [BODY, BODY, BODY, b"", BODY, "invalid request header"]

    get, put, post, head, odd = site.requests
    assert get.headers.items() == [("Host", f"127.0.0.1:{site.port}"), ("X-Two", "1"), ("X-Two", "2"), ("X-Empty", "")]
    assert (put.method, put.body, put.headers.keys()) == ("PUT", binary, ["Host", "Content-Length"])
    assert (post.method, post.headers["Content-Length"], head.method) == ("POST", "0", "HEAD")
    assert odd.target == target


def test_headers_that_libcurl_has_defaults_for_are_sent_once(site):
    site.add("/", Reply(BODY))
    given = {"Accept": "text/html", "User-Agent": "us", "Content-Type": "text/plain", "X": "ends:"}

    fetch(Request(site.url(), method="POST", body=b"1", headers=given))

    assert site.requests[0].headers.items()[1:] == [*given.items(), ("Content-Length", "1")]


def test_response_tells_where_and_how_it_came_from(site):
    peers = []
    answer = site.server.answer
    site.server.answer = lambda exchange: (peers.append(exchange.client_address), answer(exchange))
    site.add("/", Reply(BODY, delay=0.05))

    first, *_ = fetch(site.url(), site.url(), Request(site.url(), meta={"bindaddress": ("127.0.0.9", 0)}))

    assert (first.ip_address, first.protocol) == (ipaddress.ip_address("127.0.0.1"), "HTTP/1.1")
    assert first.meta["download_latency"] >= 0.05
    assert peers[0] == peers[1], "the connection is kept"
    assert peers[2][0] == "127.0.0.9"


def test_errors_are_scrapys_own(site, new_site):
    closed = new_site()
    closed.stop()
    site.add("/slow", Reply(delay=30))
    site.add("/sloppy-drip", lambda request: Reply(site.drip(b"x", pause=0.01), headers={"X": "y\r\nno colon"}))
    site.add("/short", Raw(wire(body=b"<p>")))
    site.add("/large", Reply(BODY))
    cases = [
        (Request(closed.url()), exceptions.DownloadConnectionRefusedError),
        (Request("http://unknown.test/"), exceptions.CannotResolveHostError),
        (Request(site.url("/slow"), meta={"download_timeout": 0.05}), exceptions.DownloadTimeoutError),
        (Request(site.url("/short")), exceptions.ResponseDataLossError),
        (Request(site.url("/large"), meta={"download_maxsize": 5}), exceptions.DownloadCancelledError),
        (Request(site.url("/sloppy-drip"), meta={"download_timeout": 0.2}), exceptions.DownloadTimeoutError),
    ]
    lossy = Request(site.url("/short"), meta={"download_fail_on_dataloss": False})

    *errors, partial = fetch(*(request for request, _ in cases), lossy)

    assert [isinstance(error, kind) for error, (_, kind) in zip(errors, cases, strict=True)] == [True] * len(cases)
    assert (partial.body, partial.flags) == (b"<p>", ["dataloss"])
