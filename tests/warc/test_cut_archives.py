"""An archive that is cut short gives the pages before that place, and says so."""

from io import BytesIO

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.core.errors import CrawlError
from crawler.offline.archives import pages_in_stream
from tests.support.pages import html

URLS = ["http://a.test/first", "http://a.test/second"]
# What closes a record and its gzip member. With no more than this missing, the archive may as well end there.
CLOSING_BYTES = 16


@pytest.mark.parametrize("packed", [True, False])
def test_no_cut_within_a_record_passes_in_silence(packed):
    file, ends = BytesIO(), []
    writer = WARCWriter(file, gzip=packed)
    for url in URLS:
        head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
        writer.write_record(writer.create_warc_record(url, "response", BytesIO(html(url).encode()), http_headers=head))
        ends.append(file.tell())

    assert [page.url for page in pages_in_stream(BytesIO(file.getvalue()), "whole", 2**20)] == URLS
    for size in range(ends[0] + 1, ends[1] - CLOSING_BYTES):
        pages = pages_in_stream(BytesIO(file.getvalue()[:size]), "cut", 2**20)
        assert next(pages).url == URLS[0]
        with pytest.raises(CrawlError, match="not a whole WARC file"):
            next(pages)
