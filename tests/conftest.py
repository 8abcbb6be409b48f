import itertools
import shutil
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.crawl import Crawl  # noqa: E402
from tests.support.daemons import Redis  # noqa: E402
from tests.support.needs import require  # noqa: E402
from tests.support.proxy import Proxy  # noqa: E402
from tests.support.site import Site  # noqa: E402
from tests.support.tls import self_signed  # noqa: E402


@pytest.fixture
def crawl(tmp_path):
    runner = Crawl(tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def new_site(crawl, tmp_path_factory):
    """Makes sites, each on a loopback address of its own unless one is given."""
    sites = []
    addresses = (f"127.0.0.{number}" for number in itertools.count(2))

    def make(address=None, *, name=None, tls=False, trusted=True):
        address, context = address or next(addresses), None
        if tls:
            context, certificate = self_signed(name or address, tmp_path_factory.mktemp("tls"))
        if tls and trusted:
            with (crawl.folder / "trusted.pem").open("ab") as bundle:
                bundle.write(certificate)
            crawl.env["SSL_CERT_FILE"] = bundle.name
        sites.append(Site(address, tls=context, name=name))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()


@pytest.fixture
def site(new_site):
    return new_site("127.0.0.1")


@pytest.fixture
def proxy(crawl, new_site):
    """A proxy that this test's crawls go through; `proxy.site("shop.test")` puts a site behind it."""
    proxy = Proxy(new_site)
    crawl.env |= {"http_proxy": proxy.url, "https_proxy": proxy.url}
    yield proxy
    proxy.server.stop()


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def chromium():
    require(find_spec("scrapy_playwright") and shutil.which("chromium"), "Chromium and the extra `render`")
