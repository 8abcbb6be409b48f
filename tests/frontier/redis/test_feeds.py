"""Outputs that a worker cannot simply append to."""

import json
import threading
from functools import partial

from tests.addons.warc.test_crawl import read
from tests.support.site import target_of


def test_a_killed_worker_writes_its_feed_even_after_the_others_have_finished(site, worker, redis, tmp_path):
    everything = site.tree(80)
    site.delay = 0.05
    site.hold("/p79", released := threading.Event())
    warcs = [tmp_path / "archives" / f"{name}.warc.gz" for name in "ab"]
    worker = partial(worker, crawl_id="spooled")
    killed = worker(site, output="a.json", warc=warcs[0], WORKER_TIMEOUT=1)
    # A page is held until it has been committed.
    killed.reaches(lambda: len(site.fetched) > 40 and redis.client.hlen("site-crawler:spooled:held") < 20)
    killed.kill()
    released.set()
    other = worker(site, output="b.json", warc=warcs[1]).succeeds()

    again = worker(site, output="a.json", warc=warcs[0]).succeeds()

    first, second = (json.loads(run.output.read_text()) for run in (again, other))
    assert first
    assert sorted(target_of(record["url"]) for record in first + second) == everything
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {"a.json", "b.json"}
    assert {target for warc in warcs for target, _ in read(warc)["response"]} >= set(everything)
    assert "has finished" in worker(site, output="a.json", warc=warcs[0]).fails().stderr
