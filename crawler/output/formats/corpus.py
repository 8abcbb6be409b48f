"""A site's articles with each text once.

The pages are put in the order in which a reader would look for a text, and the first page that has a passage owns it.
Another page leaves the passage out if it belongs to the theme, or to a section that mostly stands on an earlier page.
An owner leaves nothing out, so no text is lost. It is all worked out on disk, whatever the order of adding.
"""

from collections import Counter
from collections.abc import Container, Iterator

import msgspec

from crawler.items import Page
from crawler.output.formats.contents import Contents
from crawler.output.formats.passages import Passage, heading_key, is_label, passages_of, without
from crawler.output.sections import Section, sections_of

_FEWEST_PAGES = 5  # To tell a theme from a text.
_LEAST_COPY = 40  # In characters. Less may be the same by chance, like a colour or a price.
_LEAST_RETITLED_COPY = 200  # Where the headings cannot be compared.

_SCHEMA = """
-- `opening` is the key of a passage at the page's start, and `parts` counts the other pages that it holds.
CREATE TABLE texts (
    page INTEGER PRIMARY KEY, size INTEGER, opening INTEGER, is_file INTEGER, is_list INTEGER, parts INTEGER
);
CREATE TABLE splits (page INTEGER PRIMARY KEY, parts BLOB);  -- What `_Split` has beside the section.
CREATE TABLE members (page INTEGER, site TEXT, PRIMARY KEY (page, site)) WITHOUT ROWID;
CREATE TABLE passages (key INTEGER, page INTEGER, size INTEGER, PRIMARY KEY (page, key)) WITHOUT ROWID;
"""
_COMPARE = f"""
CREATE INDEX by_key ON passages (key, page, size);
CREATE TABLE shared (key INTEGER PRIMARY KEY, holders INTEGER, is_common INTEGER, smallest INTEGER, owner INTEGER);
INSERT INTO shared (key, holders, is_common) SELECT key, count(*), false FROM passages GROUP BY key HAVING count(*) > 1;
CREATE VIEW holdings AS SELECT shared.*, page, passages.size AS share, texts.size, url, title
FROM shared CROSS JOIN passages USING (key) CROSS JOIN texts USING (page) CROSS JOIN pages ON id = page;

CREATE TABLE sites AS SELECT site, count(*) AS pages FROM members GROUP BY site HAVING pages >= {_FEWEST_PAGES};
CREATE INDEX by_site ON sites (site);
UPDATE shared SET is_common = true WHERE key IN (
    SELECT key FROM shared CROSS JOIN passages USING (key) CROSS JOIN members USING (page) JOIN sites USING (site)
    WHERE 2 * holders > pages GROUP BY key, site HAVING 2 * count(*) > pages
);

-- A page that holds most of a much smaller one, from its opening on, is a compilation with that one as a part.
-- Without the opening, the two only include the same text, as the pages of two commands do their common options.
UPDATE shared SET smallest = (SELECT page FROM holdings WHERE key = shared.key ORDER BY size, url LIMIT 1)
WHERE NOT is_common OR holders < {_FEWEST_PAGES};
UPDATE texts SET parts = found.parts FROM (
    SELECT page, count(*) AS parts FROM (
        SELECT whole.page, pages.title != whole.title AS is_retitled FROM holdings AS whole
        CROSS JOIN texts AS part ON part.page = smallest CROSS JOIN pages ON id = smallest
        WHERE 3 * part.size < 2 * whole.size
        GROUP BY whole.page, smallest HAVING sum(share) > max(part.size / 2, {_LEAST_COPY})
        AND EXISTS (SELECT 1 FROM passages WHERE page = whole.page AND key = part.opening)
    ) GROUP BY page HAVING max(is_retitled) OR count(*) > 1 -- Or else it is a later version of the one part.
) AS found WHERE texts.page = found.page;

CREATE TABLE ranks (rank INTEGER PRIMARY KEY, page INTEGER UNIQUE);
INSERT INTO ranks (page) SELECT page FROM texts JOIN pages ON id = page
ORDER BY is_file, parts, texts.is_list, nearness DESC, has_other_canonical, distance, length(url), url;
UPDATE shared SET owner = (SELECT min(rank) FROM passages JOIN ranks USING (page) WHERE key = shared.key);
"""
_ADD_PASSAGES = "INSERT INTO passages SELECT key, ?, value FROM json_each(?)"  # It is quickest in the keys' order.
_STANDING = "SELECT rank, is_file OR parts FROM texts JOIN ranks USING (page) WHERE page = ?"
_OWNERS = "SELECT key, owner, is_common FROM passages JOIN shared USING (key) WHERE page = ? AND owner < ?"
_HELD = "SELECT key FROM ranks JOIN passages USING (page) WHERE rank = ? AND key IN (SELECT value FROM json_each(?))"
_HTML = (None, "text/html", "application/xhtml+xml")
_MOST_SOURCES = 3  # The earlier pages that a section is compared with: those that own most of it.

