"""Describe each block of a page in numbers: its text, its place in the tree and its neighbours."""

import re
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from crawler.extract.article.blocks import Layout
from crawler.extract.article.spans import IN_ARTICLE, IN_COMMENTS, MARK_COUNT, PAGE_MARKS, Floats, Spans, array_of
from crawler.extract.article.vocabulary import Bags, Indices, code_points

# Each item is one feature's row, or a table of several.
Rows = list[NDArray[Any]]

_LEVELS = 10  # How many ancestors of a block are looked at.
_OPENING, _SHORTEST_PROSE = 64, 60  # In characters.
_LONGEST_PRICE, _LONGEST_CARD, _FEWEST_CARDS = 100, 1500, 3
_NEAR_HEADLINE, _FIRST_SCREEN = 25, 60  # in blocks
_OWN_TAGS = ("p", "li", "h1", "h2", "h3 h4 h5 h6", "td th", "div")
_OWN_TAG = {tag: number for number, tags in enumerate(_OWN_TAGS) for tag in tags.split()}
_PARAGRAPH, _H1, _H6 = _OWN_TAG["p"], _OWN_TAG["h1"], _OWN_TAG["h6"]
_HEADLINE_RANK = np.array([0, 0, 1, 0.3, 0.2, 0, 0, 0])
_TAG_NUMBERS = np.arange(len(_OWN_TAGS))[:, None]
_SHARES = np.array([0.1, 0.33, 0.66])[:, None, None]
_PROSE_WEIGHTS = np.array([1, 0.1], np.float32)  # outside comments, and in them
_LONG_WORD = re.compile(r"\w{4,}|[\u3040-\u9fff]")

_COMMA, _STOP, _DIGIT, _CAPITAL, _SPACE, _HAN, _CURRENCY = range(1, 8)
_KINDS_OF_CHARACTER = 8
_CHARACTER_KINDS = np.zeros(0x10000, np.uint8)
_CHARACTER_KINDS[0x3040:0xA000] = _HAN
_CHARACTER_KINDS[[*map(ord, "$£¥円"), *range(0x20A0, 0x20C1)]] = _CURRENCY
_CHARACTER_KINDS[0x410:0x430] = _CAPITAL
for _kind, _characters in enumerate((",;，、،", ".!?。！？।؟", "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", " "), 1):
    _CHARACTER_KINDS[[ord(character) for character in _characters]] = _kind
# A Han or kana character says as much as this many letters.
_HAN_LENGTH = 3


