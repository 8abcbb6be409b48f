"""Workers and Redis come and go, and no page is lost."""

import json
from collections import Counter

import pytest

from crawler.config.components import install_components
from crawler.config.options import parse_options
from crawler.core.errors import CrawlError
from tests.support.crawl import read_records
from tests.support.daemons import Redis, free_port
from tests.support.parts import open_backend, settings_with
from tests.support.site import target_of


def recorded(*paths):
    return Counter(target_of(record["url"]) for path in paths for record in read_records(path))


def test_workers_that_are_killed_or_stopped_lose_no_page_and_continue_their_feeds(site, worker):
    everything = site.tree(100)
    site.delay = 0.1
    killed = worker(site, WORKER_TIMEOUT=2)
    killed.reaches(lambda: killed.output.exists() and killed.output.read_bytes().count(b"\n") > 12)
    killed.kill()
    kept = read_records(killed.output)
    with killed.output.open("a") as feed:
        feed.write(json.dumps(kept[0])[:50])
    fetched = len(site.fetched)
    stopped = worker(site, output=killed.output)
    stopped.reaches(lambda: "Working on" in stopped.stderr and len(site.fetched) > fetched + 8)
    stopped.interrupt()
    stopped.fails()

    last = worker(site).succeeds()

    counts = recorded(stopped.output, last.output)
    assert sorted(counts) == everything
    assert stopped.records[: len(kept)] == kept
    assert {target for target, count in counts.items() if count > 1} <= {target_of(record["url"]) for record in kept}


@pytest.mark.parametrize("is_current", [True, False], ids=["append-only file", "old snapshot"])
def test_the_crawl_survives_a_restart_of_redis(site, worker, tmp_path, is_current):
    everything = site.tree(70, fanout=3)
    site.delay = 0.05
    with Redis(tmp_path / "redis", "--appendonly", "yes" if is_current else "no") as redis:
        run = worker(site, REDIS_URL=redis.url)
        run.reaches(lambda: len(site.fetched) > 5)
        redis.client.save()
        run.reaches(lambda: len(site.fetched) > 30)
        redis.kill()
        run.reaches(lambda: "Lost Redis" in run.stderr)
        redis.start()

        assert sorted(recorded(run.succeeds().output)) == everything
    assert is_current or "Out of step" in run.stderr
    assert Redis.PASSWORD not in run.stderr


def test_a_read_only_spell_is_waited_out_while_the_loop_runs(site, worker, tmp_path):
    everything = site.tree(40)
    site.delay = 0.05
    with Redis(tmp_path / "redis") as redis:
        run = worker(site, REDIS_URL=redis.url, LOGSTATS_INTERVAL=0.1)
        run.reaches(lambda: len(site.fetched) > 5)
        redis.client.replicaof("127.0.0.1", redis.port)
        run.reaches(lambda: run.stderr.partition("Lost Redis")[2].count("in the queue") > 3)
        redis.client.replicaof("NO", "ONE")

        assert recorded(run.succeeds().output) == Counter(everything)


def test_ctrl_c_ends_the_wait_for_redis(site, worker, tmp_path):
    site.hub(2000)
    with Redis(tmp_path / "redis") as redis:
        run = worker(site, REDIS_URL=redis.url, DOWNLOAD_DELAY=0.05)
        run.reaches(lambda: len(site.fetched) > 2)
    run.reaches(lambda: "Lost Redis" in run.stderr)

    run.interrupt()

    assert "cannot use Redis" in run.fails().stderr


def test_a_redis_that_may_evict_any_key_is_refused(tmp_path):
    with Redis(tmp_path / "redis", "--maxmemory-policy", "allkeys-lru") as redis:
        open_backend(redis=redis).close()  # It has no limit yet, so it evicts nothing.
        redis.client.config_set("maxmemory", "100mb")

        with pytest.raises(CrawlError, match="noeviction"):
            open_backend(redis=redis)


def test_pages_of_many_hosts_share_their_round_trips(new_site, worker, tmp_path):
    sites = [new_site() for _ in range(16)]
    pages = sum(len(site.tree(12)) for site in sites)
    with Redis(tmp_path / "redis") as redis:
        assert len(worker(*sites, REDIS_URL=redis.url).succeeds().records) == pages
        assert redis.client.info("commandstats")["cmdstat_evalsha"]["calls"] <= 2 * pages


def test_a_second_worker_keeps_off_the_feed_and_lost_keys_stop_the_first(site, worker, redis):
    site.hub(2000)
    run = worker(site, crawl_id="doomed", DOWNLOAD_DELAY=0.05)
    run.reaches(lambda: len(site.fetched) > 2)

    assert "in use by another crawl" in worker(site, crawl_id="doomed", output=run.output).fails().stderr

    redis.client.unlink(*redis.client.keys("site-crawler:doomed:*"))
    assert "has lost the crawl doomed" in run.fails().stderr


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ({"JOBDIR": "job"}, {}, "JOBDIR cannot be used"),
        ({}, {"mirror": "copy"}, "mirror cannot be used"),
        ({}, {"index": "site.db"}, "index cannot be used"),
        ({"REDIS_URL": ""}, {}, "crawl_id needs"),
    ],
)
def test_what_cannot_be_shared_is_named(tmp_path, monkeypatch, settings, arguments, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("REDIS_URL", raising=False)
    settings = settings_with(**{"REDIS_URL": "redis://:hunter2@redis.test"} | settings)

    with pytest.raises(CrawlError, match=cause) as refusal:
        install_components(settings, parse_options({"crawl_id": "ours", **arguments}), None)

    assert "hunter2" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"JOBDIR": "{folder}/job"}, "JOBDIR cannot be used"),
        ({"REDIS_URL": "redis://:hunter2@127.0.0.1:{port}"}, "cannot use Redis at 127.0.0.1:"),
        ({"REDIS_URL": "redis://:hunter2/x@127.0.0.1:{port}"}, "bad REDIS_URL"),
    ],
)
def test_what_cannot_be_shared_is_refused_at_the_start(site, worker, tmp_path, options, cause):
    run = worker(site, **{name: value.format(folder=tmp_path, port=free_port()) for name, value in options.items()})

    [line] = run.fails().stderr.splitlines()
    assert cause in line
    assert "hunter2" not in line
    assert (site.requests, [path.name for path in tmp_path.iterdir()]) == ([], ["run-0"])
