"""Write a thread as its posts, each under its author and date, with no signatures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import compress, islice, takewhile
from typing import NamedTuple

from crawler.extract.article import post_parts
from crawler.extract.article.authors import name_after_by
from crawler.extract.article.marks import POST_BODY
from crawler.extract.article.normalize.markup import HIDDEN
from crawler.extract.article.post_parts import Line
from crawler.extract.article.posts import (
    Dates,
    Post,
    all_in_place,
    day_in,
    find_dates,
    likeliest_first,
    lone_post,
    prose_in,
    series_of_posts,
)
from crawler.extract.article.words import length_of, link_length, names_of, prose_length, squeeze
from crawler.extract.html import Element, Node, Text

# In bytes, since a Han character says as much as three letters.
_SHORTEST_SENTENCE, _SHORTEST_PARAGRAPH = 50, 15
_NOT_PROSE = "a, nav, footer, aside, h1, [class*=sign i]"
# The most text that may lie outside the posts: this share of their length, plus this many characters.
_MOST_LOST, _FORUMS_OWN_TEXT = 0.8, 500
# The least share of the page's prose that the posts must hold, with and without a forum's class names.
_LEAST_SHARE_IN_FORUM, _LEAST_SHARE = 0.15, 0.4
# Of the text in the largest series. Comments on posts may outnumber the posts, but they hold less.
_LEAST_SHARE_OF_LARGEST = 0.55
_NODES_BEFORE_HEADLINE, _NODES_TO_FIRST_DATE = 20, 250
_MOST_PLACES = 3
_LONGEST_NOTICE = 120
_COMMENTS = "[class*=comment i], [id*=comment i], [class*=review i], [id*=review i]"
_LEAST_SHARE_NAMED = 0.6
_LONGEST_QUOTE = 80


class Thread(NamedTuple):
    posts: list[Element]
    """Cleaned copies, which are not in the page's tree."""
    replaced: list[Node]
    """The page's nodes from the first post on, whose place `posts` take."""
    content: Element | None = None
    """The headline and the posts. None if text stands between them, which may be an opening post of another form."""
    authors: Sequence[str] = ()
    """Empty unless the first of `posts` opens the thread, on `date`."""
    date: str = ""

    def append_to(self, opening: Element) -> None:
        """`opening` is the page's content, as found in any other way."""
        for node in self.replaced:
            node.extract()
        opening.extend(self.posts)


def dates_of_posts(body: Element, headline: Element | None, *, is_forum: bool) -> list[Dates]:
    """Without a forum's class names, only dates near the headline and their like are sought, which is quicker."""
    if is_forum:
        return find_dates(body.descendants)
    start = [*islice(headline.preceding, _NODES_BEFORE_HEADLINE)][::-1] if headline else []
    near = find_dates([*start, *islice(headline.following if headline else body.descendants, _NODES_TO_FIRST_DATE)])
    return likeliest_first([all_in_place(dates, body) for dates in near[:_MOST_PLACES]])


def find_thread(body: Element, headline: Element | None, dates: list[Dates], *, is_forum: bool) -> Thread | None:
    """Posts after a text are comments on it, and a lone post is an article, unless the markup `is_forum`."""
    series = series_of_posts(dates)
    if not is_forum:
        # A date beside the page's headline is the page's own, whether that be a thread or an article.
        around = set(headline.ancestors) if headline and headline.tag == "h1" else set()
        series = [[post for post in posts if post.box not in around] for posts in series]
        series = [posts for posts in series if len(posts) > 1 and not _follow_a_text(posts, body, headline)]
    elif (post := lone_post(dates, body)) and not body.select_one(POST_BODY):
        series.append([post])
    if not series:
        return None
    sizes = list(map(prose_in, series))
    # With no headline to go by, the links may be what the page is for.
    page = prose_length(body) if headline or is_forum else length_of(body)
    least = max(page * (_LEAST_SHARE_IN_FORUM if is_forum else _LEAST_SHARE), max(sizes) * _LEAST_SHARE_OF_LARGEST)
    likely = (posts for posts, size in zip(series, sizes, strict=True) if size >= least)
    return next(filter(None, (_read_thread(posts, body, headline, 1 if is_forum else 2) for posts in likely)), None)


def _read_thread(posts: list[Post], body: Element, headline: Element | None, fewest_authors: int) -> Thread | None:
    lines = list(map(post_parts.lines_of, posts))
    texts = post_parts.find_texts(posts, lines)
    frames = [
        _lines_outside_text(post, own, set(text)) for post, own, text in zip(posts, lines, texts, strict=True) if text
    ]
    posts, texts = list(compress(posts, texts)), list(filter(None, texts))
    if not posts or 2 * len(posts) < len(lines) or post_parts.have_titles(posts, frames):
        return None
    authors = [
        name or name_after_by(post.date) for name, post in zip(post_parts.find_authors(frames), posts, strict=True)
    ]
    named = list(filter(None, authors))
    if len(named) < _LEAST_SHARE_NAMED * len(posts) or len(set(named)) < fewest_authors:
        return None
    first = posts[0].box
    around = [first, *takewhile(body.__ne__, first.ancestors)] if first != body else []
    replaced = [*around[:1], *(later for node in around for later in node.next_siblings)]
    copies = list(map(_without_furniture, texts))
    if _loses_text(replaced or [body], copies) or (len(posts) == 1 and not _outweighs_links(copies[0], first)):
        return None
    _remove_closing_lines(copies, authors)
    _shorten_quotes(copies)
    written = list(map(_write, authors, (post.date for post in posts), copies))
    if around and any(_sentences(_opening(body, headline, first), _SHORTEST_PARAGRAPH)):
        return Thread(written, replaced)
    top = [Element("h1", children=[Text(headline.text)])] if headline else []
    return Thread(written, replaced, Element("div", children=[*top, *written]), authors, posts[0].date)


