"""Which URLs belong to the crawl."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from crawler.config.arguments import ScopeName
from crawler.core.domains import registered_domain
from crawler.core.urls import host_of, hostname_of, path_of


class Scope:
    def __init__(self, name: ScopeName, seeds: Iterable[str]) -> None:
        self._name = name
        self._sites: set[str] = set()
        self._folders: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # The seeds' paths in each, by site.
        for seed in seeds:
            self.add(seed)

    def add(self, seed: str) -> None:
        self._add(self._site(seed), path_of(seed))

    def move(self, seed: str, target: str) -> None:
        """A seed redirected. When `/docs` leads to `/docs/` or `/docs/intro`, its folder is `/docs/`, not `/`."""
        site, path = self._site(seed), path_of(seed)
        if path_of(target).startswith(f"{path}/"):
            self._folders[site, _folder(path)].discard(path)
            self._add(site, f"{path}/")
        self.add(target)

    def __contains__(self, url: str) -> bool:
        if self._name == "any":
            return True
        site = self._site(url)
        if self._name != "path" or site not in self._sites:
            return site in self._sites
        folders = accumulate(f"{segment}/" for segment in path_of(url).split("/"))
        return any(self._folders.get((site, folder)) for folder in folders)

    def _add(self, site: str, path: str) -> None:
        self._sites.add(site)
        if self._name == "path":
            self._folders[site, _folder(path)].add(path)

    def _site(self, url: str) -> str:
        if self._name != "domain":
            return host_of(url)
        return registered_domain(hostname_of(url)) or host_of(url)


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]
