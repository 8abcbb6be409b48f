"""The index's tables, as one step for each format. A new index takes all the steps, and an old one those that it lacks.

Nothing else knows of earlier formats: a crawl upgrades the file, and other readers see it through views.
docs/formats.md describes the present tables.
"""

import sqlite3

import msgspec

from crawler.addons.index.text import TOKENIZER, headings_of

APPLICATION_ID = int.from_bytes(b"SCix")

_FTS_OPTIONS = f"content = searchable, content_rowid = page, {TOKENIZER}"
_ADD = """
INSERT INTO search (rowid, title, text) SELECT new.page, new.title, new.text WHERE new.searchable;
INSERT INTO search_titles (rowid, title) SELECT new.page, new.title WHERE new.searchable;
"""
_REMOVE = """
INSERT INTO search (search, rowid, title, text) SELECT 'delete', old.page, old.title, old.text WHERE old.searchable;
INSERT INTO search_titles (search_titles, rowid, title) SELECT 'delete', old.page, old.title WHERE old.searchable;
"""
_TO_FORMAT_1 = f"""
PRAGMA application_id = {APPLICATION_ID};

CREATE TABLE crawls (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,  -- A resumed job knows its crawl by this.
    started_at TEXT NOT NULL,
    finished_at TEXT,            -- Null while it runs, and if it was killed.
    finish_reason TEXT,          -- Scrapy's: finished, shutdown, closespider_timeout and so on.
    seeds TEXT NOT NULL,         -- JSON list
    options TEXT NOT NULL        -- JSON object, by the names of the arguments and settings: scope, DEPTH_LIMIT...
);

CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE,  -- The URL without tracking parameters.
    url TEXT NOT NULL, status INTEGER, error TEXT, depth INTEGER NOT NULL, referrer TEXT,
    redirects TEXT NOT NULL,        -- JSON list
    fetched_at TEXT NOT NULL, elapsed_ms INTEGER, content_type TEXT, size INTEGER,
    title TEXT, description TEXT, language TEXT, canonical TEXT, noindex INTEGER,
    content_hash TEXT, duplicate_of TEXT, similar_to TEXT, change TEXT, file TEXT, rendered INTEGER NOT NULL,
    first_crawl INTEGER NOT NULL REFERENCES crawls,
    crawl INTEGER NOT NULL REFERENCES crawls,  -- The last that reached the page; `change` is its verdict.
    changed_at TEXT NOT NULL,                  -- When the present content was first seen.
    -- If that crawl could not check a page that once worked, the old record stays and these say why.
    failed_status INTEGER, failed_error TEXT,
    etag TEXT, last_modified TEXT, revisit_seconds REAL NOT NULL,
    recipe TEXT NOT NULL,                      -- The release and arguments that made the record.
    copy_hash TEXT
);
CREATE INDEX copies ON pages (copy_hash) WHERE copy_hash NOTNULL;

-- Apart from `pages`, so that checking an unchanged page rewrites little.
CREATE TABLE contents (
    page INTEGER PRIMARY KEY REFERENCES pages,
    searchable INTEGER NOT NULL,
    parse BLOB NOT NULL,  -- What else a recrawl needs of the page.
    links TEXT NOT NULL,  -- JSON list
    article TEXT,         -- JSON object. A duplicate keeps its own, as it may take the original's place.
    title TEXT NOT NULL, text TEXT NOT NULL  -- Plain text, as it is searched.
);

CREATE VIEW records AS
SELECT pages.*, links, iif(duplicate_of IS NULL, article, NULL) AS article FROM pages JOIN contents ON page = id;

-- One row for each hop. `target` is the end of the chain: an identity in `pages`, or a URL in `skipped`.
CREATE TABLE redirects (url TEXT PRIMARY KEY, location TEXT NOT NULL, target TEXT NOT NULL) WITHOUT ROWID;

-- What the last crawl to close turned away or left waiting. `detail` is the robots.txt line or the trap pattern.
CREATE TABLE skipped (
    url TEXT PRIMARY KEY, reason TEXT NOT NULL, depth INTEGER NOT NULL, referrer TEXT, detail TEXT
) WITHOUT ROWID;

-- What sitemaps say, and the time of the change that it stands for.
CREATE TABLE lastmods (url TEXT PRIMARY KEY, lastmod TEXT NOT NULL, modified_at TEXT NOT NULL) WITHOUT ROWID;

-- Parts of each text's signature, by which a near copy finds it.
CREATE TABLE bands (key INTEGER PRIMARY KEY, copy_hash TEXT NOT NULL);

CREATE VIEW searchable AS SELECT page, title, text FROM contents WHERE searchable;
CREATE VIRTUAL TABLE search USING fts5(title, text, {_FTS_OPTIONS});
-- For words that are in nearly every text, but few titles.
CREATE VIRTUAL TABLE search_titles USING fts5(title, {_FTS_OPTIONS});
CREATE TRIGGER added AFTER INSERT ON contents BEGIN {_ADD} END;
CREATE TRIGGER removed AFTER DELETE ON contents BEGIN {_REMOVE} END;
CREATE TRIGGER altered AFTER UPDATE ON contents
WHEN (old.searchable, old.title, old.text) != (new.searchable, new.title, new.text) BEGIN {_REMOVE} {_ADD} END;
"""

