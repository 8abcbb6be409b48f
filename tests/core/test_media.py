import pytest

from crawler.core.media import is_listing, sniff


@pytest.mark.parametrize(("comment", "is_found"), [(8_000, True), (8_200, False)])
def test_a_sitemap_shows_its_root_in_its_first_8_kib(comment, is_found):
    assert is_listing(b"<!--%b--><urlset>" % (b" " * comment), None, "http://site.test/map") == is_found


@pytest.mark.parametrize(("text", "media_type"), [(1023, None), (1024, "text/plain")])
def test_only_the_first_kib_can_show_that_a_body_is_binary(text, media_type):
    assert sniff(b"a" * text + b"\0") == media_type
