"""Tells an edit from noise: a counter or a clock. A price or a stock figure is never noise, and in doubt nothing is.

Evidence shows most noise: a figure moves again within the crawl (`second_looks.py`), keeps step with the time or with
our visits, or rises crawl after crawl. The rest is known by its form (`volatile.py`) or by its label.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import cached_property
from itertools import pairwise

from crawler.addons.index.figures import Figure, count_in, differing_figures
from crawler.addons.index.versions import FIELDS, Version
from crawler.addons.index.volatile import Times, stable_url
from crawler.extract.currencies import PRICE

_TEXTS = ("article", "title", "description")
_OFFER = re.compile(
    r"\b(?:price|cost|preis|prix|precio|prezzo|preço|prijs|pris\b|cena|цен[аы]|fiyat"
    r"|stock|availab|left\b|remain|quantity|qty|units?\b|seats?\b|lager|verfügbar|vorrät|stück|übrig|disponib|disponív"
    r"|restant|quedan|existencias|estoque|voorraad|dostępn|skladem|varasto|наличи|остал|остат|stok)"
    r"|bestand|[价價][格钱]|価格|在庫|[库庫]存|残り|剩|재고|가격",
    re.IGNORECASE,
)
# Labels of counters. A second fetch cannot show one if the site counts a visitor once, or caches its pages.
_TOTAL = re.compile(
    r"# (?:view|visit|like|vue|visite|vista|visita)$"  # Elsewhere the singular is a verb, or a thing for sale.
    r"|\b(?:(?:page)?views|viewed|visits|visitors?|hits|reads|likes|downloads(?! \w)|downloaded|followers"
    r"|read # times|lu # fois|visto # veces|(?:lett|vist)o # volte|katsottu|okunma"
    r"|(?:seiten)?aufrufe?|zugriffe?|ansichten|besuch(?:er?)|gelesen|angesehen|vues|visites|visiteurs?"
    r"|vistas|visitas|visitantes?|lecturas|vi[sz]ualiz\w+|weergaven?|bekeken|bezoekers?|visningar"
    r"|visninger|katselu\w*|wyświetle\w+|odsłon\w*|zobrazení|megtekintés\w*|görüntülenme|просмотр\w*|перегляд\w*"
    r"|посетител\w+|προβολές|مشاهد\w+|بازدید|צפיות|dilihat|lượt xem)\b"
    r"|(?:[浏瀏][览覽]|[阅閱][读讀]|[点點][击擊]|[访訪][问問])[量次数數人客]*\b|閲覧|アクセス数|조회"
)
_TOTAL_IN_PROSE = re.compile(
    r"(?:viewed|accessed|read|visited|downloaded) # time|visitor (?:number )?#"
    r"|# mal (?:gelesen|a[bu]f?gerufen|angesehen)|\b(?:lu|vu|consulté)e? # fois|(?:vist|leíd|visitad)[oa] # veces"
)
_ONLINE_NOW = re.compile(r"# (?:\w+ )?(?:are )?viewing|(?:viewing|online) #$|^# online$")
_WHO_IS_ONLINE = re.compile(
    r"\d (?:(?:user|member|guest|visitor|pe|benutzer|besucher|mitglied|gäste|utilisateur|visit|membre|invit|usuario"
    r"|miembro|utent|пользовател|гост|человек)\w*) (?:are |sind )?(?:online|en ligne|en línea|онлайн)|\d ?人在线|👁",
    re.IGNORECASE,
)
_QUOTA = re.compile(r"\b(?:per|up to|max\w*|limit\w*|pro|par|por|bis zu|month|minutes?|min)\b", re.IGNORECASE)
_YEAR = re.compile(r"20\d\d")
_LABEL = re.compile(r"\W*(?:[^\W\d]++\W*+){1,3}")  # A line of a few words, with no link.
_EMPTY_LINES = ("", "---")  # A rule may stay behind from a box that is not extracted, such as "recently viewed".
_TIME = re.compile(r"(\d\d?):(\d\d)")
_LONGEST_ROLL_CALL = 150  # Characters in a line such as "5 users online: 1 member and 4 guests".
_BEFORE_PRICE, _AFTER_PRICE = 5, 8  # Characters in which its currency may stand.
_HALF_DAY = 12 * 60  # In minutes.
_RISES_OF_A_COUNTER = 3
_ROWS_OF_A_COUNTER, _MOST_OWN_VISITS = 4, 3


class Difference:
    """Between two versions of a page."""

    def __init__(self, old: Version, new: Version, times: Times | None = None, *, of_two_sites: bool = False) -> None:
        self._new = new
        self._edited = {name for name in FIELDS if name not in _TEXTS and _differ(name, old, new)}
        self._figures: list[tuple[str, Figure]] = []  # Those that may yet prove noise, each with its field.
        for name in _TEXTS:
            texts = [getattr(version, name) or "" for version in (old, new)]
            if texts[0] == texts[1]:
                continue
            has_tallies = name == "article" and new.kind in {"listing", "forum"} and not self._is_shop
            before, after = (_lines(text, drops_tallies=has_tallies) for text in texts)
            figures = differing_figures(before, after, times)
            if figures is None or any(map(_is_offer, figures)):
                self._edited.add(name)
            figures = [each for each in figures or () if not _is_named_counter(each, may_fall=of_two_sites)]
            figures = [each for each in figures if not _is_clock(each, times)]
            visits = _raised_by_visits(figures) if figures and not self._is_shop else set()
            self._figures += [(name, each) for each in figures if each.key not in visits]

    @cached_property
    def _is_shop(self) -> bool:
        """Looking for a price is slow, and most pages have no difference that calls for it."""
        return self._new.kind == "product" or bool(PRICE.search(self._new.article))

    def fields(self, noise: Collection[str] = ()) -> list[str]:
        """Those that have changed, if the figures with these keys are noise."""
        names = self._edited | {name for name, figure in self._figures if not self._is_among(figure, noise)}
        return [name for name in FIELDS if name in names]

    def keys(self) -> set[str]:
        """Of the figures that evidence may show to be noise."""
        return {figure.key for _, figure in self._figures if self._may_be_noise(figure)}

    def rising_keys(self) -> set[str]:
        figures = [figure for _, figure in self._figures if not self._is_shop]
        rising = {figure.key for figure in figures if not figure.is_in_prose}
        return rising - {figure.key for figure in figures if (figure.rise or 0) <= 0}

    def _is_among(self, figure: Figure, keys: Collection[str]) -> bool:
        return figure.key in keys and self._may_be_noise(figure)

    def _may_be_noise(self, figure: Figure) -> bool:
        """In a shop, a count that falls is stock, in whatever words."""
        return not (_is_offer(figure) or (self._is_shop and (figure.rise or 0) < 0))


def counters_in_history(earlier: Sequence[tuple[int, Version]], stored: Version) -> set[str]:
    """The keys of the figures that have risen in so many crawls in a row that they count as counters.

    `earlier` has the versions that crawls have replaced, oldest first, each with the number of that crawl.
    """
    versions = [*(version for _, version in earlier), stored]
    rises = {
        crawl: Difference(*pair).rising_keys() for (crawl, _), pair in zip(earlier, pairwise(versions), strict=True)
    }
    runs = ([rises.get(crawl + later, set()) for later in range(_RISES_OF_A_COUNTER - 1)] for crawl in rises)
    return {key for run in runs for key in set.intersection(*run)}


def _differ(name: str, old: Version, new: Version) -> bool:
    before, after = getattr(old, name), getattr(new, name)
    if name == "fields":  # One that the user has added or removed is no change of the page.
        names = before.keys() & after.keys() if isinstance(before, dict) and isinstance(after, dict) else ()
        return any(before[each] != after[each] for each in names)
    if name == "canonical" and before and after:
        return stable_url(before) != stable_url(after)
    return bool(before != after)


def _lines(text: str, *, drops_tallies: bool) -> list[str]:
    """`drops_tallies` leaves out bare numbers: in a list of topics they count replies, and are extracted unreliably."""
    lines = [line.strip(" ") for line in text.splitlines() if line.strip() not in _EMPTY_LINES]
    return [
        line
        for at, line in enumerate(lines)
        if not drops_tallies or count_in(line) is None or any(map(_LABEL.fullmatch, lines[max(at - 1, 0) : at + 2]))
    ]


def _is_offer(figure: Figure) -> bool:
    before, _, after = figure.context.rpartition(figure.new)
    nearby = f"{before[-_BEFORE_PRICE:]}{figure.new}{after[:_AFTER_PRICE]}"
    return bool(PRICE.search(nearby) or _OFFER.search(figure.context))


def _is_named_counter(figure: Figure, *, may_fall: bool) -> bool:
    """Whether its label says that it counts. A total that falls is an edit; the number of people online may fall."""
    is_quota = _QUOTA.search(figure.label) or (figure.old.endswith("00") and figure.new.endswith("00"))
    if figure.rise is None or is_quota:
        return False
    is_roll_call = len(figure.cell) <= _LONGEST_ROLL_CALL and _WHO_IS_ONLINE.search(figure.cell)
    is_total = (_TOTAL_IN_PROSE if figure.is_in_prose else _TOTAL).search(figure.label)
    return bool((is_total and (may_fall or figure.rise >= 0)) or is_roll_call or _ONLINE_NOW.search(figure.label))


def _raised_by_visits(figures: list[Figure]) -> set[str]:
    """The keys of counts that have risen by the same few in many rows, as a crawl's own visits raise them."""
    rises = defaultdict(list)
    for figure in figures:
        rises[figure.key].append(figure.rise if figure.is_beside_link and not _YEAR.fullmatch(figure.new) else None)
    alike = {key: found[0] for key, found in rises.items() if len(found) >= _ROWS_OF_A_COUNTER and len(set(found)) == 1}
    return {key for key, rise in alike.items() if rise and 0 < rise <= _MOST_OWN_VISITS}


def _is_clock(figure: Figure, times: Times | None) -> bool:
    """A time of day that has gone on by as much as time itself."""
    old, new = _TIME.fullmatch(figure.old), _TIME.fullmatch(figure.new)
    if not (old and new and times):
        return False
    minutes = (60 * (int(new[1]) - int(old[1])) + int(new[2]) - int(old[2])) % _HALF_DAY
    lag = (minutes - (times[1] - times[0]) / timedelta(minutes=1)) % _HALF_DAY
    return minutes > 0 and min(lag, _HALF_DAY - lag) <= 1
