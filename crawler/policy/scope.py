"""Which URLs belong to the crawl."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from crawler.config.options import ScopeName
from crawler.core.urls import host_of, hostname_of, path_of


class Scope:
    def __init__(self, name: ScopeName, seeds: Iterable[str]) -> None:
        self._name = name
        self._seed_paths: defaultdict[str, set[str]] = defaultdict(set)
        for seed in seeds:
            self.add(seed)

    def add(self, seed: str) -> None:
        self._seed_paths[self._site(seed)].add(path_of(seed))

    def move(self, seed: str, target: str) -> None:
        """A seed redirected. When `/docs` leads to `/docs/` or `/docs/intro`, its folder is `/docs/`, not `/`."""
        folder = path_of(seed) + "/"
        if path_of(target).startswith(folder):
            paths = self._seed_paths[self._site(seed)]
            paths.discard(path_of(seed))
            paths.add(folder)
        self.add(target)

    def __contains__(self, url: str) -> bool:
        if self._name == "any":
            return True
        seed_paths = self._seed_paths.get(self._site(url))
        if not seed_paths or self._name != "path":
            return bool(seed_paths)
        path = path_of(url) + "/"
        return any(path.startswith(seed[: seed.rfind("/") + 1]) for seed in seed_paths)

    def _site(self, url: str) -> str:
        if self._name != "domain":
            return host_of(url)
        return registered_domain(hostname_of(url)) or host_of(url)


@lru_cache(maxsize=4096)
def registered_domain(hostname: str) -> str | None:
    """As in `example.co.uk` or `someone.github.io`; None for an address or a name of one label."""
    parts = _suffix_splitter()(hostname)
    if parts.suffix:
        return str(parts.top_domain_under_public_suffix) or None
    # By the list's own default rule, an unknown last label is a public suffix.
    return ".".join(hostname.split(".")[-2:]) if parts.subdomain else None


@cache
def _suffix_splitter() -> Callable[[str], Any]:
    from tldextract import TLDExtract  # Slow to import, and most crawls never need it.

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
