import pytest

from crawler.core.errors import CrawlError
from crawler.report.build import write_report
from tests.report.support import line, scrapy


def test_a_foreign_file_gets_one_plain_line_and_the_old_report_stays(tmp_path):
    source, output = tmp_path / "\x1b[2Jout.csv", tmp_path / "report.html"
    source.write_text("url,status\n")
    output.write_text("old")

    done = scrapy("report", source, "-o", output)

    assert (done.returncode, output.read_text()) == (1, "old")
    [message] = done.stderr.splitlines()
    assert "\\x1b[2Jout.csv is neither an index nor a JSON Lines feed" in message


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [
        ("missing.jsonl", "report.html", "cannot read .*No such file"),
        (".", "report.html", "cannot read .*Is a directory"),
        ("out.jsonl", ".", "cannot write .*Is a directory"),
        ("out.jsonl", "out.jsonl/report.html", "cannot write .*Not a directory"),
        ("out.jsonl", "out.jsonl", "would replace its source"),
    ],
)
def test_bad_paths_are_refused_and_harm_nothing(tmp_path, source, output, cause):
    feed = tmp_path / "out.jsonl"
    feed.write_bytes(line("/"))

    with pytest.raises(CrawlError, match=cause):
        write_report(tmp_path / source, tmp_path / output)

    assert (list(tmp_path.iterdir()), feed.read_bytes()) == ([feed], line("/"))


def test_one_page_that_never_answered_makes_a_report(tmp_path):
    (tmp_path / "out.jsonl").write_bytes(line("/", status=None, error="timed out"))

    write_report(tmp_path / "out.jsonl", tmp_path / "new" / "report.html")

    assert "timed out" in (tmp_path / "new" / "report.html").read_text()
