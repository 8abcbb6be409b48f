"""Takes the files of pages that have gone out of the `articles` folder."""

import sqlite3
from pathlib import Path

from crawler.output.article_names import owner_of

_FIRST_RELEASE_NAMES = f"*-{'[0-9a-f]' * 12}.md"
_ADOPT = "INSERT INTO article_files SELECT ?1, ?2, 0 WHERE EXISTS (SELECT 1 FROM changes WHERE identity = ?2)"
_STALE = """
SELECT article_files.file, identity FROM article_files LEFT JOIN pages USING (identity)
WHERE id ISNULL OR error NOTNULL OR noindex
    OR 'moved' = (SELECT change FROM changes WHERE changes.identity = pages.identity ORDER BY crawl DESC LIMIT 1)
    OR article_files.crawl < (SELECT max(crawl) FROM article_files AS later WHERE later.identity = pages.identity)
"""


def remove_stale_files(database: sqlite3.Connection, folder: Path) -> None:
    """A page's earlier file goes too, once the page has been written under another name. Raises OSError."""
    for file in folder.glob(_FIRST_RELEASE_NAMES):  # That release did not note what it wrote.
        is_noted = database.execute("SELECT 1 FROM article_files WHERE file = ?", [file.name]).fetchone()
        if not is_noted and (owner := owner_of(file)):
            database.execute(_ADOPT, [file.name, owner])
    for name, page in database.execute(_STALE).fetchall():
        file = folder / name
        if file.resolve().is_relative_to(folder.resolve()) and owner_of(file) == page:
            file.unlink()
            _remove_empty_folders(file.parent, folder)
        database.execute("DELETE FROM article_files WHERE file = ?", [name])


def _remove_empty_folders(innermost: Path, root: Path) -> None:
    while innermost != root and not innermost.is_symlink() and not any(innermost.iterdir()):
        innermost.rmdir()
        innermost = innermost.parent
