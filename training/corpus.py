"""The labelled pages in ../shared/data/articles, as examples to learn from."""

import importlib.util
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from tldextract import TLDExtract

from crawler.extract.article.blocks import cut
from crawler.extract.article.cleanup import remove_landmarks
from crawler.extract.article.declared import Declared
from crawler.extract.article.features import BlockFeatures
from crawler.extract.article.headlines import find_headlines
from crawler.extract.article.kinds import Clues, markup_clues
from crawler.extract.article.normalize import simplify
from crawler.extract.article.spans import Floats
from crawler.extract.article.structure import read_structure
from crawler.extract.article.words import class_names
from crawler.extract.decoding import parse_document
from crawler.extract.html import Document, Element
from training.labels import label

Case = dict[str, Any]

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "articles"
_SAVED_AS_UTF_8 = ("fundus", "magic")
_KIND_OF_TYPE = {"collection": "listing", "service": "article", "documentation": "article"}
_split_host = TLDExtract(suffix_list_urls=(), cache_dir=None)


@dataclass(frozen=True)
class Example:
    site: str
    source: str
    kind: str
    features: BlockFeatures
    clues: Clues
    is_content: Floats
    weight: Floats


@cache
def scorer() -> ModuleType:
    """The data's own module, which loads and scores it."""
    spec = importlib.util.spec_from_file_location("score", DATA / "score.py")
    if not (DATA.is_dir() and spec and spec.loader):
        raise SystemExit(f"the labelled pages are missing: {DATA}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_cases() -> list[Case]:
    return [case for name in scorer().SETS for case in scorer().load(name)]


def site_of(case: Case) -> str:
    """The domain without its suffix, so that a publisher's national editions are one site."""
    return _split_host(case["url"] or "").domain or case["id"]


def fold_of(site: str, folds: int, salt: str = "") -> int:
    return zlib.crc32(f"{salt}{site}".encode()) // 7 % folds


def url_of(case: Case) -> str:
    return str(case["url"] or "http://unknown.invalid/")


def kind_of(case: Case) -> str:
    return _KIND_OF_TYPE.get(case["page_type"]) or str(case["page_type"])


def charset_of(case: Case) -> str | None:
    return "utf-8" if case["set"] in _SAVED_AS_UTF_8 else None


def document_of(case: Case) -> Document:
    return parse_document(case["html"], "text/html", charset_of(case))


def cleaned(case: Case) -> tuple[Declared, Element, set[str], Clues]:
    """What the page declares, its body as it is when the content is chosen, its class names and its clues."""
    document = document_of(case)
    declared, body = Declared(document, url_of(case)), document.select_one("body") or Element("body")
    classes = class_names(body)
    simplify(body, classes)
    clues = markup_clues(body, classes)
    # With no weights, since those of the packaged model have seen this page.
    headlines = find_headlines(body, declared.title)
    clues["structure"] = read_structure(body, classes, headlines, clues, weights={"classes": {}}).signs
    remove_landmarks(body, classes)
    return declared, body, classes, clues


def examples_of(cases: list[Case]) -> list[Example]:
    examples = []
    for case in cases:
        declared, body, _, clues = cleaned(case)
        layout = cut(body)
        if layout.blocks:
            labels = label(layout, case["text"], case["with"], case["without"])
            if labels[0].any():
                features = BlockFeatures(layout, declared.title)
                examples.append(Example(site_of(case), case["set"], kind_of(case), features, clues, *labels))
    return examples
