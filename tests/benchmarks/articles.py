"""Article extraction against trafilatura: `python -m tests.benchmarks.articles`. Needs the `train` group."""

import argparse
import gc
import json
import re
import subprocess
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import lxml.html

from crawler.extract.article import Models, extract_article
from crawler.extract.article.model import Model
from crawler.extract.decoding import parse_document
from tests.benchmarks import peers
from tests.benchmarks.live import LIVE_HEAD
from training.corpus import DATA, document_of, examples_of, fold_of, kind_of, load_cases, scorer, site_of, url_of
from training.fit import fit
from training.kinds import fit_kinds, pages_of

words = re.compile(r"[^\W_]+").findall

FOLDS = 5
TARGETS = {"aeb": 0.965, "trafilatura": 0.952, "wcxb": 0.89, "fundus": 0.975, "magic": 0.89}
# Each site's folder under /usr/share/doc, and its content container.
MANUALS = {
    "postgresql-doc-15/html": "body > div:not(.navheader):not(.navfooter)",
    "python3.11-doc/html": "div[role=main]",
    "openjdk-17-doc/api": "main",
}
NEW_LINE = "p, div, li, dt, dd, td, th, caption, pre, br, h1, h2, h3, h4, h5, h6, ul, ol, dl, button"
TRAFILATURA = """
import json, sys, time, trafilatura
sys.path.insert(0, sys.argv[1])
from score import SETS, load
answers = {}
for case in (case for name in SETS for case in load(name)):
    start = time.process_time()
    text = trafilatura.extract(case["html"], url=case["url"], include_comments=False)
    middle = time.process_time()
    found = trafilatura.extract_metadata(case["html"], default_url=case["url"])
    answers[case["id"]] = {"text": text, "title": found.title, "author": found.author, "published": found.date,
                           "seconds": time.process_time() - start, "text_seconds": middle - start}
json.dump(answers, sys.stdout)
"""


def answer(case, models):
    start = time.process_time()
    found = extract_article(document_of(case), url_of(case), url_of(case), "plain", models)
    seconds = time.process_time() - start
    return {key: getattr(found, key) for key in ("text", "title", "author", "published", "kind")} | {"seconds": seconds}


def cross_validated(cases):
    """Each page is answered by models that saw no page of its site."""
    examples, answers = examples_of(cases), {}
    folds = [[case for case in cases if fold_of(site_of(case), FOLDS) == fold] for fold in range(FOLDS)]
    models = [Model(fit([one for one in examples if fold_of(one.site, FOLDS) != fold])) for fold in range(FOLDS)]
    pages = [pages_of(held, model) for held, model in zip(folds, models, strict=True)]
    for fold, held in enumerate(folds):
        kinds = fit_kinds([page for other in range(FOLDS) if other != fold for page in pages[other]])
        gc.freeze()  # A worker would not have the training data for its collector to search.
        answers |= {case["id"]: answer(case, Models(models[fold], kinds)) for case in held}
    return answers


def trafilatura_answers():
    run = subprocess.run([peers.python(), "-B", "-c", TRAFILATURA, DATA], stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout)


def figures(cases, answers):
    """Rows of name, figure and target."""
    scores = {name: scorer().score(name, [c for c in cases if c["set"] == name], answers) for name in scorer().SETS}
    for name, score in scores.items():
        yield f"F1, {name}", score["f1"], TARGETS[name]
    for kind, score in scores["wcxb"]["by_type"].items():
        yield f"F1, wcxb {kind}", score["f1"], None
    for name in ("trafilatura", "wcxb", "fundus"):
        for field in scorer().FIELDS:
            yield f"{field}, {name}", scores[name][field]["accuracy"], None


def print_articles():
    cases = load_cases()
    theirs, ours = trafilatura_answers(), cross_validated(cases)
    print("| | trafilatura | ours | target |\n|---|---|---|---|")
    for (name, their, _), (_, our, target) in zip(figures(cases, theirs), figures(cases, ours), strict=True):
        print(f"| {name} | {their:.3f} | {our:.3f} | {f'{target:.3f}' if target else 'ahead'} |")
    right = mean(ours[case["id"]]["kind"] == kind_of(case) for case in cases if case["set"] == "wcxb")
    print(f"| kind, wcxb | | {right:.3f} | 0.880 |")
    their, text_only, our = (
        1000 * mean(found[key] for found in answers.values())
        for answers, key in ((theirs, "seconds"), (theirs, "text_seconds"), (ours, "seconds"))
    )
    print(f"| CPU ms a page, with metadata | {their:.1f} ({text_only:.1f} without) | {our:.1f} | |\n")


def content_of(html, selector):
    """Its text, and its headings and code. Read by another parser than ours, so that a fault in ours cannot hide."""
    containers = lxml.html.fromstring(html).cssselect(selector)
    for container in containers:
        for script in container.iter("script", "style", "noscript"):
            script.clear(keep_tail=True)
        for element in container.iter(*NEW_LINE.split(", ")):
            element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    parts = [part for container in containers for part in container.iter("h1", "h2", "h3", "h4", "h5", "h6", "pre")]
    return " ".join(container.text_content() for container in containers), [part.text_content() for part in parts]


def print_manuals(every):
    print("| site | pages | words kept | words added | pages with every heading and code block | CPU ms a page |")
    print("|---|---|---|---|---|---|")
    for folder, selector in MANUALS.items():
        total = Counter()
        for path in sorted(Path("/usr/share/doc", folder).rglob("*.html"))[::every]:
            html, url = path.read_bytes().replace(b"</head>", LIVE_HEAD, 1), f"https://manual.test{path}"
            start = time.process_time()
            found = extract_article(parse_document(html, "text/html", None), url, url, "markdown")
            seconds = time.process_time() - start
            text, parts = content_of(html, selector)
            if wanted := Counter(words(text)):
                got, letters = Counter(words(found.plain)), "".join(words(found.plain))
                total.update(pages=1, seconds=seconds, wanted=wanted.total(), kept=(wanted & got).total())
                total.update(added=(got - wanted).total(), whole=all("".join(words(p)) in letters for p in parts))
        if not (pages := total["pages"]):
            raise SystemExit(f"install Debian's {Path(folder).parent}")
        shares = (total["kept"] / total["wanted"], total["added"] / total["wanted"], total["whole"] / pages)
        cells = (Path(folder).parent, f"{pages:,}", *(f"{share:.2%}" for share in shares))
        print("|", *(f"{cell} |" for cell in cells), f"{1000 * total['seconds'] / pages:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manuals", action="store_true", help="score only Debian's documentation sites")
    parser.add_argument("--every", type=int, default=1, help="read only one in so many of their pages")
    arguments = parser.parse_args()
    if not arguments.manuals:
        print_articles()
    print_manuals(arguments.every)
