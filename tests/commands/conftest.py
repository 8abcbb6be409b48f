import sys
from functools import partial

import pytest

from tests.support.crawl import run_command
from tests.support.processes import SITE_CRAWLER


@pytest.fixture
def run(crawl):
    """Runs a program in the test's folder, away from the checkout."""

    return partial(run_command, cwd=crawl.folder, env=crawl.env, status=0)


@pytest.fixture
def command(run):
    return lambda *words, **more: run(SITE_CRAWLER, *words, **more)


@pytest.fixture
def script(run):
    return lambda source, *arguments: run(sys.executable, "-c", source, *arguments)