_decode_splits = msgspec.msgpack.Decoder(list[tuple[int, list[list[Passage]]]]).decode


class _Split:
    """A section, with the passages of each of its blocks."""

    def __init__(self, section: Section, heading: int, blocks: list[list[Passage]]) -> None:
        self.section = section
        self.heading = heading  # The key of its heading, or of the page's title.
        self.blocks = blocks
        self.passages = [passage for block in blocks for passage in block]

    @property
    def key(self) -> int:
        """Of the whole. Its owner has the very same section, whoever owns each sentence."""
        return hash((self.heading, *(passage.key for passage in self.passages)))


class Corpus(Contents):
    def __init__(self, *, is_markdown: bool = True) -> None:
        super().__init__(_SCHEMA)
        self.is_markdown = is_markdown

    def articles(self) -> Iterator[tuple[Page, list[Section]]]:
        """Each page that has something left to say, with that, in the order of the site's menus. Call it once."""
        self.arrange()
        for number, page in self.shown_pages():
            self._note(number, page)
        self._database.executescript(_COMPARE)
        for number, page in self.shown_pages():
            if sections := self._cleaned(number, page):
                yield page, sections

    def _sections(self, page: Page) -> list[Section]:
        assert page.article is not None
        return sections_of(page.article.text, page.outline, is_markdown=self.is_markdown)

    def _split(self, page: Page) -> list[_Split]:
        title = (page.article and page.article.title) or ""
        sections = self._sections(page)
        # Stored records do not say which format their text is in, but their headings show it.
        is_markdown = self.is_markdown and all(each.headings.startswith("#") for each in sections if each.path)
        return [
            _Split(
                each,
                heading_key(each.path[-1]["text"] if each.path else title),
                passages_of(each.body, is_markdown=is_markdown),
            )
            for each in sections
        ]

    def _note(self, number: int, page: Page) -> None:
        splits = self._split(page)
        parts = msgspec.msgpack.encode([(split.heading, split.blocks) for split in splits])
        self._run("INSERT INTO splits VALUES (?, ?)", (number, parts))
        sizes = {key: 0 for split in splits for key in (split.heading, split.key)}
        sizes |= {passage.key: passage.size for split in splits for passage in split.passages}
        self._run(_ADD_PASSAGES, (number, _json({key: sizes[key] for key in sorted(sizes)})))
        host = "".join(page.url.split("/")[2:3])
        for site in (host, f"{host} {page.language} {page.content_type}"):  # A translation has a theme of its own.
            self._run("INSERT INTO members VALUES (?, ?)", (number, site))
        teasers = sum("](" in split.section.headings for split in splits)
        is_list = page.kind == "listing" or 2 * teasers > len(splits)
        is_file = page.content_type not in _HTML
        first_text = next(filter(_size, (split.passages for split in splits)), [])
        opening = max(first_text, key=lambda passage: passage.size).key if first_text else None
        self._run(
            "INSERT INTO texts VALUES (?, ?, ?, ?, ?, 0)", (number, sum(sizes.values()), opening, is_file, is_list)
        )

    def _cleaned(self, number: int, page: Page) -> list[Section]:
        """Its sections, less the theme and the copies. `owners` has the rank of each key's page, if earlier."""
        rank, is_compilation = self._run(_STANDING, [number]).fetchone()
        rows = self._run(_OWNERS, (number, rank)).fetchall()
        if not rows:
            return self._sections(page)
        owners, common = {key: owner for key, owner, _ in rows}, {key for key, _, is_common in rows if is_common}
        [parts] = self._run("SELECT parts FROM splits WHERE page = ?", [number]).fetchone()
        splits = [_Split(each, *rest) for each, rest in zip(self._sections(page), _decode_splits(parts), strict=True)]
        themes = [_theme(split, common, owners) for split in splits]
        texts = [
            [each for each in split.passages if each not in theme] for split, theme in zip(splits, themes, strict=True)
        ]
        whole = [passage for text in texts for passage in text]
        shares = _shares(whole, owners)
        # The page of which this one is a version, if there is one. Even a short section may be a copy of that.
        original = next((owner for owner, size in shares.most_common(1) if 2 * size > _size(whole)), None)
        sections = []
        for split, dropped, text in zip(splits, themes, texts, strict=True):
            earlier = owners if is_compilation else self._closest(split, text, owners, original)
            if is_copy := _is_copy(split, text, earlier, is_first=split is splits[0], is_compilation=is_compilation):
                dropped |= _copied(split, dropped, earlier)
            path, headings, body = split.section
            body = without(body, split.blocks, dropped) if dropped else body
            if body.strip() or not dropped or (headings and not is_copy and split.heading not in owners):
                sections.append(Section(path, headings, body))
        return sections

    def _closest(self, split: _Split, text: list[Passage], owners: dict[int, int], original: int | None) -> set[int]:
        """The section's keys that stand on the one earlier page which has most of it.

        With several pages, a product would lose its colour to one and its size to another.
        """
        shares = _shares(text, owners)
        if 2 * shares.total() <= _size(text):
            return set()
        keys = _json([split.heading, *(passage.key for passage in text)])
        likely = [original]
        if shares.total() >= _LEAST_COPY:
            likely += [owners.get(split.key), *(owner for owner, _ in shares.most_common(_MOST_SOURCES))]
        held = [{key for [key] in self._run(_HELD, (rank, keys))} for rank in dict.fromkeys(likely) if rank]
        return max(held, key=lambda keys: (_size(text, keys), split.heading in keys), default=set())


