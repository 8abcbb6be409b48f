"""Packs a WARC file, its index and its list of pages as WACZ 1.1.1, and takes it out again to add to it."""

import hashlib
import json
import os
import re
import shutil
import zipfile
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from crawler import __version__
from crawler.addons.warc.reading import Stored, stored_records
from crawler.output.earlier import partial_of

PAGE_FIELD = "WARC-JSON-Metadata"  # In the record of a page, it has the `page` to list: its URL and title.
_WARC = "archive/data.warc.gz"
_SOFTWARE = "site-crawler"
_CHUNK = 2**20


def unpack_wacz(wacz: Path, warc: Path) -> None:
    """Raises ValueError unless it is one of ours: packing another's anew would drop its other files."""
    try:
        with zipfile.ZipFile(wacz) as package:
            if not json.loads(package.read("datapackage.json"))["software"].startswith(_SOFTWARE):
                raise ValueError("another program wrote it")
            with package.open(_WARC) as source, partial_of(warc).open("wb") as target:
                shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, KeyError):
        raise ValueError(f"it is no WACZ file of {_SOFTWARE}") from None
    partial_of(warc).replace(warc)


def pack_wacz(warc: Path, wacz: Path) -> None:
    index, pages = [], [_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"})]
    main_page: dict[str, str] = {}
    for record in stored_records(warc):
        if record.fields.get("warc-type") in {"response", "revisit", "resource"}:
            index.append(_index_line(record))
            if page := json.loads(record.fields.get(PAGE_FIELD.lower(), "{}")).get("page"):
                date = f"{record.fields['warc-date'][:19]}Z"
                pages.append(_line({"id": record.fields["warc-record-id"][-37:-1], "ts": date, **page}))
                main_page = main_page or {"mainPageUrl": page["url"], "mainPageDate": date}
    wacz = wacz.resolve()
    with partial_of(wacz).open("wb") as file, warc.open("rb") as source:
        if wacz.exists():
            shutil.copymode(wacz, file.name)
        with zipfile.ZipFile(file, "w") as package:  # Not compressed, so that a reader can seek in the WARC.
            resources = [
                _add(package, _WARC, iter(partial(source.read, _CHUNK), b"")),
                _add(package, "indexes/index.cdx", sorted(index)),
                _add(package, "pages/pages.jsonl", pages),
            ]
            described = _add(package, "datapackage.json", [_line(_description(resources) | main_page)])
            _add(package, "datapackage-digest.json", [_line({key: described[key] for key in ("path", "hash")})])
        file.flush()
        os.fsync(file.fileno())
    shutil.move(partial_of(wacz), wacz)


def _description(resources: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "software": f"{_SOFTWARE} {__version__}",
        "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "resources": resources,
    }


def _add(package: zipfile.ZipFile, path: str, pieces: Iterable[bytes]) -> dict[str, Any]:
    digest, size = hashlib.sha256(), 0
    entry = zipfile.ZipInfo(path, datetime.now(UTC).timetuple()[:6])
    entry.external_attr = 0o644 << 16
    with package.open(entry, "w", force_zip64=path == _WARC) as member:
        for piece in pieces:
            digest.update(piece)
            size += member.write(piece)
    return {"name": path.rpartition("/")[2], "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": size}


def _index_line(record: Stored) -> bytes:
    """In CDXJ."""
    facts = {
        "url": record.uri,
        "mime": "warc/revisit" if record.fields["warc-type"] == "revisit" else record.media_type,
        "status": record.status,
        "digest": record.fields.get("warc-payload-digest", ""),
        "length": str(record.length),
        "offset": str(record.offset),
        "filename": _WARC.rpartition("/")[2],
    }
    timestamp = re.sub(r"\D", "", record.fields["warc-date"])[:14]
    return f"{_sort_key(record.uri)} {timestamp} ".encode() + _line(facts)


def _sort_key(uri: str) -> str:
    """The SURT form by which replay tools look a URL up, as in `com,example)/path?a=1&b=2`."""
    parts = urlsplit(uri.lower())
    if not parts.hostname:
        return uri
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", parts.hostname).split(".")))
    port = f":{parts.port}" if parts.port else ""
    query = f"?{'&'.join(sorted(parts.query.split('&')))}" if parts.query else ""
    return f"{host}{port}){parts.path.rstrip('/') or '/'}{query}"


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
