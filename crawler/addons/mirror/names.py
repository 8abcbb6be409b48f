"""File names that read like their URLs and are valid on Linux, macOS and Windows."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from crawler.core.urls import path_of

# In bytes. Together they stay under Windows's 260 characters, with some room for the mirror's own path.
_LONGEST_NAME, _LONGEST_FOLDERS = 80, 115
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\ufffd]|^[. ]|[. ]$|~(?=\d)')  # The last is how Windows shortens names.
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))", re.IGNORECASE)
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

# Given a path and who wants it, says whether it is theirs, for good.
Claim = Callable[[str, str], bool]


def file_for(url: str, media_type: str | None, claim: Claim) -> str:
    """The URL's path in the mirror. A name that another URL holds, in any spelling, gets a suffix."""
    *folders, name = map(unquote, path_of(url).split("/"))
    folders[0] = url.split("/", 3)[2]
    parent = ""
    for number, folder in enumerate(folders):
        stem = _safe(folder) or "_"
        is_last = number > 0 and len(f"{parent}{stem}".encode()) > _LONGEST_FOLDERS
        if is_last:
            stem = _hash("/".join(folders[number:]))
        parent = _free_path(parent, stem, "", f"{parent}{stem}/", claim) + "/"
        if is_last:
            break
    stem, extension = _split(name, media_type)
    stem = _safe(stem) or "index"
    if "?" in url or "#" in url:
        stem = f"{stem}-{_hash(url)}"
    return _free_path(parent, stem, extension, url, claim)


def likely_file(url: str) -> str:
    """Where a URL that has not been fetched yet will probably go."""
    extension = _extension(unquote(path_of(url))).lower()
    may_be_page = extension in {*_PAGE_EXTENSIONS, *_PROGRAMS} or not extension[1:2].isalpha()
    return file_for(url, "text/html" if may_be_page else None, lambda path, owner: True)


def is_page(file: str) -> bool:
    return file.lower().endswith(_PAGE_EXTENSIONS)


def folded(path: str) -> str:
    """Paths that some file system takes for one fold to the same text."""
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).upper().casefold())


def _free_path(parent: str, stem: str, extension: str, owner: str, claim: Claim) -> str:
    path, tries = f"{parent}{stem}{extension}", count()
    while not claim(path, owner):
        path = f"{parent}{stem}-{_hash(f'{owner} {next(tries)}')}{extension}"
    return path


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


@lru_cache(maxsize=4096)
def _safe(segment: str) -> str:
    text = unicodedata.normalize("NFC", segment)
    if not text.isprintable():
        text = "".join(character if character.isprintable() else "_" for character in text)
    text = _FORBIDDEN.sub("_", text.encode()[:_LONGEST_NAME].decode(errors="ignore"))
    return f"_{text}" if _DEVICE.match(text) else text


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())[:8]
