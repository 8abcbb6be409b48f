"""Takes a page's long prose for its content, where no output wants the article."""

from collections import defaultdict

from crawler.extract.article import MainContent
from crawler.extract.article.words import count_words, squeeze
from crawler.extract.empty_places import MAIN_PARTS
from crawler.extract.html import Document, Element
from crawler.extract.parsed import LONGEST_NOTICE, Parsed
from crawler.extract.shells import FEW_LINKS, Clues
from crawler.extract.stand_ins import is_maintenance_notice, is_soft_404
from crawler.extract.title_parts import title_parts
from crawler.extract.walls import MOST_CONSENT_WORDS, has_accept_button, is_login_wall

_BESIDE_CONTENT = "nav, header, footer, aside, dialog, template, noscript, [hidden], [aria-hidden=true], [role=dialog]"
_LONGEST_LABEL = 40  # Characters.


def skim(document: Document, page: Parsed) -> MainContent | None:
    """None if the page may be a notice, a wall or waiting for its scripts. Only its article can show that."""
    for find_prose in (_longest_run_of_paragraphs, _sentences_of_main):
        text = "\n".join(map(squeeze, find_prose(document)))
        if (words := count_words(text)) > LONGEST_NOTICE:
            break
    else:
        return None
    if len(page.links) <= FEW_LINKS or _has_marks_of_stand_in(document, page) or any(Clues.of(document)):
        return None
    if words <= MOST_CONSENT_WORDS and ("ookies" in text or has_accept_button(document)):
        return None
    return MainContent(None, None, None, "", text, words)


def _longest_run_of_paragraphs(document: Document) -> list[str]:
    runs: defaultdict[Element, list[str]] = defaultdict(list)
    for paragraph in document.select("p"):
        if isinstance(holder := paragraph.parent, Element):
            runs[holder].append(paragraph.text)
    parent = max(runs, key=lambda each: sum(map(len, runs[each])), default=None)
    return [] if parent is None or parent.closest(_BESIDE_CONTENT) else runs[parent]


def _sentences_of_main(document: Document) -> list[str]:
    """A reference page or a thread has its prose in many small parts."""
    main = document.select_one(MAIN_PARTS)
    texts = [text for text in main.stripped_strings if len(text) > _LONGEST_LABEL] if main else []
    if main is None or count_words(" ".join(texts)) <= LONGEST_NOTICE:
        return []
    others = main.select(f"{_BESIDE_CONTENT}, a, form, script, style")
    no_prose = {text for other in others for text in other.stripped_strings}
    return [text for text in texts if text not in no_prose]


def _has_marks_of_stand_in(document: Document, page: Parsed) -> bool:
    """Its long prose may be small print beside a notice."""
    titles = title_parts([page.title, *(page.h1 or ())])
    return (
        is_soft_404(titles, "", 0)
        or is_maintenance_notice(titles, "", 0, 0)
        or is_login_wall(titles, "", 0, has_password=False)
        or document.select_one("input[type=password i]") is not None
    )
