"""Takes the files of pages that have gone out of the `articles` folder."""

import sqlite3
from pathlib import Path

from crawler.output.article_names import owner_of
from crawler.output.migration import flat_files

_ADOPT = "INSERT OR IGNORE INTO article_files SELECT ?1, ?2, 0 WHERE EXISTS (SELECT 1 FROM changes WHERE identity = ?2)"
_STALE = """
SELECT article_files.file, identity FROM article_files LEFT JOIN pages USING (identity)
WHERE id ISNULL OR error NOTNULL OR noindex
    OR 'moved' = (SELECT change FROM changes WHERE changes.identity = pages.identity ORDER BY crawl DESC LIMIT 1)
    OR article_files.crawl < (SELECT max(crawl) FROM article_files AS later WHERE later.identity = pages.identity)
"""


def remove_stale_files(database: sqlite3.Connection, folder: Path) -> None:
    """A page's earlier file goes too, once the page has been written under another name. Raises OSError."""
    database.executemany(_ADOPT, [(file.name, page) for page, files in flat_files(folder).items() for file in files])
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
