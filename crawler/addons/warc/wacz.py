"""Packs a WARC file, its index and its list of pages as WACZ 1.1.1, and takes it out again to add to it."""

import hashlib
import json
import lzma
import os
import re
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from crawler import __version__
from crawler.addons.warc.lookup import body_as_query, lookup_key
from crawler.addons.warc.reading import Stored, stored_records, with_requests
from crawler.core.files import move_into_place
from crawler.output.output_file import partial_of

PAGE_FIELD = "WARC-JSON-Metadata"  # In the record of a page, it has the `page` to list: its URL and title.
# What the zipfile module raises for a damaged file, or for one that it cannot unpack.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_WARC = "archive/data.warc.gz"
_SOFTWARE = "site-crawler"
_CHUNK = 2**20


def unpack_wacz(wacz: Path, warc: Path) -> None:
    """Raises ValueError unless we wrote it: repacking another program's WACZ would drop its other files."""
    damaged = ValueError(f"it is damaged, or no WACZ file of {_SOFTWARE}")
    with wacz.open("rb") as file:
        try:
            package = zipfile.ZipFile(file)
            is_ours = str(json.loads(package.read("datapackage.json"))["software"]).startswith(_SOFTWARE)
            source = package.open(_WARC) if is_ours else None
        except (*ZIP_ERRORS, OSError, KeyError, TypeError):
            raise damaged from None
        if source is None:
            raise ValueError("another program wrote it")
        try:
            with source, partial_of(warc).open("wb") as target:
                shutil.copyfileobj(source, target)
        except ZIP_ERRORS:
            partial_of(warc).unlink()
            raise damaged from None
    partial_of(warc).replace(warc)


def pack_wacz(warc: Path, wacz: Path) -> None:
    index, pages = [], [_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"})]
    main_page: dict[str, str] = {}
    for record, request in with_requests(stored_records(warc)):
        if record.fields.get("warc-type") in {"response", "revisit", "resource"}:
            index.append(_index_line(record, request, warc))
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
    move_into_place(partial_of(wacz), wacz)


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


def _index_line(record: Stored, request: Stored | None, warc: Path) -> bytes:
    """In CDXJ."""
    is_revisit = record.fields["warc-type"] == "revisit"
    facts = {
        "url": record.uri,
        "mime": "warc/revisit" if is_revisit else record.content_type.partition(";")[0].strip(),
        "status": record.status,
        "digest": record.fields.get("warc-payload-digest", ""),
        "length": str(record.length),
        "offset": str(record.offset),
        "filename": _WARC.rpartition("/")[2],
    }
    method, query = "GET", ""
    if request:
        method, query = request.method, body_as_query(request.http_body(warc), request.content_type)
        facts |= {"method": method, "requestBody": query}
    timestamp = re.sub(r"\D", "", record.fields["warc-date"])[:14]
    return f"{lookup_key(record.uri, method, query)} {timestamp} ".encode() + _line(facts)


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
