import os
import shutil
import sys
from importlib.util import find_spec

import hypothesis
import pytest

# Or each run would compile all the tests again, and each crawl the whole package.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
pytest.register_assert_rewrite("tests.support")

from tests.support.crawl import Crawl, without_proxies  # noqa: E402
from tests.support.daemons import Redis  # noqa: E402
from tests.support.needs import require  # noqa: E402
from tests.support.proxy import Proxy  # noqa: E402
from tests.support.site import Sites  # noqa: E402

pytest_plugins = ["tests.support.plugin"]
hypothesis.settings.load_profile("ci")  # The same examples each time, and no deadline.


@pytest.fixture
def env():
    """The environment of this test's crawls."""
    return without_proxies()


@pytest.fixture
def crawl(tmp_path, env):
    with Crawl(tmp_path, env) as runner:
        yield runner


@pytest.fixture(scope="module")
def module_crawl(tmp_path_factory):
    """Like `crawl`, for a fixture that crawls once for several tests."""
    with Crawl(tmp_path_factory.mktemp("crawl")) as runner:
        yield runner


@pytest.fixture(scope="module")
def module_site(module_crawl):
    """Like `new_site`, for `module_crawl`."""
    with Sites(module_crawl.folder, module_crawl.env) as sites:
        yield sites.new


@pytest.fixture
def new_site(tmp_path, env):
    """Makes sites, each on a loopback address of its own unless one is given."""
    with Sites(tmp_path, env) as sites:
        yield sites.new


@pytest.fixture
def site(new_site):
    return new_site("127.0.0.1")


@pytest.fixture
def proxy(env, new_site):
    """A proxy that this test's crawls go through; `proxy.site("shop.test")` puts a site behind it."""
    proxy = Proxy(new_site)
    env |= {"http_proxy": proxy.url, "https_proxy": proxy.url}
    yield proxy
    proxy.server.stop()


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    require(find_spec("scrapy_playwright") and shutil.which("chromium"), "Chromium and the extra `render`")
