"""From a feed or an index to the report's file."""

import gc
from pathlib import Path

from crawler.addons.index.schema import is_database
from crawler.core.errors import CrawlError
from crawler.core.files import check_writable, write_atomically
from crawler.report.feed import read_feed
from crawler.report.index import read_index
from crawler.report.page import render
from crawler.report.survey import Survey


def write_report(source: Path, output: Path) -> Survey:
    gc.disable()  # Nearly every object made here is needed until the end.
    try:
        check_writable(output)
        survey = _read(source)
        if output.exists() and output.samefile(source):
            raise CrawlError(f"the report would replace its source, {source}: give -o another file")
        _save(output, render(survey, source.name).encode(errors="replace"))
    except OSError as error:
        raise CrawlError(f"cannot write {output}: {error.strerror}") from None
    finally:
        gc.enable()
    return survey


def _read(source: Path) -> Survey:
    try:
        if source.is_file() and is_database(source):
            return read_index(source)
        with source.open("rb", buffering=2**20) as file:
            return read_feed(file, str(source))
    except OSError as error:
        raise CrawlError(f"cannot read {source}: {error.strerror}") from None


def _save(output: Path, page: bytes) -> None:
    if output.exists() and not output.is_file():  # A pipe or a device must not be replaced.
        output.write_bytes(page)
    else:
        write_atomically(output.resolve(), page)
