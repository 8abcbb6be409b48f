"""Made-up pages that read as real ones: each has prose of its own, which its seed fixes."""

import random
from html import escape

_SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in ("a", "en", "i", "or", "u")]
_COMMON_WORDS = ["the", "of", "and", "a", "to", "in", "is", "that", "with", "for", "was", "on", "it"]


def prose(seed, words=120):
    """Exactly `words` words, in sentences. Two seeds share next to no phrase."""
    rng = random.Random(str(seed))
    picked = [
        rng.choice(_COMMON_WORDS) if position % 3 == 1 else "".join(rng.choices(_SYLLABLES, k=3))
        for position in range(words)
    ]
    return " ".join(" ".join(picked[at : at + 15]).capitalize() + "." for at in range(0, words, 15))


def anchors(links):
    return "".join(f'<a href="{escape(link)}">link</a> ' for link in links)


def html(title, links=(), *, text=None, main=None, head="", footer=""):
    """A page with `links` as its menu. Its content is `main`, or else `text`, or else the title's prose."""
    if main is None:
        main = f"<article><h1>{escape(title)}</h1><p>{escape(text or prose(title))}</p></article>"
    return (
        f'<!doctype html><html lang="en"><head><title>{escape(title)}</title>{head}</head>'
        f"<body><nav>{anchors(links)}</nav><main>{main}</main><footer>{footer}</footer></body></html>"
    )


def sitemap(urls, *, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>{escape(url)}</loc></{entry}>" for url in urls)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )
