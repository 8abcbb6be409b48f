"""Groups the URLs that may be actions by their shape, and gives the `force` that lets a group in."""

import re
from collections import Counter

from crawler.core.urls import origin_of
from crawler.policy.actions import ACTION_KEY, parameters_of
from crawler.policy.controls import names_a_kind
from crawler.policy.shapes import shape_of

_DIGIT = re.compile(r"(?<!%)(?<!%.)\d")
_DELIMITER = re.compile(r"([/?&;=])")
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")  # `re.escape` would also clutter each hyphen.

_Group = tuple[str, ...]


def _has_id(url: str) -> bool:
    return _DIGIT.search(url, len(origin_of(url))) is not None


def shape_with_login(url: str, referrer: str | None) -> str:
    """The URL's shape. If it has an id, the referrer is ignored, so that the shape is the same from every page."""
    return shape_of(url, None if _has_id(url) else referrer).template


def answers_to_close(shape: str, url: str) -> int:
    """How many of a shape's URLs must act before it is closed. Two if pages may share it, as with `/blog/*`."""
    folder, _, name = shape.rstrip("/").rpartition("/")
    is_of_pages = name.startswith("*") and ("/" not in folder or names_a_kind(folder.rpartition("/")[2]))
    return 2 if is_of_pages and not _has_id(url) else 1


class RefusedShapes:
    """A group's `force` matches its own URLs and little else, since the next shape may be one that deletes."""

    def __init__(self) -> None:
        self._counts: Counter[_Group] = Counter()
        self._parts: dict[_Group, list[str | None]] = {}  # None where a group's URLs differ.

    def add(self, url: str, referrer: str | None) -> None:
        parts = _DELIMITER.split(url[len(origin_of(url)) :])
        path, _, query = url.partition("?")
        last = path.rstrip("/").rpartition("/")[2]
        parameters = [
            f"{key}={value}" if ACTION_KEY.fullmatch(key.lower()) else _DIGIT.sub("", key)
            for key, value in parameters_of(query)
        ]
        delimiters = "".join(parts[1::2])
        group = shape_with_login(url, referrer), "" if _DIGIT.search(last) else last, delimiters, *parameters
        self._counts[group] += 1
        # Ids and tokens are blanked at once: they may be others in the next crawl.
        self._parts[group] = [
            part if part == known and not _DIGIT.search(part) else None
            for known, part in zip(self._parts.get(group, parts), parts, strict=True)
        ]

    def listed(self) -> list[tuple[int, str, str]]:
        """The count, the shape and the regular expression of each group, the largest first."""
        counts: Counter[tuple[str, str]] = Counter()
        for group, parts in self._parts.items():
            shape = "".join("*" if part is None else part for part in parts)
            pattern = "".join("[^/?&]*" if part is None else _SPECIAL.sub(r"\\\g<0>", part) for part in parts)
            counts[shape, f"//[^/]+{pattern}$"] += self._counts[group]
        return [(count, *names) for names, count in counts.most_common()]
