"""llms.txt, a list of the site's pages, and llms-full.txt, their articles. See https://llmstxt.org."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from urllib.parse import unquote

from crawler.output.documents import without_headline
from crawler.output.formats.base import CorpusExporter
from crawler.output.formats.corpus import Corpus
from crawler.output.markdown import as_link_name, as_markdown

_IN_LINK = str.maketrans({"(": "%28", ")": "%29", "\\": "%5C", " ": "%20"})


class LlmsExporter(CorpusExporter):
    def write_corpus(self, corpus: Corpus) -> None:
        corpus.arrange()
        if not (home := corpus.home()):
            return
        self._write(f"# {as_markdown(home.title)}\n")
        if home.description:
            self._write(f"\n> {as_markdown(home.description)}\n")
        # The reference parser needs a paragraph here, and keeps only the last of the sections that share a name.
        self._write(f"\nSource: {home.url}\n")
        uses: Counter[str] = Counter()
        for section, entries in groupby(corpus.entries(), key=lambda entry: entry.section):
            name = as_markdown(section or "") or "Pages"
            uses[name] += 1
            self._write(f"\n## {name} ({uses[name]})\n\n" if uses[name] > 1 else f"\n## {name}\n\n")
            for url, title, description, _ in entries:
                # Many sites give every page the same description.
                note = f": {as_markdown(description)}" if description and description != home.description else ""
                self._write(f"- [{as_link_name(title) or as_link_name(url)}]({url.translate(_IN_LINK)}){note}\n")


class LlmsFullExporter(CorpusExporter):
    def write_corpus(self, corpus: Corpus) -> None:
        for page, sections in corpus.articles():
            assert page.article is not None
            text = "\n\n".join((section.headings + section.body).strip("\n") for section in sections)
            text = without_headline(replace(page.article, text=text), is_markdown=corpus.is_markdown)
            title = as_markdown(page.article.title or page.title or unquote(page.url))
            self._write(f"# {title}\nSource: {page.url}\n\n{text}\n\n")
