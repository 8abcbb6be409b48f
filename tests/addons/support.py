"""Ways to need fewer processes: a crawl in the test's own process, and one crawl for several tests."""

import json
import os
from unittest import mock

import pytest

from crawler import api
from crawler.output.exporters import json_line
from tests.support.crawl import Run, without_proxies


class Records(Run):
    """Records that are looked up as those of a `Run` are."""

    def __init__(self, records):
        self.records = records


def quick_crawl(*seeds, env=None, **options):
    """By the Python call, in half the command's time. For a crawl that sets the scene, or repeats its wiring."""
    urls = [seed if isinstance(seed, str) else seed.url() for seed in seeds]
    settings = {name: options.pop(name) for name in list(options) if name.isupper()}
    with mock.patch.dict(os.environ, env or without_proxies(), clear=True):
        return Records([json.loads(json_line(page)) for page in api.crawl(*urls, settings=settings, **options)])


def refusal(*seeds, **options):
    """Why the Python call fails. A command prints the same cause, and exits with 1."""
    with pytest.raises(api.CrawlError) as error:
        quick_crawl(*seeds, **options)
    return str(error.value)


class Together:
    """One crawl of a site for each of `publishers`, which add the pages. No two sites may have the same text."""

    def __init__(self, crawl, new_site, *publishers, **options):
        self._sites = {publish: new_site() for publish in publishers}
        seeds = [publish(site) or site for publish, site in self._sites.items()]  # One may name another seed.
        self.run = crawl(*seeds, **options)

    def __getitem__(self, publish):
        """Its site, and the records of that site."""
        site = self._sites[publish]
        return site, Records([record for record in self.run.records if record["url"].startswith(site.url())])
