"""Outputs that a worker cannot simply append to."""

import json

from tests.support.site import target_of


def test_a_killed_worker_writes_its_feed_even_after_the_others_have_finished(site, worker, tmp_path):
    everything = site.tree(80)
    site.delay = 0.05
    killed = worker(site, output="a.json", WORKER_TIMEOUT=1)
    killed.reaches(lambda: len(site.fetched) > 40)
    killed.kill()
    other = worker(site, output="b.json").succeeds()

    again = worker(site, output="a.json").succeeds()

    first, second = (json.loads(run.output.read_text()) for run in (again, other))
    assert first
    assert sorted(target_of(record["url"]) for record in first + second) == everything
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {"a.json", "b.json"}
    assert "has finished" in worker(site, output="a.json").fails().stderr