# All that format 1 knows of each page's last change, as rows of `changes`.
_FIRST_EVENTS = """
SELECT identity, url, iif(change IN ('new', 'changed'), crawl, coalesce(
        (SELECT max(id) FROM crawls WHERE started_at <= changed_at AND id <= crawl), first_crawl)) AS crawl,
    changed_at AS at,
    CASE WHEN error NOTNULL THEN 'gone' WHEN change = 'new' THEN 'new'
        WHEN change = 'changed' OR changed_at >= (SELECT started_at FROM crawls WHERE id = first_crawl + 1)
        THEN 'changed' ELSE 'new' END AS change,
    NULL AS changed_fields, NULL AS moved_to, error AS cause, NULL AS before
FROM pages WHERE (error ISNULL AND NOT coalesce(noindex, 0)) OR change = 'gone'
"""
_TO_FORMAT_2 = f"""
ALTER TABLE pages ADD changed_fields TEXT;  -- JSON list
ALTER TABLE pages ADD body_hash TEXT;
ALTER TABLE contents ADD more TEXT;  -- JSON object: the record's keys that have no column, now and in later releases.
ALTER TABLE contents ADD flaws TEXT;  -- JSON object, for the audit. Null if the page was not searched for them.
ALTER TABLE crawls ADD gaps TEXT;  -- JSON object: each cause for which pages may be missing, and what it struck.

-- The pages that sitemaps list, and the last crawl that read so.
CREATE TABLE listed (url TEXT PRIMARY KEY, sitemap TEXT NOT NULL, crawl INTEGER NOT NULL) WITHOUT ROWID;

DROP VIEW records;
CREATE VIEW records AS
SELECT pages.*, links, iif(duplicate_of IS NULL, article, NULL) AS article, json_extract(more, '$.kind') AS kind, more
FROM pages JOIN contents ON page = id;

-- What a copy of the site would have had to do after each crawl. `before` is the earlier version: JSON, by zlib.
CREATE TABLE changes (
    identity TEXT NOT NULL, url TEXT NOT NULL, crawl INTEGER NOT NULL REFERENCES crawls, at TEXT NOT NULL,
    change TEXT NOT NULL, changed_fields TEXT, moved_to TEXT, cause TEXT, before BLOB,
    UNIQUE (identity, crawl)
);
INSERT INTO changes {_FIRST_EVENTS};

-- The files that crawls wrote to an `articles` folder, by their path in it.
CREATE TABLE article_files (file TEXT PRIMARY KEY, identity TEXT NOT NULL, crawl INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX files_of_page ON article_files (identity);
"""
_ADD_HEADINGS = "INSERT INTO search_headings (rowid, headings) SELECT new.page, new.headings WHERE new.searchable;"
_REMOVE_HEADINGS = """
INSERT INTO search_headings (search_headings, rowid, headings)
SELECT 'delete', old.page, old.headings WHERE old.searchable;
"""
_TO_FORMAT_3 = f"""
ALTER TABLE contents ADD headings TEXT;  -- With the terms that the page defines, as they are searched.
UPDATE contents SET headings = headings_of(text, json_extract(more, '$.outline'));
DROP VIEW searchable;
CREATE VIEW searchable AS SELECT page, title, text, headings FROM contents WHERE searchable;
-- It finds the long page that has one section on the words.
CREATE VIRTUAL TABLE search_headings USING fts5(headings, content = searchable, content_rowid = page, {TOKENIZER});
INSERT INTO search_headings (search_headings) VALUES ('rebuild');
CREATE TRIGGER headings_added AFTER INSERT ON contents BEGIN {_ADD_HEADINGS} END;
CREATE TRIGGER headings_removed AFTER DELETE ON contents BEGIN {_REMOVE_HEADINGS} END;
CREATE TRIGGER headings_altered AFTER UPDATE ON contents
WHEN (old.searchable, old.headings) != (new.searchable, new.headings) BEGIN {_REMOVE_HEADINGS} {_ADD_HEADINGS} END;

-- The translations that a sitemap gives for a page, as a JSON object, and the last crawl that read so.
CREATE TABLE listed_hreflang (url TEXT PRIMARY KEY, hreflang TEXT NOT NULL, crawl INTEGER NOT NULL);
"""
_STEPS = [_TO_FORMAT_1, _TO_FORMAT_2, _TO_FORMAT_3]
FORMAT_VERSION = len(_STEPS)

