"""Tell the parts of a thread's posts apart, by what is the same from post to post and what differs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import dropwhile

import msgspec

from crawler.extract.article.blocks import BLOCK_TAGS
from crawler.extract.article.posts import Post, is_date, tag_and_class
from crawler.extract.article.words import length_of, names_of, prose_length, squeeze
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import HEADING_TAGS, elements_in

SIGNATURE = re.compile(r"signat|(?<![a-z])sign?(?![a-z-])", re.IGNORECASE)
MAY_BE_SIGNATURE = "[class*=sig i], [id*=sig i]"
_PERSON = re.compile(r"user|author|autor|member|poster|profil|creator|nick|name|people|/u/|[?&]u=|uid", re.IGNORECASE)
_RANK = re.compile(r"title|rank|group|badge|banner", re.IGNORECASE)
_REPLY = re.compile(r"\w{2,3}: ")
_COUNT = re.compile(r"(?<!\S)\d+[a-z]?(?!\S)")
_LETTERS = re.compile(r"[^\W\d_]")
_WRITTEN = frozenset({"p", "pre", "blockquote", "ul", "ol", "li", "figure", *HEADING_TAGS})
_SUBHEADINGS = ", ".join(HEADING_TAGS[1:])
_LONGEST_LABEL = 40
_LEAST_NAME_SCORE = 1.2
_LONGEST_BYLINE, _DEEPEST_LINE = 200, 30
_LEAST_SHARE_OF_POSTS, _LEAST_SHARE_OF_TEXT, _LEAST_SHARE_OF_BOX = 0.6, 0.65, 0.25

Boxes = dict[int, tuple[float, Element]]
"""One kind of box across the posts: for each post's index, the weight of the text in its box, and the box."""


class Line(msgspec.Struct, gc=False):
    node: Text
    text: str
    within: list[Element]
    """The elements around it, from the innermost up to the post's box."""
    link: Element | None

    def is_in_signature(self, depth: int) -> bool:
        """Whether one of the `depth` innermost elements is named as a signature."""
        if not self.node.closest(MAY_BE_SIGNATURE):
            return False
        return any(SIGNATURE.search(names_of(box)) for box in self.within[:depth])


def lines_of(post: Post) -> list[Line]:
    lines = []
    stack: list[tuple[Iterator[Node], list[Element], Element | None]] = [(iter(post.nodes), [], None)]
    while stack:
        nodes, within, link = stack[-1]
        for node in nodes:
            if type(node) is Text:
                if text := node.data.strip():
                    lines.append(Line(node, text, within, link))
            elif type(node) is Element and len(node):
                stack.append(
                    (iter(node), [node, *within[:_DEEPEST_LINE]], node if node.tag in ("a", "button") else link)
                )
                break
        else:
            stack.pop()
    return lines


def find_texts(posts: list[Post], lines: list[list[Line]]) -> list[list[Node]]:
    """What each post's author wrote. Empty for a box that only looks like a post."""
    unquoted = ({line.text for line in own if not line.node.closest("blockquote")} for own in lines)
    copies = Counter(text for texts in unquoted for text in texts)
    by_kind: defaultdict[str, Boxes] = defaultdict(dict)
    in_sentences = 0.0
    for number, (post, own) in enumerate(zip(posts, lines, strict=True)):
        weights: defaultdict[Element, float] = defaultdict(float)
        for line in own:
            weight = _weight(line, copies[line.text], post)
            in_sentences += weight if weight > _LONGEST_LABEL else 0
            for element in line.within:
                weights[element] += weight
        around_date = post.around_date
        for element, weight in weights.items():
            kind = element not in around_date and _box_kind(element)
            if kind and (number not in by_kind[kind] or weight > by_kind[kind][number][0]):
                by_kind[kind][number] = weight, element
    common = [boxes for boxes in by_kind.values() if len(boxes) >= _LEAST_SHARE_OF_POSTS * len(posts)]
    common.sort(key=_total_weight, reverse=True)
    if not common or _total_weight(common[0]) <= _LEAST_SHARE_OF_TEXT * in_sentences:
        return list(map(_beside_date, posts))
    best = common[0]
    for boxes in common[1:]:
        if _narrows(boxes, best):
            best = boxes
    best = next((boxes for boxes in common if _precedes(boxes, best, posts)), best)
    kind = _box_kind(next(iter(best.values()))[1])
    found = [best[number][1] if number in best else None for number in range(len(posts))]
    rows = {(post.box.parent, post.box.tag) for post, box in zip(posts, found, strict=True) if box}
    return [
        [box] if box else _unusual_text(post, kind) if (post.box.parent, post.box.tag) in rows else []
        for post, box in zip(posts, found, strict=True)
    ]


