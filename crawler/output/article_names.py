"""Where in the `articles` folder each page's file lies."""

import json
import os
import re
from functools import partial
from itertools import islice
from pathlib import Path

from crawler.core.database import scratch_database
from crawler.core.file_names import folded, path_for
from crawler.core.urls import WEB_SCHEMES, identity

_PAGE_EXTENSION = re.compile(r"\.(?:[xs]?html?|md)$", re.IGNORECASE)


class ArticleNames:
    """A page keeps its name from crawl to crawl, since the front matter of each file says whose it is."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # The one spelling of each name in use, since macOS and Windows take `Docs` and `docs` for the same.
        self._spellings = scratch_database("CREATE TABLE names (folded TEXT PRIMARY KEY, path TEXT) WITHOUT ROWID;")
        self._note_existing(folder, "")

    def path_of(self, url: str) -> str:
        page = identity(url)
        # `extract` reads files, whose URLs have no host.
        address = page if page.startswith(WEB_SCHEMES) else f"http://files/{page.partition(':')[2].lstrip('/')}"
        return path_for(address, lambda name: (_PAGE_EXTENSION.sub("", name), ".md"), partial(self._claim, page))

    def close(self) -> None:
        self._spellings.close()

    def _claim(self, page: str, path: str, owner: str) -> bool:
        if self._spelling(path) != path:
            return False
        place = f"{self._folder}/{path}"
        if not os.path.lexists(place):
            return True
        is_folder = owner.endswith("/") and "://" not in owner
        return os.path.isdir(place) if is_folder else owner_of(Path(place)) == page  # noqa: PTH112 - Path is slow

    def _spelling(self, path: str) -> str:
        name = folded(path)
        if known := self._spellings.execute("SELECT path FROM names WHERE folded = ?", [name]).fetchone():
            return str(known[0])
        self._spellings.execute("INSERT INTO names VALUES (?, ?)", (name, path))
        return path

    def _note_existing(self, folder: Path, prefix: str) -> None:
        if not (folder.is_dir() and os.access(folder, os.R_OK | os.X_OK)):
            return
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or not entry.name.isprintable():  # None of our names is like that.
                    continue
                self._spelling(prefix + entry.name)
                if entry.is_dir(follow_symlinks=False):
                    self._note_existing(folder / entry.name, f"{prefix}{entry.name}/")


def owner_of(file: Path) -> str | None:
    """The page that the file's front matter names. Someone may have put a file of their own in its place."""
    if not file.is_file():
        return None
    try:
        with file.open(encoding="utf-8") as lines:
            url = next((line.removeprefix("url: ") for line in islice(lines, 20) if line.startswith('url: "')), None)
        return identity(json.loads(url)) if url else None
    except (FileNotFoundError, ValueError):
        return None
