"""Describe each block of a page in numbers: its text, its place in the tree and its neighbours."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from crawler.extract.article.blocks import Block, Layout
from crawler.extract.article.declared import Declared
from crawler.extract.article.vocabulary import MARK_COUNT, TAG_BIT, block_words, box_words, extra_names, text_words

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_LEVELS = 10
_OWN_TAGS = ("p", "li", "h1", "h2", "h3 h4 h5 h6", "td th", "div")
_BITS = np.arange(MARK_COUNT)[:, None]
_OWN_TAG = {tag: number for number, tags in enumerate(_OWN_TAGS) for tag in tags.split()}
_PAGE_TYPES = (
    ("Article", "BlogPosting"),
    ("Product",),
    ("ForumPosting", "QAPage"),
    ("CollectionPage", "ItemList"),
)

_STOP, _COMMA, _DIGIT, _CAPITAL, _SPACE = range(1, 6)
_CHARACTER_KINDS = np.zeros(0x10000, np.uint8)
for _kind, _characters in enumerate((".!?。！？।؟", ",;，、،", "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", " "), 1):
    _CHARACTER_KINDS[[ord(character) for character in _characters]] = _kind


class Outline:
    """A page's blocks as arrays. Rows are features and columns are blocks throughout."""

    def __init__(self, layout: Layout, declared: Declared) -> None:
        blocks = layout.blocks
        self.count = len(blocks)
        self.block_words = block_words(blocks)
        self.length = np.array([len(block.text) for block in blocks], np.float32)
        self._read_boxes(layout)
        self._links = np.array([block.link_length for block in blocks], np.float32)
        self._prose = np.where(self.length > 60, self.length - self._links, 0)
        self._own = self._text_rows(blocks, declared)
        self.fixed = np.vstack([self._own, self._tree_rows(), self._place_rows(declared)], dtype=np.float32)

    def _read_boxes(self, layout: Layout) -> None:
        """Merge nested boxes that hold the same blocks into one span: wrappers say nothing about shape."""
        self.span_words: list[tuple[str, ...]] = [()]
        spans = [(0, self.count, 0, 0)]
        span_of = [0] * len(layout.boxes)
        marks, paths = span_of.copy(), span_of.copy()
        extra = extra_names(layout.boxes[0].element)
        path_numbers: dict[tuple[int, str, tuple[str, ...]], int] = {}
        for index, box in enumerate(layout.boxes):
            if box.start == box.end or not index:
                continue
            element = box.element
            words, mark = box_words(box.tag, element.attr("class"), element.attr("id"), extra.get(element, ""))
            span = span_of[box.parent]
            start, end, _, depth = spans[span]
            if (start, end) != (box.start, box.end):
                spans.append((box.start, box.end, span, depth + 1))
                self.span_words.append(words)
                span = len(spans) - 1
            elif span:
                self.span_words[span] += words
            span_of[index] = span
            # A name such as `has-sidebar` on a wrapper of the whole page describes none of its parts.
            marks[index] = marks[box.parent] | (
                mark if box.end - box.start < 0.85 * self.count else TAG_BIT.get(box.tag, 0)
            )
            paths[index] = path_numbers.setdefault((paths[box.parent], box.tag, words[1:3]), index)
        self._start, self._end, parent, self._depth = np.array(spans).T
        boxes = [block.box for block in layout.blocks]
        self._pictures = np.array([block.pictures_before for block in layout.blocks], np.float32)
        self._marks = np.array(marks)[boxes]
        self._path = np.array(paths)[boxes]
        self._tag = np.array([_OWN_TAG.get(layout.boxes[box].tag, -1) for box in boxes])
        self._span_length = self.span_sums(self.length)
        self._children = np.bincount(parent[1:], minlength=len(spans))
        levels = [np.array(span_of)[boxes]]
        for _ in range(_LEVELS - 1):
            levels.append(parent[levels[-1]])
        self._ancestors: Indices = np.array(levels)
        # The nearest ancestors that hold a tenth, a third and two thirds of the page's text.
        shares = self._span_length[self._ancestors] / self._span_length[0]
        columns = np.arange(self.count)
        large = [self._ancestors[(shares < share).sum(0).clip(max=_LEVELS - 1), columns] for share in (0.1, 0.33, 0.66)]
        self._around: Indices = np.vstack([self._ancestors[1:4], *large])

    def span_sums(self, values: Floats) -> Floats:
        before = np.concatenate([[0], values.cumsum(dtype=np.float64)])
        sums: Floats = (before[self._end] - before[self._start]).astype(np.float32)
        return sums

    def _text_rows(self, blocks: list[Block], declared: Declared) -> Floats:
        texts = [block.text for block in blocks]
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
        kinds = _CHARACTER_KINDS.take(codes, mode="clip")
        lengths = self.length.astype(np.intp)
        ends = lengths.cumsum()
        counts = np.bincount(np.repeat(np.arange(self.count) * 6, lengths) + kinds, minlength=self.count * 6)
        counts = counts.reshape(-1, 6).T
        repeats = Counter(texts)
        title = next(declared.meta("og:title"), "") + declared.title
        description = next(declared.meta("og:description", "description"), "")
        topic = {word for word in text_words([f"{title} {description}"])[0] if len(word) > 3}
        first_copy = {text: index for index, text in reversed(list(enumerate(texts)))}
        rows = [
            self.length,
            self._links / self.length,
            kinds[ends - 1] == _STOP,
            self._tag,
            counts[_STOP],
            counts[_COMMA],
            *(counts[[_STOP, _DIGIT, _CAPITAL, _SPACE]] / self.length),
            [len(block.inlines) for block in blocks],
            [repeats[text] for text in texts],
            [first_copy[text] < index for index, text in enumerate(texts)],
            [len(topic.intersection(words)) for words in self.block_words],
            [len(text) / len(title) if text in title else 0 for text in texts],
            [len(text) > 30 and text[:40] in description for text in texts],
        ]
        return np.array(rows, np.float32)

    def _tree_rows(self) -> Floats:
        length = self._span_length
        prose = self.span_sums(self._prose)
        count = self._end - self._start
        per_span = np.array(
            [
                length / length[0],
                prose / (prose[0] + 1),
                self.span_sums(self._links) / length,
                length / count,
                self._children,
            ],
            np.float32,
        )
        path_count = np.bincount(self._path)[self._path]
        path_length = np.bincount(self._path, self.length)[self._path]
        # The span whose own paragraphs hold the most prose is usually the body of the article.
        own_prose = np.bincount(self._ancestors[1], self._prose, len(length))
        best = own_prose.argmax()
        place = np.arange(self.count)
        rows = [
            *per_span[:, self._around].reshape(-1, self.count),
            *((self._marks >> _BITS) & 1),
            self._pictures,
            _shifted(self._pictures, -1),
            *(self.span_sums(self._pictures) / length)[self._around[:4]],
            *(self.span_sums(self._own[3] == _OWN_TAG["p"]) / count)[self._around[:4]],
            np.full(self.count, own_prose[best] / (prose[0] + 1)),
            *(self._tag == np.arange(len(_OWN_TAGS))[:, None]),
            self._depth[self._ancestors[0]] - self._depth[best],
            path_count,
            path_length / length[0],
            path_length / path_count,
            np.bincount(self._path, self._links)[self._path] / path_length,
            own_prose[self._ancestors[1]] / (own_prose[best] + 1),
            np.minimum(place - self._start[best], 0) + np.maximum(place - self._end[best] + 1, 0),
            place - self._start[self._ancestors[1]],
            self._end[self._ancestors[1]] - place,
        ]
        return np.array(rows, np.float32)

    def _place_rows(self, declared: Declared) -> Floats:
        place = np.arange(self.count)
        prose_before = self._prose.cumsum() / (self._prose.sum() + 1)
        headline = ((self._tag == _OWN_TAG["h1"]) + 1.5 * self._own[-2]).argmax()
        holds_headline = (self._start <= headline) & (headline < self._end)
        shared = self._ancestors[holds_headline[self._ancestors].argmax(0), place]
        page = [
            self.count,
            self._span_length[0],
            self._links.sum() / self._span_length[0],
            self._prose.sum() / self._span_length[0],
            "article" in declared.meta("og:type"),
            *(bool(declared.of_type(*kinds)) for kinds in _PAGE_TYPES),
        ]
        rows = [
            place / self.count,
            prose_before,
            place - headline,
            prose_before - prose_before[headline],
            self._span_length[shared] / self._span_length[0],
            *(_shifted(row, by) for row in self._own[:4] for by in (-1, 1)),
            *(_shifted(self.length, by) for by in (-2, 2)),
            *np.repeat(np.array(page, np.float32)[:, None], self.count, 1),
        ]
        return np.array(rows, np.float32)

    def word_rows(self, span_scores: Floats, block_scores: Floats) -> Floats:
        """What the learned word weights say about each block, its neighbours and its ancestors."""
        inherited = span_scores[self._ancestors]
        rows = [
            *inherited[:3],
            inherited.min(0),
            inherited.max(0),
            inherited.sum(0),
            block_scores,
            _shifted(block_scores, -1),
            _shifted(block_scores, 1),
            *self._span_means(block_scores)[self._around[:4]],
            # A heading such as "Related posts" speaks for what follows it.
            block_scores[self._last_heading()],
            *block_scores[self._start[self._around[:3]]],
        ]
        return np.array(rows, np.float32)

    def context_rows(self, chances: Floats) -> Floats:
        """What the first round of trees said about each block's surroundings."""
        place = np.arange(self.count)
        weighted = chances * self.length
        total = weighted.sum() + 1
        likely = chances > 0.5
        previous = np.maximum.accumulate(np.where(likely, place, -1000))
        following = np.minimum.accumulate(np.where(likely, place, self.count + 1000)[::-1])[::-1]
        rows = [
            chances,
            chances / chances.max(),
            *(_shifted(chances, by) for by in (-3, -2, -1, 1, 2, 3)),
            *self._span_means(chances)[self._around],
            *(self.span_sums(weighted) / total)[self._around],
            *(self.span_sums(chances) / (self._end - self._start))[self._around[:3]],
            np.bincount(self._path, weighted)[self._path] / np.bincount(self._path, self.length)[self._path],
            np.bincount(self._path, weighted)[self._path] / total,
            chances[self._last_heading()],
            (weighted.cumsum() - weighted) / total,
            1 - weighted.cumsum() / total,
            place - _shifted(previous, 1),
            _shifted(following, -1) - place,
            np.full(self.count, total),
            np.full(self.count, (weighted * chances).sum() / total),
            np.full(self.count, (chances * self._links).sum() / total),
            *_core_rows(weighted - 0.5 * self.length),
            np.full(self.count, total / self._span_length[0]),
        ]
        return np.array(rows, np.float32)

    def _span_means(self, values: Floats) -> Floats:
        return self.span_sums(values * self.length) / self._span_length

    def _last_heading(self) -> Indices:
        is_heading = (self._tag >= _OWN_TAG["h1"]) & (self._tag <= _OWN_TAG["h6"])
        return np.maximum.accumulate(np.arange(self.count) * is_heading)


def _core_rows(gain: Floats) -> list[NDArray[np.number]]:
    """How far each block is from the start and the end of the unbroken run with the greatest gain."""
    before = np.concatenate([[0], gain.cumsum()])
    end = (before - np.minimum.accumulate(before)).argmax()
    place = np.arange(len(gain))
    return [place - before[: end + 1].argmin(), end - place]


def _shifted(row: NDArray[np.number], by: int) -> Floats:
    """For each block, the value of the one `by` places before it; 0 past the page's ends."""
    shifted = np.zeros(len(row), np.float32)
    if by > 0:
        shifted[by:] = row[:-by]
    else:
        shifted[:by] = row[-by:]
    return shifted
