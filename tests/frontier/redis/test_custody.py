import asyncio
import time
from contextlib import closing

import pytest

from crawler.frontier.backends.redis.custody import RedisCustody
from tests.support.parts import open_backend


@pytest.mark.parametrize(("seconds", "has_run_out"), [(14, False), (16, True)])
def test_a_claim_on_a_record_runs_out_after_15_seconds(monkeypatch, seconds, has_run_out):
    with closing(open_backend()) as backend:
        one, other = RedisCustody(backend.notes), RedisCustody(backend.notes)
        monkeypatch.setattr(time, "time", lambda: 1_000)
        assert asyncio.run(one.claim(1))

        monkeypatch.setattr(time, "time", lambda: 1_000 + seconds)
        assert asyncio.run(other.claim(1)) is has_run_out
