"""Requests that stay unanswered on page after page, such as a chat widget's. Later pages do not wait for them."""

import re
from collections import Counter
from collections.abc import Iterable

_WAITS_IN_VAIN, _MOST_LONG_POLLS = 3, 1_000
_TIMESTAMP = re.compile(r"(?<=[?=])[\d.]{10,}")


class LongPolls:
    def __init__(self) -> None:
        self._waits: Counter[str] = Counter()

    def __contains__(self, url: str) -> bool:
        return self._waits[_TIMESTAMP.sub("", url)] >= _WAITS_IN_VAIN

    def outlasted_page(self, urls: Iterable[str]) -> None:
        if len(self._waits) > _MOST_LONG_POLLS:
            self._waits.clear()
        self._waits.update({_TIMESTAMP.sub("", url) for url in urls})

    def answered(self, url: str) -> None:
        del self._waits[_TIMESTAMP.sub("", url)]
