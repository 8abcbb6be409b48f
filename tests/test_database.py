"""The SQLite files that one crawl at a time writes."""

import sqlite3
from contextlib import closing

import pytest

from crawler.core.database import Format, open_exclusively
from crawler.core.errors import CrawlError


def test_a_refused_database_is_free_for_its_owner(tmp_path):
    with closing(sqlite3.connect(tmp_path / "own.db", timeout=0)) as own:
        own.execute("CREATE TABLE things (name)")

        with pytest.raises(CrawlError) as kept:
            open_exclusively(tmp_path / "own.db", Format("job", 1, 1, ""))

        assert own.execute("SELECT * FROM things").fetchall() == []
        assert "is not a job" in str(kept.value)
