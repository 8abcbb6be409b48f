"""What can be checked by reading: links, names, and that no command hides from the test of the examples."""

import ast
import json
import re
from fnmatch import fnmatchcase

import pytest
from scrapy.settings import default_settings

from crawler import settings
from crawler.api import extract
from crawler.config.arguments import ARGUMENTS
from crawler.config.unused import UNUSED, UNUSED_BY_OUR_HANDLER
from crawler.core.reasons import Skip
from crawler.output.exporters import json_line
from crawler.report.audit import CHECKS
from tests.docs.manual import ALL_PAGES, MANUAL, agrees, anchors, code_spans, examples, links
from tests.docs.reader import NOT_RUN
from tests.support.needs import ROOT

REFERENCE = ROOT / "docs/reference.md"
WIRING = {"SITE_COMPONENTS", "REPLACED_COMPONENTS"}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def source():
    return "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "crawler").rglob("*.py"))


@each(ALL_PAGES)
def test_links_and_anchors_resolve(page):
    for link in links(page):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page_and_the_source_names_no_other():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}

    assert pages <= {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(re.findall(r"\bdocs/\w+\.md", source())) <= pages


def test_the_reference_names_every_argument_setting_reason_and_check():
    flags = {f"--{name.replace('_', '-')}" for name in ARGUMENTS}
    own_settings = {name for name in vars(settings) if name.isupper() and not hasattr(default_settings, name)} - WIRING
    behind_flags = {argument.setting for argument in ARGUMENTS.values() if argument.setting}
    named = set(code_spans(REFERENCE))

    assert {*flags, *own_settings, *behind_flags, *Skip, *CHECKS} - named == set()
    patterns = [name for name in named if re.fullmatch(r"\*?[A-Z\d_]+\*?", name)]
    for name in (*UNUSED, *UNUSED_BY_OUR_HANDLER):
        assert any(fnmatchcase(name, pattern) for pattern in patterns), name


def test_the_reference_gives_the_real_defaults():
    rows = re.findall(r"(?m)^\| (`[A-Z_`, ]+`) \| ([\d., ]+|True) \|", REFERENCE.read_text(encoding="utf-8"))
    stated = {
        name: ast.literal_eval(value)
        for names, values in rows
        for name, value in zip(re.findall(r"\w+", names), values.split(", "), strict=False)
        if hasattr(settings, name)
    }

    assert len(stated) > 15
    assert stated == {name: getattr(settings, name) for name in stated}


def test_the_formats_page_names_every_key_of_the_record():
    record = json.loads(json_line(extract("<h1>Tides</h1><p>High water is at noon.</p>")))

    assert {*record, *record["article"]} - set(code_spans(ROOT / "docs/formats.md")) == set()


def test_every_flag_in_the_text_exists():
    known = {f"--{name.replace('_', '-')}" for name in ARGUMENTS} | set(re.findall(r'"(--[a-z-]+)"', source()))
    of_other_programs = {"--deploy-all-targets", "--logfile", "--max-timeout", "--proxy"}
    spans = " ".join(span for page in MANUAL for span in code_spans(page))

    assert set(re.findall(r"--[a-z][a-z-]+", spans)) - known == of_other_programs - known


@each(MANUAL)
def test_a_page_shows_output_early_and_has_no_command_outside_its_blocks(page):
    assert any(example.output for example in examples(page)[:2])
    assert not [
        span for span in code_spans(page) if re.match(r"(site-crawler|scrapy|uv|pip|python3?|curl) [a-z-]", span)
    ]


def test_each_command_that_is_left_out_is_still_there_and_ci_runs_the_readmes_test_command():
    lines = [line for page in MANUAL for example in examples(page) for line in example.code.splitlines()]
    test_command = examples(ROOT / "README.md")[0].code.splitlines()[1].partition("#")[0].strip()

    assert [start for start in NOT_RUN if not any(line.startswith(start) for line in lines)] == []
    assert test_command in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("7 pages in 12.5 s (0.6 pages/s)\nany\nlines\nDone\n", True),
        ("8 pages in 0.9 s (7.5 pages/s)\nDone\n", False),
        ("warning: more\n7 pages in 0.9 s (7.5 pages/s)\nDone\n", False),
    ],
)
def test_output_agrees_apart_from_times(printed, expected):
    assert agrees("7 pages in 0.9 s (7.5 pages/s)\n…\nDone\n", printed) is expected
