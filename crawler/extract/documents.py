"""PDF, plain text and Markdown files as pages."""

import re
from urllib.parse import urlsplit

from crawler.extract.article import MainContent, TextFormat, render
from crawler.extract.article.cleanup import remove_unseen
from crawler.extract.article.dates import parse_date
from crawler.extract.article.words import count_words, squeeze
from crawler.extract.html import Element, Text, parse
from crawler.extract.links import resolve_links

_MARKDOWN_FILE = re.compile(r"\.(?:md|markdown)$", re.IGNORECASE)
# The Markdown parser is pure Python; a longer file is read as plain text.
_LONGEST_MARKDOWN = 1_000_000
_FRONT_MATTER = re.compile(r"---\n(\w+:.*\n(?:.*\n){0,100}?)---\n")
_FIELD = re.compile(r"^(title|author|date):(.*)", re.MULTILINE)
_BARE_URL = re.compile(r"""https?://(?:[^\s<>"()\[\]`]++|\([^\s<>"()]*+\))++""")
_LAID_OUT = re.compile(r"^[ \t]+\S|\S(?:   |\t)", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*+\n)++")
_LONGEST_TITLE = 200


class UnreadableError(Exception):
    """The file gives no text; the message says why."""


def read_document(
    body: bytes, media_type: str, charset: str | None, url: str, text_format: TextFormat
) -> tuple[MainContent, list[str]]:
    """The file's content, and its distinct http(s) links: absolute, with no fragment."""
    if media_type == "application/pdf":
        content, links = _read_pdf(body, text_format)
    else:
        from w3lib.encoding import html_to_unicode

        _, text = html_to_unicode(f"charset={charset or ''}", body)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        is_markdown = media_type == "text/markdown" or _MARKDOWN_FILE.search(urlsplit(url).path)
        if is_markdown and len(text) <= _LONGEST_MARKDOWN:
            content, links = _read_markdown(text, url, text_format)
        else:
            content, links = _read_text(text, text_format)
    return content, resolve_links(links, url)


def _read_pdf(body: bytes, text_format: TextFormat) -> tuple[MainContent, list[str]]:
    from crawler.extract import pdf

    try:
        file = pdf.read(body)
    except pdf.PdfiumError as error:
        raise UnreadableError("encrypted PDF" if error.err_code in pdf.LOCKED else "broken PDF") from error
    if not file.text.strip():
        raise UnreadableError("scanned PDF, with no text" if file.has_images else "PDF with no text")
    content, links = _read_text(file.text, text_format)
    content.title, content.author = squeeze(file.title) or content.title, squeeze(file.author) or None
    return content, file.links + links


def _read_text(text: str, text_format: TextFormat) -> tuple[MainContent, list[str]]:
    plain = text.rstrip().lstrip("\n")
    first_line = squeeze(plain.lstrip().partition("\n")[0][: _LONGEST_TITLE + 1])
    title = first_line if 0 < len(first_line) <= _LONGEST_TITLE else None
    shown = _as_markdown(plain) if text_format == "markdown" else "" if text_format == "none" else plain
    return MainContent(title, None, None, shown, plain, count_words(plain)), _bare_urls(plain)


def _as_markdown(text: str) -> str:
    """Text that is laid out with spaces goes in a code block; any other is escaped, line by line."""
    if _LAID_OUT.search(text):
        return Element("pre", children=[Text(text)]).to_markdown()
    root = Element("div")
    for paragraph in _PARAGRAPH_BREAK.split(text):
        lines = [node for line in paragraph.split("\n") for node in (Element("br"), Text(line))]
        root.append(Element("p", children=lines[1:]))
    return root.to_markdown().replace("  \n", "\n")


def _read_markdown(text: str, url: str, text_format: TextFormat) -> tuple[MainContent, list[str]]:
    from markdown_it import MarkdownIt

    fields = {}
    if front_matter := _FRONT_MATTER.match(text):
        fields = {name: value.strip().strip("\"'") for name, value in _FIELD.findall(front_matter[1])}
        text = text[front_matter.end() :]
    document = parse("<body>" + MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))
    root = document.select("body")[0]
    remove_unseen(root)
    heading = root.select_one("h1") or root.select_one("h2")
    title = fields.get("title") or (squeeze(heading.text) if heading else None)
    links = [link.attr("href") or "" for link in root.select("a[href]")]
    shown, plain = render.write(root, url, text_format)
    published = parse_date(fields.get("date", ""), language="")
    content = MainContent(title, fields.get("author") or None, published, shown, plain, count_words(plain))
    return content, links + _bare_urls(plain)


def _bare_urls(text: str) -> list[str]:
    return [url.rstrip(".,;:!?'") for url in _BARE_URL.findall(text)]
