"""A smaller site that is like a large one, for peers too slow to crawl all of it.

Stopping each crawler after so many pages would be unfair: each would see other pages, and those near the
seed, the indexes, are far larger than the rest.
"""

import os
import re
from pathlib import Path

RELATIVE_LINK = re.compile(rb'(?<=href=")[^":#?]+\.html')


def by_size(root):
    return sorted(root.rglob("*.html"), key=lambda page: (page.stat().st_size, page))


def evenly(items, count):
    return [items[int((number + 0.5) * len(items) / count)] for number in range(count)]


def write_sample(root, folder, count):
    """Copy `count` pages, evenly spread over the range of sizes, and the home page.

    Every link is kept: one to a page that is left out leads to the sampled page of about that size.
    """
    pages = by_size(root)
    sampled = evenly(pages, count)
    stand_ins = {page: sampled[rank * count // len(pages)] for rank, page in enumerate(pages)}
    stand_ins[root / "index.html"] = root / "index.html"
    for page in set(stand_ins.values()):
        copy = folder / page.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(_relinked(page, stand_ins))


def _relinked(page, stand_ins):
    def relink(link):
        target = Path(os.path.normpath(page.parent / link[0].decode()))
        return os.path.relpath(stand_ins[target], page.parent).encode() if target in stand_ins else link[0]

    return RELATIVE_LINK.sub(relink, page.read_bytes())
