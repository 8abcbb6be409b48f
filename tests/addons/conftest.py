import os

import pytest

from crawler.core.files import cache_folder
from tests.report.support import chromium as launched

# Each browser comes with Playwright's driver, which would compile its JavaScript anew.
os.environ.setdefault("NODE_COMPILE_CACHE", str(cache_folder() / "node-bytecode"))


@pytest.fixture(scope="module")
def browser(chromium):
    with launched() as browser:
        yield browser
