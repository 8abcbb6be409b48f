from types import SimpleNamespace

import pytest
from scrapy import Request

from crawler.fetch.limits import Limits
from crawler.fetch.transport import exchange
from crawler.fetch.transport.messages import parse_head


@pytest.mark.parametrize(
    ("seconds", "pieces", "piece_size", "length", "drips"),
    [
        (20, 10, 1023, 10**6, True),
        (20, 10, 1025, 10**6, False),
        (11, 6, 1, 10**6, True),
        (9, 6, 1, 10**6, False),
        (11, 5, 1, 10**6, False),
        (11, 6, 1, 6, False),
    ],
)
def test_which_bodies_only_drip(monkeypatch, seconds, pieces, piece_size, length, drips):
    now = 0
    monkeypatch.setattr(exchange, "time", SimpleNamespace(monotonic=lambda: now))
    download = exchange.Exchange(Request("http://site.test/"), None, Limits(60, 10**6, 10**6, True), None)
    download.take_head(parse_head(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n" % length))

    for _ in range(pieces - 1):
        download.take_body(bytes(piece_size))
    now = seconds
    download.take_body(bytes(piece_size))

    assert download.has_stopped == drips
