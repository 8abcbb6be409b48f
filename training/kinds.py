"""Fit the weights of the clues to a page's kind: multinomial logistic regression."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from crawler.extract.article import render
from crawler.extract.article.generators import generator_of
from crawler.extract.article.kinds import KINDS, Clues, Weights, page_clues, scale
from crawler.extract.article.learned import prune
from crawler.extract.article.model import Model
from crawler.extract.article.rules import find_content
from crawler.extract.article.spans import Floats
from training.corpus import Case, cleaned, kind_of, site_of, url_of
from training.words import FEWEST_SITES

# A larger scale weakens the penalty on that group's weights.
_GROUP_SCALES = {"url": 1.5, "declared": 1.5, "classes": 3.0, "body": 1.0, "text": 2.0, "shape": 2.0, "structure": 2.0}
_PENALTY = 0.5
_LEAST_WEIGHT = 0.2
_SHORTEST_TEXT = 200


class Page(NamedTuple):
    site: str
    clues: Clues
    kind: str


def pages_of(cases: list[Case], model: Model) -> list[Page]:
    """With all their clues, those in the content too."""
    pages = []
    for case in cases:
        declared, body, classes, clues = cleaned(case)
        if not (root := find_content(body, classes, generator_of(body, classes))):
            prune(root := body, declared.title, clues, model)
        # A nearly empty page is labelled by what its scripts would show, so it teaches nothing.
        if len(plain := render.write(root, "", "plain")[1]) >= _SHORTEST_TEXT:
            pages.append(Page(site_of(case), clues | page_clues(url_of(case), declared, root, plain), kind_of(case)))
    return pages


def fit_kinds(pages: list[Page]) -> Weights:
    uses = {(page.site, group, clue) for page in pages for group, clues in page.clues.items() for clue in clues}
    known = sorted(clue for clue, sites in Counter(use[1:] for use in uses).items() if sites >= FEWEST_SITES)
    column = {clue: at for at, clue in enumerate(known)}
    cells = [
        (scale(clues) * _GROUP_SCALES[group], row, column[group, clue])
        for row, page in enumerate(pages)
        for group, clues in page.clues.items()
        for clue in sorted(clues)
        if (group, clue) in column
    ]
    values, rows, columns = zip(*cells, strict=True)
    matrix = sparse.csr_array((values, (rows, columns)), shape=(len(pages), len(known)))
    target = np.array([[page.kind == kind for kind in KINDS] for page in pages])
    # Most of the labelled pages are articles, more so than in a crawl.
    weight = (target @ target.mean(0) ** -0.5)[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        slopes = flat.reshape(-1, len(KINDS))
        logs = special.log_softmax(matrix @ slopes, axis=1)
        gradient = matrix.T @ (weight * (np.exp(logs) - target)) + _PENALTY * slopes
        return _PENALTY * (flat @ flat) / 2 - (weight * target * logs).sum(), gradient.ravel()

    start = np.zeros(len(known) * len(KINDS))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    weights: Weights = {group: {} for group in pages[0].clues}
    for (group, clue), slopes in zip(known, best.reshape(-1, len(KINDS)), strict=True):
        if abs(slopes).max() >= _LEAST_WEIGHT:
            weights[group][clue] = tuple((slopes * _GROUP_SCALES[group]).round(2).tolist())
    return weights