def _beside_date(post: Post) -> list[Node]:
    """A plain post has no box for its text: its paragraphs follow the line with the date, or else precede it."""
    around_date = post.around_date
    nodes = post.nodes
    while dated := next((node for node in nodes if node in around_date), None):
        at = nodes.index(dated)
        sides = (nodes[at + 1 :], nodes[:at])
        if paragraphs := next((side for side in sides if any(map(_is_paragraph, side))), None):
            return paragraphs if length_of(dated) <= _LONGEST_BYLINE else []
        nodes = list(dated)
    return list(dropwhile(lambda node: not _is_paragraph(node), nodes))


def _is_paragraph(node: Node) -> bool:
    is_written = isinstance(node, Element) and node.tag in ("p", "pre", "blockquote") and not node.attr("class")
    return is_written and bool(node.text.strip())


def _unusual_text(post: Post, kind: str | None) -> list[Node]:
    """A post may be a picture alone, or have its text in a box of another kind, as a moderator's may."""
    parts = [part for node in post.nodes for part in node.iter_elements(include_self=True)]
    pictures: list[Node] = [part for part in parts if _box_kind(part) == kind and part.select_one("img")]
    around_date = post.around_date
    boxes = [part for part in parts if part.tag in BLOCK_TAGS and part not in around_date and prose_length(part)]
    return pictures[:1] or [*sorted(boxes, key=prose_length, reverse=True)[:1]]


def _weight(line: Line, copies: int, post: Post) -> float:
    """How much the line counts as the author's text. Links, signatures and lines that other posts repeat count 0."""
    if line.link or copies > 1 or line.node.parent == post.dated:
        return 0
    if len(line.text) > _LONGEST_LABEL / 2 and line.is_in_signature(depth=4):
        return 0
    return len(line.text) if len(line.text) > _LONGEST_LABEL else len(_LETTERS.findall(line.text)) / 2


def _total_weight(boxes: Boxes) -> float:
    return sum(weight for weight, _ in boxes.values())


def _box_kind(element: Element) -> str | None:
    if element.attr("class"):
        return tag_and_class(element)
    parent = element.parent
    is_box = element.tag in BLOCK_TAGS and element.tag not in _WRITTEN
    return f"{tag_and_class(parent)} > {element.tag}" if is_box and isinstance(parent, Element) else None


def _narrows(inner: Boxes, outer: Boxes) -> bool:
    """Whether the inner boxes leave out only what the forum has added, such as signatures and buttons."""
    if inner.keys() != outer.keys() or _total_weight(inner) < _LEAST_SHARE_OF_BOX * _total_weight(outer):
        return False
    for number, (_, box) in inner.items():
        around = outer[number][1]
        if around not in box.ancestors:
            return False
        part: Node = box
        while part != around and isinstance(part, Element) and part.parent:
            kind = tag_and_class(part)
            if any(_is_written(node, kind) for node in (*part.previous_siblings, *part.next_siblings)):
                return False
            part = part.parent
    return True


