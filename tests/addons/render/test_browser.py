from types import SimpleNamespace

import pytest
from scrapy.settings import Settings

from crawler.addons.render import browser


@pytest.mark.parametrize(("cores", "given", "tabs"), [(2, 0, 3), (64, 0, 8), (2, 20, 20)])
def test_tabs_follow_the_cores_up_to_a_limit(monkeypatch, cores, given, tabs):
    monkeypatch.setattr(browser, "usable_cores", lambda: cores)
    crawler = SimpleNamespace(settings=Settings({"RENDER_TABS": given}))

    assert browser.Browser(crawler, None, None).tab_count == tabs
