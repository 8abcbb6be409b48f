"""Run the article extractor on a string of HTML."""

from crawler.extract.article import extract_article
from crawler.extract.html import parse

URL = "https://gazette.test/news/story.html"


def extract(html, text_format="markdown", url=URL):
    return extract_article(parse(html), url, url, text_format)
