import pytest

from tests.report.support import chromium as launched


@pytest.fixture(scope="module")
def browser(chromium):
    with launched() as browser:
        yield browser
