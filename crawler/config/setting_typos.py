"""Settings that are probably typos. Scrapy takes any name, so one would otherwise pass in silence."""

import difflib
from collections.abc import Iterator

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from crawler import settings as defaults
from crawler.config.arguments import ARGUMENTS
from crawler.config.dialect import named, option

# Scrapy reads these, but gives them no default.
_WITHOUT_DEFAULTS = {"JOBDIR", "FEED_URI", "FEED_FORMAT", "FILES_STORE", "IMAGES_STORE", "SETTINGS_MODULE"}


def typo_warnings(settings: BaseSettings) -> Iterator[str]:
    known = {name for module in (default_settings, defaults) for name in vars(module) if name.isupper()}
    known |= _WITHOUT_DEFAULTS
    by_letters = {name.replace("_", ""): name for name in known}
    for name in map(str, settings):
        if name in ARGUMENTS:
            yield f"{name} is no setting, and has no effect; use {option(name)}"
        elif name not in known and (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]:
            letters = name.upper().replace("_", "").replace("-", "")
            nearest = difflib.get_close_matches(letters, by_letters, n=3, cutoff=0.75)
            if meant := next((by_letters[each] for each in nearest if _is_one_typo_from(letters, each)), None):
                yield f"{named(name)} is no setting, and has no effect; did you mean {meant}?"


def _is_one_typo_from(typed: str, known: str) -> bool:
    """A letter missing, added or changed, or two that are swapped."""
    while typed and known and typed[0] == known[0]:
        typed, known = typed[1:], known[1:]
    is_swap = typed[:2] == known[1::-1] and typed[2:] == known[2:]
    return is_swap or typed[1:] == known[1:] or typed[1:] == known or typed == known[1:]
