"""PDFs, office files, e-books, plain text and Markdown as pages."""

import re

from w3lib.encoding import html_to_unicode

from crawler.core.control_characters import without_controls
from crawler.core.media import OFFICE_TYPES
from crawler.core.urls import path_of
from crawler.extract.article import MainContent, TextFormat, render
from crawler.extract.article.dates import parse_date
from crawler.extract.article.headings import find_anchors, list_headings
from crawler.extract.article.markdown import to_markdown
from crawler.extract.article.normalize import simplify
from crawler.extract.article.words import class_names, count_words, one_line
from crawler.extract.converted import Converted
from crawler.extract.html import Element, Text, parse
from crawler.extract.links import resolve_links

# The Markdown parser is pure Python; a longer file is read as plain text.
_LONGEST_MARKDOWN = 1_000_000
_LONGEST_LLMS_FULL = 10_000_000
_FRONT_MATTER = re.compile(r"---\n(\w+:.*\n(?:.*\n){0,100}?)---\n")
_FIELD = re.compile(r"^(title|author|date):(.*)", re.MULTILINE)
_BARE_URL = re.compile(r"""https?://(?:[^\s<>"()\[\]`]++|\([^\s<>"()]*+\))++""")
_LAID_OUT = re.compile(r"^[ \t]+\S|\S(?:   |\t)", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*+\n)++")
_LONGEST_TITLE = 200


def read_document(
    body: bytes, media_type: str, charset: str | None, url: str, text_format: TextFormat
) -> tuple[MainContent, list[str]]:
    """The file's content, and its distinct http(s) links: absolute, with no fragment."""
    if media_type == "application/pdf" or media_type in OFFICE_TYPES:
        file = _convert_binary(body, media_type)
        content, links = _content_of(file, url, text_format, has_anchors=media_type not in OFFICE_TYPES)
    else:
        _, text = html_to_unicode(f"charset={charset or ''}", body)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        name = path_of(url).lower().rpartition("/")[2]  # Servers often send Markdown as plain text.
        is_llms_full = name == "llms-full.txt"
        is_markdown = media_type == "text/markdown" or name.endswith(".md") or is_llms_full
        if is_markdown and len(text) <= (_LONGEST_LLMS_FULL if is_llms_full else _LONGEST_MARKDOWN):
            content, links = _content_of(_convert_markdown(text), url, text_format)
        else:
            content, links = _read_text(text, text_format)
    return content, resolve_links(links, url)


def _convert_binary(body: bytes, media_type: str) -> Converted:
    """Each reader is slow to import, so it waits for the first file that needs it."""
    from crawler.extract.placeholders import without_placeholders

    if media_type in OFFICE_TYPES:
        from crawler.extract import office

        return without_placeholders(office.convert(body, OFFICE_TYPES[media_type]))
    from crawler.extract import pdf

    return without_placeholders(pdf.convert(body))


def _content_of(
    file: Converted, url: str, text_format: TextFormat, *, has_anchors: bool = True
) -> tuple[MainContent, list[str]]:
    """`has_anchors` says whether a fragment of the URL can lead to a place in the file."""
    root = file.body
    simplify(root, class_names(root))
    for link in () if has_anchors else root.select('a[href^="#"]'):
        link.tag = "span"
    for cell in root.select("tr:first-child:not(thead + tbody > *) > td"):
        cell.tag = "th"  # Documents seldom mark their header rows.
    heading = root.select_one("h1") or root.select_one("h2")
    title = one_line(file.title or "") or (one_line(heading.text) if heading else None)
    links = [link.attr("href") or "" for link in root.select("a[href]")]
    outline = list_headings(root, find_anchors(root) if has_anchors else {})
    shown, plain = render.write(root, url, text_format)
    author, published = one_line(file.author or "") or None, parse_date(file.date or "", language="")
    content = MainContent(title or _first_line(plain), author, published, shown, plain, count_words(plain))
    content.outline = outline
    return content, [*file.links, *links, *_bare_urls(plain)]


def _first_line(text: str) -> str | None:
    line = one_line(text.lstrip().partition("\n")[0][: _LONGEST_TITLE + 1])
    return line if 0 < len(line) <= _LONGEST_TITLE else None


def _read_text(text: str, text_format: TextFormat) -> tuple[MainContent, list[str]]:
    plain = without_controls(text).rstrip().lstrip("\n")
    shown = _as_markdown(plain) if text_format == "markdown" else "" if text_format == "none" else plain
    return MainContent(_first_line(plain), None, None, shown, plain, count_words(plain)), _bare_urls(plain)


def _as_markdown(text: str) -> str:
    """Text that is laid out with spaces goes in a code block; any other is escaped, line by line."""
    if _LAID_OUT.search(text):
        return Element("pre", children=[Text(text)]).to_markdown()
    root = Element("div")
    for paragraph in _PARAGRAPH_BREAK.split(text):
        lines = [node for line in paragraph.split("\n") for node in (Element("br"), Text(line))]
        root.append(Element("p", children=lines[1:]))
    return to_markdown(root).replace("  \n", "\n")


def _convert_markdown(text: str) -> Converted:
    from markdown_it import MarkdownIt

    fields = {}
    if front_matter := _FRONT_MATTER.match(text):
        fields = {name: value.strip().strip("\"'") for name, value in _FIELD.findall(front_matter[1])}
        text = text[front_matter.end() :]
    document = parse("<body>" + MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))
    return Converted(document.select("body")[0], fields.get("title"), fields.get("author"), fields.get("date"))


def _bare_urls(text: str) -> list[str]:
    return [url.rstrip(".,;:!?'") for url in _BARE_URL.findall(text)]
