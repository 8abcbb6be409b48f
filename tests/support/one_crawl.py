"""Lets the tests of a module share a crawl, since starting one costs more than most of them fetch.

    together = OneCrawl(RETRY_BACKOFF=0.01)

    @together
    def test_a_page_is_fetched(site):
        site.page("/")
        run = yield site
        assert run.targets == ["/"]

Each test builds its sites and yields its seeds. One crawl takes all the seeds, and each test goes on with the result.
Its records leave out the other tests' sites, but the log and the counts are those of the whole crawl.
A test may ask for `site`, `new_site`, `proxy` and `tmp_path`.
"""

import copy
import inspect
from contextlib import ExitStack
from fnmatch import fnmatch

from tests.support.crawl import Crawl
from tests.support.proxy import Proxy
from tests.support.site import Sites


class OneCrawl:
    def __init__(self, **options):
        self._options = options
        self._tests = []
        self._paused, self._sites = {}, {}  # For each test.
        self._run = None

    def __call__(self, test):
        self._tests.append(test)

        def finish(module_crawl):
            self._run = self._run or self._crawl(module_crawl.folder / test.__name__)
            try:
                self._paused.pop(test).send(self._result_for(test))
            except StopIteration:
                return
            raise AssertionError("a test yields only once")

        finish.__name__, finish.__module__ = test.__name__, test.__module__
        return finish

    def _crawl(self, folder):
        folder.mkdir()
        with Crawl(folder) as crawl, Sites(folder, crawl.env) as sites, ExitStack() as stack:
            proxy, seeds = Proxy(sites.new), []
            stack.callback(proxy.server.stop)
            for test in self._tests:
                makers = {"site": sites.new, "new_site": lambda: sites.new, "proxy": lambda: proxy}
                makers["tmp_path"] = lambda: folder
                earlier = len(sites.made)
                self._paused[test] = test(*(makers[name]() for name in inspect.signature(test).parameters))
                given = next(self._paused[test])
                seeds += given if isinstance(given, list) else [given]
                self._sites[test] = sites.made[earlier:]
            crawl.env |= {"http_proxy": proxy.url, "https_proxy": proxy.url, "no_proxy": "127.0.0.0/8"}
            return crawl.start(*seeds, **self._options).wait()

    def _result_for(self, test):
        run = copy.copy(self._run.succeeds())
        others = [f"{site.origin}/*" for other in self._tests if other is not test for site in self._sites[other]]
        run.records = [record for record in run.records if not any(fnmatch(record["url"], url) for url in others)]
        return run
