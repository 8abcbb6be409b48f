"""What differs between the sites in two indexes, as if the other had been an earlier crawl of this one."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import msgspec
from msgspec.structs import replace

from crawler.addons.index.history import PAGE, PageChange
from crawler.addons.index.noise import Difference
from crawler.addons.index.reader import parse_of
from crawler.addons.index.versions import Version
from crawler.addons.index.volatile import URL
from crawler.core.domains import registered_domain
from crawler.core.reasons import Skip
from crawler.core.urls import origin_of
from crawler.policy.verdicts import Verdict, verdict_of

NOT_REACHED = "no link or sitemap led to it"

_WORKING = "SELECT identity FROM pages WHERE error ISNULL"
_IS_HIDDEN = "SELECT min(noindex) FROM pages WHERE error ISNULL AND content_hash NOTNULL AND content_type LIKE '%html%'"
_MEANINGS = {str(reason): reason.meaning for reason in Skip}


class TwoSites:
    """Pages are keyed by their URL on this site. The other site's origin counts as ours, in URLs and in text."""

    def __init__(self, index: sqlite3.Connection, other: sqlite3.Connection, at: str) -> None:
        self._index, self._other, self._at = index, other, at
        self._origin, self._other_origin = _main_origin(index), _main_origin(other)
        # Whether one site is noindex throughout, as staging sites are. Then `noindex` says nothing about a page.
        self.is_one_hidden = any(each.execute(_IS_HIDDEN).fetchone()[0] for each in (index, other))
        self._domains = {_domain_of(self._origin), _domain_of(self._other_origin)} - {None}
        hosts = (re.escape(origin.partition("//")[2]) for origin in (self._origin, self._other_origin))
        self._either_origin = re.compile(rf"https?://(?:{'|'.join(hosts)})(?![\w:-]|\.\w)")

    def identities(self) -> Iterator[str]:
        ours = {row[0] for row in self._index.execute(_WORKING)}
        theirs = {_moved(row[0], self._other_origin, self._origin) for row in self._other.execute(_WORKING)}
        return iter(sorted(ours | theirs))

    def change_of(self, url: str) -> PageChange | None:
        old = self._other.execute(PAGE, [_moved(url, self._origin, self._other_origin)]).fetchone()
        new = self._index.execute(PAGE, [url]).fetchone()
        before = self._version(old) if old and self._is_listed(old) else None
        change = PageChange(new["url"] if new else url, "gone", new["fetched_at"] if new else self._at, before)
        redirect = self._index.execute("SELECT target FROM redirects WHERE url = ?", [url]).fetchone()
        if redirect or not (new and self._is_listed(new)) or new["failed_error"]:
            has_worked = before and not old["failed_error"]
            return self._loss(change, new, redirect and redirect[0]) if has_worked else None
        change = change._replace(after=self._version(new), duplicate_of=new["duplicate_of"])
        if not (before and change.after):
            return change._replace(change="new")
        then, now = (datetime.fromisoformat(row["fetched_at"]) for row in (old, new))
        is_other_text = not (old["content_hash"] or new["content_hash"]) and old["size"] != new["size"]  # Of a file.
        if old["noindex"] or new["noindex"]:  # Only a hash of its text was kept.
            before = replace(before, article=change.after.article, noindex=change.after.noindex)
            is_other_text |= old["content_hash"] != new["content_hash"]
        before = replace(before, article=self._with_hosts_of(change.after.article, before.article))
        difference = Difference(before, change.after, (then, now), of_two_sites=True)
        names = ["article"] * is_other_text + difference.fields()
        return (
            change._replace(change="changed", before=before, changed_fields=[*dict.fromkeys(names)]) if names else None
        )

    def _with_hosts_of(self, new: str, old: str) -> str:
        """The old text, with each link replaced by the new text's if they differ only in a host of these sites."""
        if old == new:
            return old

        def key(url: str) -> str:
            return "/".join(url.split("/")[3:]) if _domain_of(url) in self._domains else url

        urls = dict.fromkeys(URL.findall(new))
        links = {key(url): url for url in urls}
        return URL.sub(lambda url: url[0] if url[0] in urls else links.get(key(url[0]), url[0]), old)

    def _is_listed(self, page: sqlite3.Row) -> bool:
        return not (page["error"] or (page["noindex"] and not self.is_one_hidden) or _forwards_to(page))

    def _loss(self, change: PageChange, page: sqlite3.Row | None, target: str | None) -> PageChange:
        """The URL gave a page on the other site, and gives none here."""
        if target and not (page and page["failed_error"]):
            page = self._index.execute(PAGE, [target]).fetchone()
        if page and (error := page["failed_error"] or page["error"]):
            is_gone = verdict_of(page["failed_status"] or page["status"], error) is Verdict.GONE
            change = change._replace(cause=f"redirects to {target}: {error}" if target else error)
            return change if is_gone else change._replace(change="broken", after=change.before)
        if target := target or (_forwards_to(page) if page else None):
            return change._replace(change="moved", moved_to=target)
        if page:
            return change._replace(cause="noindex")
        skip = self._index.execute("SELECT reason FROM skipped WHERE url = ?", [change.url]).fetchone()
        return change._replace(cause=f"not fetched: {_MEANINGS.get(skip[0], skip[0])}" if skip else NOT_REACHED)

    def _version(self, row: sqlite3.Row) -> Version:
        text = self._either_origin.sub(self._origin, msgspec.json.encode(Version.of_row(row)).decode())
        return msgspec.json.decode(text, type=Version)


def _main_origin(index: sqlite3.Connection) -> str:
    origins = Counter(origin_of(row[0]) for row in index.execute("SELECT identity FROM pages"))
    return max(origins, key=origins.__getitem__, default="")


def _domain_of(url: str) -> str | None:
    return registered_domain(re.split(r"[/:?#]", url.partition("//")[2])[0])


def _moved(url: str, old_origin: str, new_origin: str) -> str:
    return new_origin + url.removeprefix(old_origin) if origin_of(url) == old_origin else url


def _forwards_to(page: sqlite3.Row) -> str | None:
    parsed = None if page["article"] else parse_of(page["parse"])
    return parsed.moved_to if parsed else None
