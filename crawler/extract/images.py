"""Where a page names an image, besides `src`."""

import re

LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy")

# The HTML standard's rule: a URL runs to the next space, less its last commas, so it may hold commas itself.
_CANDIDATE = re.compile(r"[\s,]*+(?:(\S*[^\s,]),++(?=\s|$)|(\S+)((?:[^,(]|\([^)]*+\)?)*+))", re.ASCII)


def srcset_candidates(srcset: str) -> list[tuple[str, str]]:
    """Each URL with its descriptor, which may be empty."""
    found = _CANDIDATE.findall(srcset.rstrip(", \t\n\f\r"))
    return [(bare or url, descriptor.strip()) for bare, url, descriptor in found]
