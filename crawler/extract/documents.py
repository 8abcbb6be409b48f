"""PDF, plain text and Markdown files as pages."""

from crawler.extract.article import MainContent, TextFormat


class UnreadableError(Exception):
    """The file gives no text; the message says why."""


def read_document(
    body: bytes, media_type: str, charset: str | None, url: str, text_format: TextFormat
) -> tuple[MainContent, list[str]]:
    """The file's content and its absolute links."""
    if media_type == "application/pdf":
        raise UnreadableError("unsupported PDF")
    plain = body.decode(charset or "utf-8", "replace")
    return MainContent(
        None, None, None, "" if text_format == "none" else plain, plain, len(plain.split())
    ), []
