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
from crawler.extract.article.cleanup import remove_landmarks, remove_unseen
from crawler.extract.article.declared import Declared
from crawler.extract.article.features import Floats, Outline
from crawler.extract.decoding import parse_document
from training.labels import label

Case = dict[str, Any]

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "articles"
_split_host = TLDExtract(suffix_list_urls=(), cache_dir=None)


@dataclass(frozen=True)
class Example:
    site: str
    outline: Outline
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


def examples_of(cases: list[Case]) -> list[Example]:
    examples = []
    for case in cases:
        document = parse_document(case["html"], "text/html", None)
        declared = Declared(document, case["url"] or "")
        if not (body := document.select_one("body")):
            continue
        remove_unseen(body)
        remove_landmarks(body)
        layout = cut(body)
        if layout.blocks:
            is_content, weight = label(layout, case["text"], case["with"], case["without"])
            if is_content.any():
                examples.append(Example(site_of(case), Outline(layout, declared), is_content, weight))
    return examples
