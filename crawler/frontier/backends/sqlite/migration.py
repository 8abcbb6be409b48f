"""All that is known of a job's earlier formats."""

import http.cookiejar
import json
import pickle
import sqlite3
from pathlib import Path

from crawler.core.cookies import Cookie
from crawler.core.errors import CrawlError
from crawler.core.files import write_atomically
from crawler.core.notes import note_key
from crawler.core.urls import hostname_of


def upgrade(job: sqlite3.Connection) -> None:
    """From format 1."""
    _upgrade_held_records(job)
    (path,) = job.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()
    _upgrade_session(Path(path).parent / "login" / "session")


def _upgrade_held_records(job: sqlite3.Connection) -> None:
    """The name of a record's mirrored file stood beside the page instead of in it."""
    select = "SELECT value FROM notes WHERE key = ?"
    (count,) = job.execute(select, [note_key("held records")]).fetchone() or (0,)
    for number in range(1, int(count) + 1):
        key = note_key("held", str(number))
        (text,) = job.execute(select, [key]).fetchone() or ("",)
        if text and (file := (held := json.loads(text)).pop("meta", {}).get("mirror_file")):
            held["page"]["file"] = file
            job.execute("UPDATE notes SET value = ? WHERE key = ?", [json.dumps(held), key])


def _upgrade_session(file: Path) -> None:
    """A subclass's login was kept as the cookies of `http.cookiejar`. A crash may have left the file upgraded."""
    if not file.exists() or "login" in (old := pickle.loads(file.read_bytes())):
        return
    hostnames = [hostname_of(f"{origin}/") for origin in old["origins"]]
    jars = {key: [_cookie(each, hostnames)._asdict() for each in jar] for key, jar in old["cookies"].items()}
    try:
        write_atomically(file, pickle.dumps({"origins": set(old["origins"]), "cookies": jars, "login": None}))
    except OSError as error:
        raise CrawlError(f"cannot write {file}: {error.strerror}") from error


def _cookie(old: http.cookiejar.Cookie, hostnames: list[str]) -> Cookie:
    domain = old.domain.lstrip(".")
    if domain.removesuffix(".local") in hostnames:  # That jar adds `.local` to a host of one label.
        domain = domain.removesuffix(".local")
    subdomains = old.domain_specified or domain not in hostnames
    return Cookie(old.name.encode(), (old.value or "").encode(), domain, old.path, subdomains, old.secure, old.expires)