def _theme(split: _Split, common: set[int], earlier: Container[int]) -> set[Passage]:
    """The sentences that stand on most pages, and the labels that stand only for them."""
    theme: set[Passage] = set()
    body, is_next_gone = split.section.body, False
    for block in reversed(split.blocks):
        is_orphan = is_next_gone and is_label(body, block)
        found = [each for each in block if each.key in common and (each.is_sentence or is_orphan)]
        if found:  # A footer's row of links varies a little from page to page.
            found += [each for each in block if each.key in earlier and body.count("](", each.start, each.end) > 1]
        theme.update(found)
        is_next_gone = theme.issuperset(block)
    return theme


def _is_copy(
    split: _Split, text: list[Passage], earlier: Container[int], *, is_first: bool, is_compilation: bool
) -> bool:
    """`earlier` has the keys that other pages own. Under another heading, the same words mean something else."""
    if not _size(text):  # Such as a rule between two chapters.
        return is_compilation and split.heading in earlier
    size = _size(text, earlier)
    # The first section stands under the page's title, which often differs between two copies.
    is_named_alike = is_compilation or split.heading in earlier or (is_first and size >= _LEAST_RETITLED_COPY)
    return is_named_alike and 2 * size > _size(text)


def _copied(split: _Split, theme: set[Passage], earlier: Container[int]) -> set[Passage]:
    """The blocks in which nothing differs, but for the terms of those that stay."""
    copied: set[Passage] = set()
    is_next_kept = False
    for block in reversed(split.blocks):
        differs = any(each.size and each.key not in earlier and each not in theme for each in block)
        is_next_kept = differs or (is_next_kept and is_label(split.section.body, block))
        copied.update(() if is_next_kept else block)
    return copied


def _shares(text: list[Passage], owners: dict[int, int]) -> Counter[int]:
    """How much of the text each earlier page owns."""
    shares: Counter[int] = Counter()
    for passage in text:
        if passage.key in owners:
            shares[owners[passage.key]] += passage.size
    return shares


def _size(text: list[Passage], among: Container[int] | None = None) -> int:
    return sum(passage.size for passage in text if among is None or passage.key in among)


def _json(keys: list[int] | dict[int, int]) -> str:
    return msgspec.json.encode(keys).decode()