# By the file's format. Temporary objects take the place of the tables with their names, and leave the file as it is.
_NO_HEADINGS = "CREATE VIRTUAL TABLE temp.search_headings USING fts5(headings)"
_NO_HREFLANG = "CREATE TEMP TABLE listed_hreflang (url, hreflang, crawl)"
_STAND_INS = {
    1: [
        "CREATE TEMP VIEW contents AS SELECT *, NULL AS more, NULL AS flaws FROM main.contents",
        "CREATE TEMP VIEW records AS SELECT *, NULL AS changed_fields, NULL AS more FROM main.records",
        "CREATE TEMP VIEW crawls AS SELECT *, NULL AS gaps FROM main.crawls",
        "CREATE TEMP VIEW listed AS SELECT NULL AS url, NULL AS sitemap, NULL AS crawl WHERE FALSE",
        f"CREATE TEMP VIEW changes AS {_FIRST_EVENTS}",
        _NO_HEADINGS,
        _NO_HREFLANG,
    ],
    2: [_NO_HREFLANG, _NO_HEADINGS],
}


def format_of(index: sqlite3.Connection) -> int:
    return int(index.execute("PRAGMA user_version").fetchone()[0])


def upgrade(index: sqlite3.Connection) -> None:
    """In one transaction, so a kill leaves the file whole in one format or the other."""
    if steps := _STEPS[format_of(index) :]:
        index.create_function("headings_of", 2, _stored_headings)
        index.executescript(f"BEGIN IMMEDIATE; {''.join(steps)} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")


def _stored_headings(text: str, outline: str | None) -> str:
    return headings_of(text, (heading["text"] for heading in msgspec.json.decode(outline or "[]")))


def view_as_upgraded(index: sqlite3.Connection) -> None:
    """For a read-only connection, within the transaction that it reads in."""
    if statements := _STAND_INS.get(format_of(index)):
        index.execute("PRAGMA query_only = FALSE")
        for statement in statements:
            index.execute(statement)
        index.execute("PRAGMA query_only = TRUE")


def has_search_flaws(index: sqlite3.Connection) -> bool:
    """Whether its pages were searched for a noindex for Googlebot, and for more canonicals than one."""
    return format_of(index) > 2


def caveats_of_format(index: sqlite3.Connection) -> list[str]:
    """What a report must say that the file cannot hold."""
    lacks = "headings, hreflang, images, mixed content, sitemap entries and earlier versions"
    caveat = f"An earlier release wrote this index. It lacks {lacks}, which the next crawl adds"
    return [caveat] if format_of(index) == 1 else []
