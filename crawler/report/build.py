"""From a feed or an index to the report, as a page or as JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from crawler.addons.index.schema import is_database
from crawler.config.dialect import option
from crawler.core.collector import collector_paused
from crawler.core.errors import CrawlError
from crawler.core.files import check_writable, write_atomically
from crawler.core.wording import counted
from crawler.report.audit import audit, findings
from crawler.report.audit.links import unfetched_links
from crawler.report.feed import read_feed
from crawler.report.graph import Graph
from crawler.report.index import read_index
from crawler.report.survey import Survey


class Report:
    def __init__(self, source: Path, against: Path | None = None) -> None:
        self._source = source
        with collector_paused():
            self.survey = _read(source, against)
            self.graph = Graph(self.survey)
            self.results = audit(self.graph)
        if not self.survey.is_index:
            self.survey.caveats += _lacks_of_feed(self.graph)

    def as_html(self) -> bytes:
        from crawler.report.page import render  # Its libraries are slow to load.

        with collector_paused():
            return render(self.graph, self.results, self._source.name)

    def as_json(self) -> bytes:
        return msgspec.json.Encoder().encode_lines(findings(self.results))


def write_report(source: Path, output: Path, form: str = "html", against: Path | None = None) -> Report:
    try:
        check_writable(output)
        report = Report(source, against)
        if output.exists() and any(map(output.samefile, filter(None, [source, against]))):
            raise CrawlError(f"the report would replace its source, {output}: give -o another file")
        _save(output, report.as_json() if form == "json" else report.as_html())
    except OSError as error:
        raise CrawlError(f"cannot write {output}: {error.strerror}") from None
    return report


def _lacks_of_feed(graph: Graph) -> Iterator[str]:
    if pages := unfetched_links(graph)["page"]:
        yield f"The crawl may be incomplete: a limit or a rule kept it from {counted(pages, 'linked page')} of the site"
    yield (
        "A feed lacks what was turned away and why, some redirects, sitemap entries, images, mixed content and diffs. "
        f"For those, crawl with `{option('index', 'site.db')}` and report on that"
    )


def _read(source: Path, against: Path | None) -> Survey:
    try:
        if against or (source.is_file() and is_database(source)):
            return read_index(source, against)
        with source.open("rb", buffering=2**20) as file:
            return read_feed(file, str(source))
    except OSError as error:
        raise CrawlError(f"cannot read {source}: {error.strerror}") from None


def _save(output: Path, page: bytes) -> None:
    if output.exists() and not output.is_file():  # A pipe or a device must not be replaced.
        output.write_bytes(page)
    else:
        write_atomically(output.resolve(), page)