def _outweighs_links(text: Element, box: Element) -> bool:
    """Whether the text outweighs the other links in its box. A forum's index has dates and names too."""
    return length_of(text) > max(_SHORTEST_PARAGRAPH, link_length(box) - link_length(text))


def _lines_outside_text(post: Post, lines: list[Line], text: set[Node]) -> list[Line]:
    """The lines outside the post's text, those nearest to its date first: another name may be an editor's."""
    around_date = post.around_date
    outside = [line for line in lines if line.node not in text and text.isdisjoint(line.within)]
    outside = [line for line in outside if not _is_signature(line)]
    return sorted(outside, key=lambda line: -len(around_date.intersection(line.within)))


def _is_signature(line: Line) -> bool:
    """Some forums give that name to the box with the author's name, which is then one word or a link."""
    return " " in line.text and not line.link and line.is_in_signature(depth=1)


def _follow_a_text(posts: list[Post], body: Element, headline: Element | None) -> bool:
    """Whether the posts are comments on a text. One short line before them may be only the forum's notice."""
    first = posts[0].box
    sentences = list(islice(_sentences(_opening(body, headline, first)), 2))
    is_notice = len(sentences) == 1 and len(sentences[0]) <= _LONGEST_NOTICE and not first.closest(_COMMENTS)
    return bool(sentences) and not is_notice


def _opening(body: Element, headline: Element | None, first: Node) -> Iterable[Node]:
    """What stands between the headline and the first post."""
    if headline and first in set(headline.ancestors):
        return ()
    return takewhile(first.__ne__, headline.following if headline else body.descendants)


def _loses_text(replaced: list[Node], texts: list[Element]) -> bool:
    """A wrong guess at the posts leaves much of the page's text outside them."""
    kept = {line for text in texts for line in text.stripped_strings}
    lines = {line for part in replaced for line in part.stripped_strings if len(line) > _SHORTEST_PARAGRAPH}
    most = sum(map(len, kept)) * _MOST_LOST + _FORUMS_OWN_TEXT
    if sum(map(len, lines - kept)) <= most:
        return False
    sentences = set(_sentences(node for part in replaced for node in part.descendants))
    return sum(map(len, sentences - kept)) > most


def _sentences(nodes: Iterable[Node], shortest_paragraph: int = _SHORTEST_SENTENCE) -> Iterator[str]:
    for node in nodes:
        if type(node) is Text and (text := node.data.strip()):
            size = len(text.encode(errors="ignore"))
            is_long = size >= _SHORTEST_SENTENCE or (size >= shortest_paragraph and node.closest("p:not([class])"))
            if is_long and not node.closest(_NOT_PROSE):
                yield text


def _without_furniture(text: list[Node]) -> Element:
    if len(text) == 1 and isinstance(box := text[0], Element) and box.tag not in ("p", "pre", "ul", "ol"):
        copy = deepcopy(box)
        copy.tag = "div"
        copy.attrs.clear()
    else:
        copy = Element("div", children=map(deepcopy, text))
    remove_signatures(copy)
    copy.remove(f"button, nav, [role=tooltip], [role=button], span:is({HIDDEN})")
    return copy


def remove_signatures(root: Element) -> None:
    for box in root.select(f":is(div, p, aside, td, span):is({post_parts.MAY_BE_SIGNATURE})"):
        if post_parts.SIGNATURE.search(names_of(box)) and not box.closest("pre, code"):
            box.extract()


def _remove_closing_lines(texts: list[Element], authors: list[str]) -> None:
    """What ends each of a member's posts, in a box or after a rule, is a signature, whatever it is called."""
    endings = [_ending(text) for text in texts]
    keys = list(zip(authors, (squeeze("".join(node.text for node in nodes)) for nodes in endings), strict=True))
    copies = Counter(keys)
    for key, nodes, text in zip(keys, endings, texts, strict=True):
        if copies[key] > 1 and 0 < len(key[1]) < len(squeeze(text.text)):
            for node in nodes:
                node.extract()


def _ending(text: Element) -> list[Node]:
    parts = [node for node in text if node.text.strip() or (isinstance(node, Element) and node.tag == "hr")]
    rules = [node for node in parts if not node.text.strip("-_ \n\t")]
    if rules:
        return [rules[-1], *rules[-1].next_siblings]
    return [last for last in parts[-1:] if isinstance(last, Element) and last.matches(":is(div, p):not(:has(pre))")]


def _shorten_quotes(texts: list[Element]) -> None:
    """Of a long quote from an earlier post, the opening words are enough to show what is answered."""
    quotes = [text.select("blockquote:not(blockquote *)") for text in texts]
    if not any(quotes):
        return
    said: set[str] = set()
    for text, own in zip(texts, quotes, strict=True):
        for quote in own:
            lines = list(map(squeeze, quote.stripped_strings))
            if sum(len(line) for line in lines if line not in said) < _LONGEST_QUOTE < sum(map(len, lines)) / 2:
                quote.text = " ".join(lines)[:_LONGEST_QUOTE].rsplit(" ", 1)[0] + " …"
        said.update(map(squeeze, text.stripped_strings))


def _write(author: str, date: str, text: Element) -> Element:
    name = [Element("strong", children=[Text(author)]), Text(", ")] if author else []
    return Element("div", children=[Element("p", children=[*name, Text(day_in(date))]), text])
