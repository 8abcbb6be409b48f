"""Many slow hosts, shared by workers whose concurrency is fixed. Redis is 1 ms away."""

import argparse
import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from crawler.frontier.entry import Entry
from tests.benchmarks import generated
from tests.benchmarks.contestants import crawl
from tests.benchmarks.measure import CommandError, scratch
from tests.benchmarks.relay import relay
from tests.benchmarks.report import print_table
from tests.support.daemons import Redis
from tests.support.parts import Blocking, open_backend

LATENCY = 0.5
IN_FLIGHT = 16
PAGES_PER_HOST = 24


def meters(redis):
    info = redis.client.info("all")
    return {
        "round trips": info.get("cmdstat_evalsha", {}).get("calls", 0),
        "commands": info["total_commands_processed"],
        "Redis CPU, ms": 1000 * (info["used_cpu_user"] + info["used_cpu_sys"]),
        "bytes sent and received": info["total_net_input_bytes"] + info["total_net_output_bytes"],
        "bytes kept": sum(redis.client.memory_usage(key, samples=0) for key in redis.client.scan_iter()),
    }


def share(workers, hosts, *, latency=LATENCY, in_flight=IN_FLIGHT, round_trip=0.001):
    """Returns the crawl's speed, and what each page cost."""
    with (
        scratch() as folder,
        Redis(folder) as redis,
        relay(redis.port, round_trip) as port,
        generated.serve(PAGES_PER_HOST, hosts=hosts, latency=latency) as web,
    ):
        url = redis.url.replace(f":{redis.port}/", f":{port}/")
        options = {"seed": " ".join(web.seeds), "crawl_id": "bench", "REDIS_URL": url, "workers": 1}
        options |= {"CONCURRENT_REQUESTS": in_flight, "DOWNLOAD_DELAY": 0.1}
        feeds = [folder / f"{number}.jsonl" for number in range(workers)]
        before = meters(redis)
        with ThreadPoolExecutor(workers) as threads:
            costs = list(threads.map(lambda feed: crawl(feed, **options), feeds))
        used = {name: value - before[name] for name, value in meters(redis).items()}
        urls = [json.loads(line)["url"] for feed in feeds for line in feed.read_bytes().splitlines()]
    pages = hosts * PAGES_PER_HOST
    if not len(urls) == len(set(urls)) == len(web.times) == pages:
        raise CommandError(f"{pages} pages gave {len(web.times)} requests and {len(urls)} records")
    wall = max(cost.wall for cost in costs)
    speed = {"workers": workers, "pages": pages, "wall, s": wall, "pages/s": pages / wall}
    speed |= {"steady pages/s": web.rate(0.1, 0.9), "workers' CPU, s": sum(cost.cpu for cost in costs)}
    per_page = {"workers": workers, **{name: value / pages for name, value in used.items()}}
    return speed, per_page | {"pages/s that fill one Redis core": 1000 / per_page["Redis CPU, ms"]}


def hold(count):
    with scratch() as folder, Redis(folder) as redis, asyncio.Runner() as runner:
        backend = open_backend(redis=redis)
        store = Blocking(backend.store, backend, runner)
        before = redis.client.info("memory")["used_memory"]
        for start in range(0, count, 1000):
            url = f"https://www.example-{start}.com/articles/2020/a-title-of-some-length-{{:07}}".format
            store.offer([Entry(url(number), 3, url(number // 10)) for number in range(start, start + 1000)])
        each = (redis.client.info("memory")["used_memory"] - before) / store.tally().waiting
        runner.run(backend.finish())
    return {"URLs": count, "characters in each": len(url(0)), "bytes each": each, "URLs per GB": round(1e9 / each, -4)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 4])
    parser.add_argument("--hosts", type=int, default=144)
    parser.add_argument("--urls", type=int, default=200_000)
    arguments = parser.parse_args()
    speeds, costs = zip(*(share(workers, arguments.hosts) for workers in arguments.workers), strict=True)
    print_table(
        f"{__doc__} {arguments.hosts} hosts answer in {LATENCY * 1000:.0f} ms, at the pace of public hosts, and each "
        f"worker has {IN_FLIGHT} requests in flight. The time includes start-up; the steady rate leaves out the "
        "first and last tenth of the pages.",
        [speed | {"times the first": speed["pages/s"] / speeds[0]["pages/s"]} for speed in speeds],
    )
    speed, cost = share(1, arguments.hosts, latency=0, in_flight=256)
    print_table("One worker at default settings, on hosts that answer at once.", [speed])
    costs = [*costs, cost]
    print_table("What each page cost a Redis with no persistence. Commands include those of the script.", costs)
    print_table("Redis's memory for URLs that wait.", [hold(arguments.urls)])


if __name__ == "__main__":
    main()