def _precedes(boxes: Boxes, later: Boxes, posts: list[Post]) -> bool:
    """Whether `boxes` stand between each post's date and `later`. If so, `later` are signatures, however long."""
    for number, (_, box) in later.items():
        weight, earlier = boxes.get(number, (0, box))
        beside = list(elements_in(box.previous_siblings))
        is_after_date = beside[1:] and beside[1] in posts[number].around_date
        if not (weight and is_after_date and beside[0] == earlier and not earlier.select_one("a")):
            return False
    return True


def _is_written(node: Node, kind_of_text: str) -> bool:
    if not isinstance(node, Element):
        return isinstance(node, Text) and bool(node.data.strip())
    if not node.text.strip() or SIGNATURE.search(names_of(node)):
        return False
    if tag_and_class(node) == kind_of_text or node.matches("pre, blockquote") or node.select_one("pre, blockquote"):
        return True
    return not node.attr("class") and node.tag not in ("div", *HEADING_TAGS)


def find_authors(lines: list[list[Line]]) -> list[str]:
    """`lines` are each post's, less its text. A name stands in the same place in most posts."""
    by_place: defaultdict[tuple[str, ...], dict[int, Line]] = defaultdict(dict)
    for number, own in enumerate(lines):
        for line in own:
            if line.within and _may_be_name(line.text):
                by_place[_place(line)].setdefault(number, line)
    ranked = [(_name_score(list(found.values()), len(lines)), found) for found in by_place.values()]
    likely = [found for score, found in sorted(ranked, key=lambda one: -one[0]) if score >= _LEAST_NAME_SCORE]
    names = (next((found[number].text for found in likely if number in found), "") for number in range(len(lines)))
    return list(map(squeeze, names))


def have_titles(posts: list[Post], lines: list[list[Line]]) -> bool:
    """The entries of a listing each have a title of their own. Posts share their subject."""
    titles = [
        {line.text for line in own if _may_be_title(line) and post.dated not in line.within[:2]}
        for post, own in zip(posts, lines, strict=True)
    ]
    copies = Counter(title for own in titles for title in own)
    return 3 * sum(any(copies[title] == 1 for title in own) for own in titles) > 2 * len(lines) > 2


def _may_be_title(line: Line) -> bool:
    if line.node.closest(_SUBHEADINGS) not in line.within[:3] and not (line.link and line.text.count(" ") > 3):
        return False
    is_reply = _REPLY.match(line.text) or "#" in line.text
    return not (is_reply or _signs_of_person(line) or is_date(line.text))


def _place(line: Line) -> tuple[str, ...]:
    """Where the line stands in its post. The link's own class is ignored, as it varies with the member's rank."""
    within = line.within[line.within.index(line.link) :] if line.link in line.within else line.within
    named = next((box for box in within if box.attr("class") and box != line.link), within[-1])
    return tag_and_class(named), *(box.tag for box in within[:2])


def _may_be_name(text: str) -> bool:
    if not 1 < len(text) <= _LONGEST_LABEL or text.endswith((":", "：")) or "#" in text or _REPLY.match(text):
        return False
    return bool(_LETTERS.search(text)) and not is_date(text) and not _COUNT.search(text)


def _signs_of_person(line: Line) -> int:
    names = " ".join(map(names_of, line.within[:3]))
    is_named = bool(_PERSON.search(names)) and not _RANK.search(names_of(line.within[0]))
    return is_named + bool(line.link and _PERSON.search(line.link.attr("href") or ""))


def _name_score(lines: list[Line], posts: int) -> float:
    """How much these lines look like authors' names: they vary, are marked as people, and link to one page each."""
    names = {line.text for line in lines}
    targets = {(line.text, href) for line in lines if line.link and (href := line.link.attr("href"))}
    signs = _signs_of_person(lines[0])
    is_button = len(targets) >= 2 * len(names) and len(names) <= 2
    if is_button or not (len(names) > 1 or signs):
        return 0
    return ((len(names) > 1) + signs + bool(targets)) * len(lines) / posts + 2 * len(names) / posts
