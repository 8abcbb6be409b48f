import pytest
from markdown_it import MarkdownIt

from crawler.core.media import effective_type
from crawler.extract.converted import UnreadableError
from crawler.extract.documents import read_document
from tests.support.documents import pdf

URL = "https://gazette.test/files/report"
TEXT = "BT /F 12 Tf 14 TL 20 200 Td (Tide tables) Tj (# 1 *high* at https://tides.test/a.) ' ET"
PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<00> <00>]"


def read(body, media_type, charset=None, url=URL, text_format="markdown"):
    return read_document(body, effective_type(media_type, url), charset, url, text_format)


def test_a_pdf_gives_text_metadata_and_links():
    content, links = read(pdf(TEXT, trailer="/Info 3 0 R"), "application/pdf")

    assert (content.title, content.author) == ("Harbour report", "Ann Lee")
    assert content.plain == "Tide tables\n# 1 *high* at https://tides.test/a."
    assert MarkdownIt().render(content.text) == "<p>Tide tables<br />\n# 1 *high* at https://tides.test/a.</p>\n"
    assert links == ["https://gazette.test/files/next.pdf", "https://tides.test/a"]


def test_an_untitled_pdf_takes_its_first_line():
    assert read(pdf(TEXT), "application/pdf")[0].title == "Tide tables"


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (pdf(PICTURE), "scanned PDF, with no text"),
        (pdf(""), "PDF with no text"),
        (pdf(TEXT, trailer=LOCK), "encrypted PDF"),
        (pdf(TEXT)[:60], "broken PDF"),
        (b"", "broken PDF"),
    ],
    ids=["scanned", "blank", "encrypted", "cut short", "empty"],
)
def test_an_unreadable_pdf_says_why(body, error):
    with pytest.raises(UnreadableError, match=f"^{error}$"):
        read(body, "application/pdf")


@pytest.mark.parametrize(
    ("encoding", "charset"), [("utf-8", None), ("utf-8", "nonsense"), ("cp1252", "iso-8859-1"), ("utf-16", None)]
)
def test_plain_text_is_decoded(encoding, charset):
    body = "Café €\r\n\r\nSee (https://a.test/x_(y)).\r\n".encode(encoding)

    content, links = read(body, "text/plain", charset, text_format="plain")

    assert (content.title, content.text, content.words) == ("Café €", "Café €\n\nSee (https://a.test/x_(y)).", 4)
    assert links == ["https://a.test/x_(y)"]


def test_text_laid_out_with_spaces_keeps_them():
    assert read(b"a   b\n  <c>", "text/plain")[0].text == "```\na   b\n  <c>\n```"


@pytest.mark.parametrize(("media_type", "url"), [("text/markdown", URL), ("text/plain", f"{URL}.md?raw")])
def test_a_markdown_file_keeps_its_structure_and_gets_absolute_links(media_type, url):
    body = b"---\nauthor: 'Ann Lee'\ndate: 2021-05-03\n---\n# Tides\n\n- [next][n]\n\n`[no](link)`\n\n[n]: ../b.md#top"

    content, links = read(body, media_type, url=url)

    assert (content.title, content.author, content.published) == ("Tides", "Ann Lee", "2021-05-03")
    assert content.text == "# Tides\n\n- [next](https://gazette.test/b.md#top)\n\n`[no](link)`"
    assert links == ["https://gazette.test/b.md"]


@pytest.mark.parametrize(("body", "media_type"), [(b"# a b", "text/markdown"), (b"a b", "text/plain")])
def test_no_text_is_asked_for_but_the_content_is_still_known(body, media_type):
    content, _ = read(body, media_type, text_format="none")

    assert (content.text, content.plain) == ("", "a b")


def test_a_line_of_white_space_parts_paragraphs():
    assert read(b"One\n \nTwo\n\x0c\nThree", "text/plain")[0].text == "One\n\nTwo\n\nThree"
