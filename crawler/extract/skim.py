"""A quick substitute for article extraction, for crawls with no output that needs the article."""

from collections import defaultdict
from functools import cache

from crawler.extract.article import MainContent
from crawler.extract.article.words import count_words, squeeze
from crawler.extract.fingerprints import ends_of
from crawler.extract.html import Document, Element
from crawler.extract.parsed import LONGEST_NOTICE, Parsed, Source
from crawler.extract.shells import FEW_LINKS, FEW_WORDS, ScriptSigns
from crawler.extract.stand_ins import is_maintenance_notice, is_soft_404
from crawler.extract.template import PAGE_TEMPLATE
from crawler.extract.title_parts import simplified, title_parts
from crawler.extract.tree import MAIN, PASSWORD_FIELD
from crawler.extract.walls import MOST_CONSENT_WORDS, is_login_wall, may_be_consent_wall

_BESIDE_CONTENT = "nav, header, footer, aside, dialog, template, noscript, [hidden], [aria-hidden=true], [role=dialog]"
_LONGEST_LABEL = 40  # Characters.


def skim(document: Document, page: Parsed, source: Source) -> MainContent | None:
    """The page's longest prose. None if it may be a notice, a wall or a shell, which needs a full extraction.

    A mirror compares the whole text with that of its next run. Other crawls need only the ends, for the gist.
    """
    if len(page.links) <= FEW_LINKS:
        return None
    for find_prose in (_longest_run_of_paragraphs, _sentences_of_main):
        text = "\n".join(map(squeeze, find_prose(document)))
        if (words := count_words(text)) > (LONGEST_NOTICE if source.may_replace else FEW_WORDS):
            break
    else:
        return None
    if _has_marks_of_stand_in(document, page) or any(ScriptSigns.of(document)):
        return None
    if words <= MOST_CONSENT_WORDS and may_be_consent_wall(simplified(text), words):
        return None
    return MainContent(None, None, None, "", text if PAGE_TEMPLATE in source.extras else ends_of(text), words)


def _longest_run_of_paragraphs(document: Document) -> list[str]:
    """Many themes wrap each in an element of its own, so wrappers of one class count as one."""
    runs: defaultdict[object, list[str]] = defaultdict(list)
    is_beside = cache(lambda holder: holder.closest(_BESIDE_CONTENT))
    for paragraph in document.select("p"):
        if isinstance(holder := paragraph.parent, Element) and not is_beside(holder):
            runs[holder.attr("class") or holder].append(paragraph.text)
    return max(runs.values(), key=lambda run: sum(map(len, run)), default=[])


def _sentences_of_main(document: Document) -> list[str]:
    """A reference page or a thread has its prose in many small parts."""
    if not (main := document.select_one(MAIN) or document.select_one("article")) or main.closest(_BESIDE_CONTENT):
        return []
    others = main.select(f"{_BESIDE_CONTENT}, a, form, script, style")
    no_prose = {text for other in others for text in other.stripped_strings}
    return [text for text in main.stripped_strings if len(text) > _LONGEST_LABEL and text not in no_prose]


def _has_marks_of_stand_in(document: Document, page: Parsed) -> bool:
    """Checks the titles and for a password field, since the long prose may be small print beside a notice."""
    titles = title_parts([page.title, *(page.h1 or ())])
    return (
        is_soft_404(titles, "", 0)
        or is_maintenance_notice(titles, "", 0, 0)
        or is_login_wall(titles, "", 0, has_password=False)
        or document.select_one(PASSWORD_FIELD) is not None
    )