class BlockFeatures:
    """A page's blocks as arrays. Rows are features and columns are blocks throughout.

    On most pages a numpy call costs more than its arithmetic, so similar rows are computed in one call.
    """

    def __init__(self, layout: Layout, title: str) -> None:
        self.count = len(layout.blocks)
        self._place = np.arange(self.count)
        self.spans = Spans(layout)
        tags = [box.tag for box in layout.boxes]
        self._tag = array_of([_OWN_TAG.get(tags[block.box], -1) for block in layout.blocks])
        self._has_tag = self._tag == _TAG_NUMBERS
        self._pictures = array_of([block.pictures_before for block in layout.blocks])
        own = self._text_rows(layout, title)
        self._around_headline = self.spans.around(self.headline)
        marks = self.spans.marks(self._around_headline)[self.spans.of_block].astype("<u4", copy=False)
        self._marks = np.unpackbits(marks.view(np.uint8).reshape(-1, 4), 1, MARK_COUNT, "little").T
        # Comments count for less, as they may be far longer than the article.
        weights = _PROSE_WEIGHTS.take(self._marks[IN_COMMENTS])
        self._prose = (self.length - self._links) * (self.length > _SHORTEST_PROSE) * weights
        self._span_sums = self.spans.over_blocks(
            self.length, self._prose, self._links, self._is_price,
            self._pictures, self._has_tag[_PARAGRAPH], self._on_topic,
        )  # fmt: skip
        self._span_length, self._span_prose, self._span_links, self._span_prices = self._span_sums[:4]
        self._total, self._all_prose = float(self._span_length[0]), float(self._span_prose[0]) + 1
        self._find_ancestors()
        self.fixed = self.table([*own, *self._tree_rows(), *self._place_rows(own), *self._card_rows()])

    def table(self, rows: Rows) -> Floats:
        return np.concatenate(rows, axis=None, dtype=np.float32).reshape(-1, self.count)

    def _text_rows(self, layout: Layout, title: str) -> Rows:
        texts = [block.text for block in layout.blocks]
        kinds = _CHARACTER_KINDS.take(code_points("".join(texts)), mode="clip")
        characters = array_of(list(map(len, texts)))
        cells = np.arange(0, self.count * _KINDS_OF_CHARACTER, _KINDS_OF_CHARACTER).repeat(characters)
        cells += kinds
        counts = np.bincount(cells, minlength=self.count * _KINDS_OF_CHARACTER).reshape(self.count, -1).T
        self._is_price = (counts[_CURRENCY] > 0) & (characters < _LONGEST_PRICE)
        self.length: Floats = (characters + (_HAN_LENGTH - 1) * counts[_HAN]).astype(np.float32)
        link_share = array_of([block.link_length for block in layout.blocks]) / characters
        self._links = (link_share * self.length).astype(np.float32)
        firsts: dict[str, int] = {}
        first_copy = array_of(list(map(firsts.setdefault, texts, range(self.count))))
        like_title = self._read_words(texts, title)
        in_title = array_of([len(text) if text in title else 0 for text in texts]) / (len(title) + 1)
        rank = _HEADLINE_RANK[self._tag] + 1.5 * np.maximum(in_title, like_title) - 0.3 * link_share
        self.headline = int((rank - 0.2 / self.count * self._place).argmax())
        return [
            self.length,
            link_share,
            kinds[np.add.accumulate(characters) - 1] == _STOP,
            self._tag,
            counts[_STOP],
            counts[_COMMA],
            counts[_STOP : _SPACE + 1] / self.length,
            array_of([block.inlines for block in layout.blocks]),
            np.bincount(first_copy)[first_copy],
            first_copy < self._place,
            self._on_topic,
            in_title,
        ]

    def _read_words(self, texts: list[str], title: str) -> NDArray[Any]:
        """Set `words` to the codes of each block's first words. Returns how like the title each block is."""
        bags = Bags([*[f"{text[:_OPENING]} {text[-1]}" for text in texts], " ".join(_LONG_WORD.findall(title))])
        self.words, topic = bags.codes[: bags.starts[-1]], bags.codes[bags.starts[-1] :]
        self.word_starts, self.word_counts = bags.starts[:-1], bags.sizes[:-1]
        topic.sort()
        is_topic = topic.take(topic.searchsorted(self.words), mode="clip") == self.words
        self._on_topic: Indices = np.add.reduceat(is_topic, self.word_starts) - 1
        likeness: NDArray[Any] = self._on_topic / (np.maximum(self.word_counts, len(topic)) + 1)
        return likeness

    def _find_ancestors(self) -> None:
        levels = [self.spans.of_block]
        for _ in range(_LEVELS - 1):
            levels.append(self.spans.parent[levels[-1]])
        self._ancestors: Indices = np.array(levels)
        # The nearest ancestors that hold a tenth, a third and two thirds of the page's text.
        smaller = np.add.reduce(self._span_length[self._ancestors[:-1]] < _SHARES * self._total, 1)
        self._around: Indices = np.concatenate((self._ancestors[1:4], self._ancestors[smaller, self._place]))
        paths, self._depth = self.spans.paths_and_depths()
        self._twins = np.bincount(paths)[paths]
        self._path = paths[self.spans.of_block]
        self._path_length = self._over_path(self.length)
        self._span_count = self.spans.end - self.spans.start

    def _tree_rows(self) -> Rows:
        spans, length, count, parent = self.spans, self._span_length, self._span_count, self._ancestors[1]
        pictures, paragraphs, on_topic = self._span_sums[4:]
        per_span = np.array(
            [
                length / self._total,
                self._span_prose / self._all_prose,
                self._span_links / length,
                length / count,
                np.bincount(spans.parent, minlength=len(length)),
                pictures / length,
                paragraphs / count,
                self._twins,
                on_topic / count,
            ],
            np.float32,
        )
        path_count = np.bincount(self._path)[self._path]
        # The span whose own paragraphs hold the most prose is usually the body of the article.
        own_prose = np.bincount(parent, self._prose)
        best, place = own_prose.argmax(), self._place
        return [
            per_span[:5].take(self._around, 1),
            per_span[5:].take(self._around[:4], 1),
            self._marks,
            self._has_tag,
            self._pictures,
            _padded(self._pictures)[3:-1],
            self._for_all(own_prose[best] / self._all_prose),
            self._depth[spans.of_block] - self._depth[best],
            path_count,
            self._path_length / self._total,
            self._path_length / path_count,
            self._over_path(self._links) / self._path_length,
            own_prose[parent] / (own_prose[best] + 1),
            place - np.minimum(np.maximum(place, spans.start[best]), spans.end[best] - 1),
            place - spans.start[parent],
            spans.end[parent] - place,
        ]

    def _place_rows(self, own: Rows) -> Rows:
        spans, place, around, total = self.spans, self._place, self._around_headline, self._total
        # The smallest span around the headline that holds each block too.
        level = np.minimum(spans.start[around].searchsorted(place, "right"), (-spans.end[around]).searchsorted(-place))
        shared = around[level - 1]
        in_article = _padded(self._marks[IN_ARTICLE])
        is_cut = in_article[2:-2] != in_article[1:-3]
        passed = self._since_headline(self._prose, self._links, self._has_tag[_H1], self._marks[IN_COMMENTS], is_cut)
        beside = _padded(np.array(own[:4], np.float32))
        name_shares = self._marks[PAGE_MARKS] @ self.length / total
        return [
            place / self.count,
            np.add.accumulate(self._prose) / self._all_prose,
            place - self.headline,
            passed[0] / self._all_prose,
            self._span_length[shared] / total,
            len(around) - level,
            self._span_prose[around].take(level, mode="clip"),
            self._twins[shared],
            passed,
            beside[:, 3:-1],
            beside[:, 1:-3],
            beside[0, 4:],
            beside[0, :-4],
            self._for_all(
                self.count, total, self._span_links[0] / total, self._all_prose / total, *name_shares.tolist()
            ),
        ]

    def _card_rows(self) -> Rows:
        """Cards are repeated boxes with a link: content on a listing, and clutter on a product's page."""
        headline = self.headline
        is_card = (self._twins >= _FEWEST_CARDS) & (self._span_count > 1) & (self._span_length < _LONGEST_CARD)
        twins = self._twins * (is_card & (self._span_links > 0))
        per_span = self.spans.inherit(np.array([twins, twins * (self._span_prices > 0)]), np.maximum)
        cards_and_offers = per_span.take(self.spans.of_block, 1)
        in_card, in_offer = cards_and_offers > 0
        own_prices = self._is_price & ~in_offer
        passed = self._since_headline(own_prices, in_offer, in_card, self._prose * ~in_card)
        later_offers = in_offer[headline + 1 :].nonzero()[0]
        screen = slice(headline, headline + _FIRST_SCREEN)
        page = self._for_all(
            np.count_nonzero(own_prices[max(headline - 3, 0) : headline + _NEAR_HEADLINE]),
            in_offer @ self.length / self._total,
            in_card @ self.length / self._total,
            passed[3, headline + 1 + later_offers[0]] if len(later_offers) else 0,
            *(np.count_nonzero(inside) / len(inside) for inside in (in_card[screen], in_offer[screen])),
        )
        return [self._is_price, cards_and_offers, passed, page]

    def word_rows(self, span_scores: Floats, block_scores: Floats) -> Rows:
        """What the learned word weights say about each block, its neighbours and its ancestors."""
        inherited, beside, weighted = span_scores[self._ancestors], _padded(block_scores), block_scores * self.length
        last_heading = np.maximum.accumulate(self._place * ((self._tag >= _H1) & (self._tag <= _H6)))
        return [
            inherited[:3],
            np.minimum.reduce(inherited),
            np.maximum.reduce(inherited),
            np.add.reduce(inherited),
            block_scores,
            beside[3:-1],
            beside[1:-3],
            (self.spans.over_blocks(weighted)[0] / self._span_length)[self._around[:4]],
            # A heading such as "Related posts" speaks for what follows it.
            block_scores[last_heading],
            block_scores[self.spans.start][self._around[:3]],
            self._over_path(weighted) / self._path_length,
        ]

    def _since_headline(self, *rows: NDArray[Any]) -> Floats:
        """Running sums, which are 0 at the headline."""
        sums: Floats = np.add.accumulate(np.array(rows, np.float32), 1)
        return sums - sums[:, self.headline, None]

    def _over_path(self, values: Floats) -> NDArray[Any]:
        return np.bincount(self._path, values)[self._path]

    def _for_all(self, *values: SupportsFloat) -> Floats:
        """Rows of what is true of the whole page."""
        return np.array(values, np.float32).repeat(self.count)


def _padded(rows: NDArray[Any]) -> Floats:
    """With two zeros at either end, so that a slice gives each block the value of a neighbour."""
    padded = np.zeros((*rows.shape[:-1], rows.shape[-1] + 4), np.float32)
    padded[..., 2:-2] = rows
    return padded
