"""File names that read like their URLs and are valid on Linux, macOS and Windows."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from crawler.core.urls import path_of

# In bytes. Together they stay under Windows's 260 characters, with some room for the path of the folder.
_LONGEST_NAME, _LONGEST_FOLDERS = 80, 115
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\ufffd]|^[. ]|[. ]$|~(?=\d)')  # The last is how Windows shortens names.
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))", re.IGNORECASE)

# Given a path and the URL or folder that wants it, reserves the path. False if another has it.
Claim = Callable[[str, str], bool]


def path_for(url: str, split: Callable[[str], tuple[str, str]], claim: Claim) -> str:
    """`split` gives the file's stem and extension. A name that another URL holds, in any spelling, gets a suffix."""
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
    stem, extension = split(name)
    stem = _safe(stem) or "index"
    if "?" in url or "#" in url:
        stem = f"{stem}-{_hash(url)}"
    return _free_path(parent, stem, extension, url, claim)


def folded(path: str) -> str:
    """Paths that some file system takes for one fold to the same text."""
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).upper().casefold())


def _free_path(parent: str, stem: str, extension: str, owner: str, claim: Claim) -> str:
    path, tries = f"{parent}{stem}{extension}", count()
    while not claim(path, owner):
        path = f"{parent}{stem}-{_hash(f'{owner} {next(tries)}')}{extension}"
    return path


@lru_cache(maxsize=4096)
def _safe(segment: str) -> str:
    text = unicodedata.normalize("NFC", segment)
    if not text.isprintable():
        text = "".join(character if character.isprintable() else "_" for character in text)
    text = _FORBIDDEN.sub("_", text.encode()[:_LONGEST_NAME].decode(errors="ignore"))
    return f"_{text}" if _DEVICE.match(text) else text


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())[:8]
