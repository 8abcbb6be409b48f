"""What a server declares must fit the index."""

import pytest

from tests.addons.index.support import stored
from tests.addons.support import quick_crawl
from tests.support.server import Raw


@pytest.mark.slow
def test_an_absurd_content_length_costs_the_index_nothing(site, index):
    site.page("/", ["/film"])
    site.add("/film", Raw(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: %b\r\n\r\nabc" % (b"9" * 25)))

    run = quick_crawl(site, index=index)

    assert run["/film"]["size"] is None
    assert stored(index, "change") == {"/": "new", "/film": "new"}
