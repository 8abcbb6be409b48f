import pytest

from crawler.core.media import binary_links

SITE = "https://a.test"


@pytest.mark.parametrize(
    ("pages", "files"),
    [
        ("/api/java.util.jar", ""),
        ("/package/left-pad /package/lodash.zip", ""),
        ("/lib/archive.tar /lib/os.path/ /lib/io", ""),
        ("/image.codec /image.codec.png", ""),
        ("/about /contact", "/brochure.zip /logo.png"),
        ("/get/notes /get/faq", "/get/tool-1.2.zip /get/tool.tar.gz"),
        ("/get/notes", "/get/linux.zip /get/mac.dmg /get/windows.exe"),
        ("/docs/a.html /docs/b.html", "/docs/all.zip"),
        ("/photos/fox /photos/heron", "/photos/fox.jpg /photos/heron.mp4"),
    ],
)
def test_a_name_like_a_files_may_be_a_pages(pages, files):
    links = [SITE + path for path in f"{pages} {files}".split()]
    assert binary_links(links) == {SITE + path for path in files.split()}
