import subprocess
import urllib.request
from importlib.util import find_spec

import pytest

from tests.support.crawl import wait_until, without_proxies
from tests.support.daemons import free_port
from tests.support.needs import require, shared


@pytest.fixture(scope="session")
def splash():
    """The URL of a real Splash server."""
    require(find_spec("scrapy_splash"), "the extra `splash`")
    program = shared("splash/serve")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def answers():
        assert server.poll() is None, "Splash did not start"
        try:
            return opener.open(f"{url}/_ping").close() is None
        except OSError:
            return False

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, str(port)], env=without_proxies(), **quiet) as server:
        try:
            wait_until(answers)
            yield url
        finally:
            server.kill()


@pytest.fixture(scope="session", params=["chromium", "splash"])
def renderer(request):
    """The settings for each of the two renderers."""
    url = request.getfixturevalue(request.param)
    return {"SPLASH_URL": url} if url else {}
