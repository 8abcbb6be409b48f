import re
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.addons.mirror.manifest import Manifest
from crawler.addons.mirror.names import file_for, likely_file
from crawler.core.urls import web_url

HTML = "text/html"


@pytest.mark.parametrize(
    ("target", "media_type", "expected"),
    [
        ("/", HTML, "index.html"),
        ("/docs", HTML, "docs.html"),
        ("/docs/v1.2", HTML, "docs/v1.2.html"),
        ("/Docs/Page.HTM", HTML, "Docs/Page.HTM"),
        ("/view.php", HTML, "view.php.html"),
        ("/caf%C3%A9%20noir.png", "image/png", "café noir.png"),
        ("/theme", "text/css", "theme.css"),
        ("/source.html", "text/plain", "source.html.txt"),
        ("/font.woff2", "application/octet-stream", "font.woff2"),
        ("/LICENSE", None, "LICENSE.bin"),
        ("/..%2F..%2Fetc/a%5Cb", HTML, "_._.._etc/a_b.html"),
        ("/con/NUL.tar.gz", None, "_con/_NUL.tar.gz"),
    ],
)
def test_a_name_reads_like_its_url(target, media_type, expected):
    assert file_for(f"http://a.test:81{target}", media_type, lambda *_: True) == f"a.test_81/{expected}"


@pytest.mark.parametrize("target", ["/", "/a", "/a.html", "/v1.2", "/a.php?b=c", "/a.css", "/a.png"])
def test_the_usual_types_are_guessed(target):
    media_type = {"css": "text/css", "png": "image/png"}.get(target[-3:], HTML)
    assert likely_file(f"http://a.test{target}") == file_for(f"http://a.test{target}", media_type, lambda *_: True)


AWKWARD = [
    "a",
    "A",
    "a.html",
    "a.png",
    "index",
    "é",
    "e\u0301",
    "ß",
    "ss",
    "",
    "../",
    "aux",
    "COM1.x",
    "a.",
    "a ",
    "\0",
]
SEGMENTS = st.sampled_from([*AWKWARD, "字" * 200, "字" * 201]) | st.text(max_size=5)
URLS = st.builds(
    lambda segments, query: web_url("http://a.test/" + "/".join(quote(part, safe="") for part in segments) + query),
    st.lists(SEGMENTS, max_size=6),
    st.sampled_from(["", "?", "?a=1", "?A=1"]),
)


@settings(max_examples=150)
@given(st.dictionaries(URLS, st.sampled_from([HTML, "image/png", None]), max_size=25))
def test_every_url_keeps_a_file_of_its_own_on_any_system(types):
    manifest = Manifest(None)
    paths = [file_for(url, media_type, manifest.claim) for url, media_type in types.items()]

    assert [file_for(url, types[url], manifest.claim) for url in reversed(types)] == paths[::-1]
    as_on_macos = {unicodedata.normalize("NFD", path).casefold() for path in paths}
    assert len(as_on_macos) == len(paths)
    assert not any(other.startswith(f"{path}/") for path in as_on_macos for other in as_on_macos)
    for path in paths:
        assert len(path.encode()) <= 240
        for name in path.split("/"):
            assert re.fullmatch(r'[^\0-\x1f<>:"\\|?*]*[^\0-\x1f<>:"\\|?*. ]', name)
            assert not re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", name.partition(".")[0].strip())
    manifest.close()
