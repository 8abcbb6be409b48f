"""The README and the manual, read as GitHub shows them."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from tests.support.needs import ROOT

ALL_PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FOR_CONTRIBUTORS = {"CHANGELOG.md", "CONTRIBUTING.md", "architecture.md", "benchmarks.md"}
MANUAL = [page for page in ALL_PAGES if page.name not in FOR_CONTRIBUTORS]
OUTPUT_LANGUAGES = {"text", "markdown"}


@dataclass
class Example:
    language: str
    code: str
    line: int
    file: str | None  # The name under which the reader is to save it.
    output: str | None = None

    @property
    def status(self):
        stated = re.search(r"# exits with (\d)$", self.code)
        return int(stated[1]) if stated else 0


def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page, *types):
    return [child for token in _tokens(page) for child in token.children or () if child.type in types]


def examples(page):
    """Every block of code. A block of text or Markdown is what the one before it prints."""
    found = []
    for token in _tokens(page):
        if token.type not in {"fence", "code_block"}:
            continue
        language = token.info.partition(" ")[0]
        if language in OUTPUT_LANGUAGES and found and found[-1].output is None:
            found[-1].output = token.content
        else:
            named = re.search(r'title="(.+)"', token.info) or re.match(r"# (\w+\.\w+)\n", token.content)
            found.append(Example(language, token.content, token.map[0] + 1, named and named[1]))
    return found


def code_spans(page):
    return [span.content for span in _inline(page, "code_inline")]


def links(page):
    return [link.attrs.get("href") or link.attrs["src"] for link in _inline(page, "link_open", "image")]


def anchors(page):
    tokens = _tokens(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def agrees(shown, printed):
    """Whether it is the same output, apart from times and rates. A line of `…` stands for any lines."""
    lines = _without_times(shown).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "…" else re.escape(line) + r"\n" for line in lines)
    return re.fullmatch(pattern, _without_times(printed) + "\n") is not None


def _without_times(text):
    text = re.sub(r"(?m)^.* in the queue .*\n", "", text)  # Progress, which only a slow run prints.
    times = r"\d{4}-\d\d-\d\d[ T][\d:]+|[\d,.]+ (?:s|ms|pages/s)\b"
    return re.sub(r"(?m) +$", "", re.sub(times, "TIME", text)).strip("\n")
