"""Marks each test by the fixtures that it needs, and shares the tests out among xdist's workers."""

import gc

import pytest

_BROWSERS = {"chromium", "splash", "renderer", "browser", "tab", "display"}
# Servers that take seconds to build or start.
_STARTED_ONCE = {"wordpress", "mediawiki", "cgit", "splash"}
_PROCESSES = {"crawl", "module_crawl", "redis", "released_code", *_STARTED_ONCE}


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses tests, and before xdist reads the groups.
def pytest_collection_modifyitems(items):
    for item in items:
        needs = _needs(item)
        if needs & _BROWSERS:
            item.add_marker("browser")
        if needs & _PROCESSES and not item.get_closest_marker("smoke"):
            item.add_marker("slow")
        if group := _group(item, needs):
            item.add_marker(pytest.mark.xdist_group(group))
    # The quick tests come last, and fill the time in which the last slow ones end.
    items.sort(key=lambda item: not (item.get_closest_marker("slow") or item.get_closest_marker("browser")))


def pytest_collection_finish():
    gc.freeze()  # Or the collector would search all the tests and their modules again and again.


def _needs(item):
    """A parameter may name a server, for `request.getfixturevalue`."""
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return {*item.fixturenames, *(name for name in ("redis", *_STARTED_ONCE) if name in values)}


def _group(item, needs):
    """Each worker makes its own fixtures, so the tests that share a costly one go to the same worker."""
    if servers := needs & _STARTED_ONCE:
        return min(servers)
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    return item.location[0] if any(definitions[-1].scope == "module" for definitions in fixtures) else None
