"""No false alarms on a real site. The benchmark checks the two larger ones in the same way."""

import mimetypes
from pathlib import Path

from tests.support.needs import require
from tests.support.server import Reply

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")


def test_postgresql_manual_loses_no_page(site, crawl):
    require(MANUAL.exists(), "Debian's postgresql-doc-15")
    for file in MANUAL.iterdir():
        site.add(f"/{file.name}", Reply(file.read_bytes(), content_type=mimetypes.guess_type(file)[0]))

    run = crawl(site.url("/index.html"))

    found = {target for target in set(run.targets) - set(run.failed) if target.endswith(".html")}
    assert found == {f"/{file.name}" for file in MANUAL.glob("*.html")}
    assert [record["url"] for record in run.records if record["duplicate_of"]] == []
