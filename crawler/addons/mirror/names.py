"""The mirror's file names, with the extensions by which a browser knows what a file on disk is."""

import re
from urllib.parse import unquote

from crawler.core.file_names import Claim, path_for
from crawler.core.urls import path_of

_EXTENSION = re.compile(r"\.[a-zA-Z\d]{1,12}$")

_PAGE_EXTENSIONS = (".html", ".htm", ".xhtml", ".shtml")
# A browser that reads from disk goes by the extension. The first of each is added where none of them is there.
_EXTENSIONS = {
    "text/html": (".html", ".htm"),
    "application/xhtml+xml": (".xhtml",),
    "text/css": (".css",),
    "text/javascript": (".js", ".mjs"),
    "application/pdf": (".pdf",),
    "image/svg+xml": (".svg",),
    "image/png": (".png",),
    "image/jpeg": (".jpg", ".jpeg"),
    "image/gif": (".gif",),
    "image/webp": (".webp",),
    "image/avif": (".avif",),
    "video/mp4": (".mp4", ".m4v"),
    "video/webm": (".webm",),
    "audio/mpeg": (".mp3",),
    "text/vtt": (".vtt",),
    "application/json": (".json", ".map", ".webmanifest"),
    "application/zip": (".zip", ".jar", ".epub", ".whl"),
}
_PROGRAMS = frozenset({".php", ".asp", ".aspx", ".jsp", ".cgi", ".do"})


def file_for(url: str, media_type: str | None, claim: Claim) -> str:
    """The URL's path in the mirror."""
    return path_for(url, lambda name: _split(name, media_type), claim)


def likely_file(url: str) -> str:
    """Where a URL that has not been fetched yet will probably go."""
    extension = _extension(unquote(path_of(url))).lower()
    may_be_page = extension in {*_PAGE_EXTENSIONS, *_PROGRAMS} or not extension[1:2].isalpha()
    return file_for(url, "text/html" if may_be_page else None, lambda path, owner: True)


def is_page(file: str) -> bool:
    return file.lower().endswith(_PAGE_EXTENSIONS)


def _split(name: str, media_type: str | None) -> tuple[str, str]:
    """The stem, and an extension that suits the type."""
    extension = _extension(name)
    suitable = _EXTENSIONS.get(media_type or "")
    if extension.lower() in suitable if suitable else extension and extension.lower() not in _PAGE_EXTENSIONS:
        return name.removesuffix(extension), extension
    return name, suitable[0] if suitable else _usual_extension(media_type or "")


def _usual_extension(media_type: str) -> str:
    syntax = re.split("[/+]", media_type)[-1]
    if syntax in {"xml", "json"}:  # Feeds, above all.
        return f".{syntax}"
    return ".txt" if media_type.startswith("text/") else ".bin"


def _extension(name: str) -> str:
    found = _EXTENSION.search(name)
    return found[0] if found else ""
