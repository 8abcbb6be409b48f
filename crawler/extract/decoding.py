"""Bytes to a tree, as a browser builds it."""

import re

from crawler.extract.html import Document, parse

XHTML = "application/xhtml+xml"

_XML_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w.:-]+)")
_LONGEST_ENDING = 200
_VOID_TAGS = rb"area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_SELF_CLOSED = re.compile(rb"<(?!(?i:%s)\b)([a-zA-Z][\w:-]*+)([^<>]*)/>" % _VOID_TAGS)


def as_html(body: bytes, media_type: str | None) -> bytes:
    """In XML `<script/>` is empty; in HTML it would swallow the rest of the page. An end tag suits both."""
    return _SELF_CLOSED.sub(rb"<\1\2></\1>", body) if media_type == XHTML else body


def parse_document(body: bytes, media_type: str | None, charset: str | None, *, with_lines: bool = False) -> Document:
    if media_type == XHTML:
        declared = _XML_ENCODING.match(body)
        charset = charset or (declared[1].decode() if declared else None)
    document = _parse(as_html(body, media_type), charset, with_lines)
    # XHTML is often served as HTML. A browser then hides all that follows an `<iframe/>`, but it is the page's text.
    return _parse(as_html(body, XHTML), charset, with_lines) if _has_unclosed_tag(document) else document


def _has_unclosed_tag(document: Document) -> bool:
    lasts = (found[-1] for tag in ("iframe", "script", "textarea") if (found := document.select(tag)))
    return any(last.next_sibling is None and "</html>" in last.text[-_LONGEST_ENDING:] for last in lasts)


def _parse(body: bytes, charset: str | None, with_lines: bool) -> Document:
    try:
        return parse(body, encoding=charset, detect_encoding=True, positions=with_lines)
    except LookupError:  # A browser ignores a charset that it doesn't know.
        return parse(body, detect_encoding=True, positions=with_lines)
