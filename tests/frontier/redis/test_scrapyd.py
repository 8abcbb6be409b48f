"""The project, deployed as an egg to real scrapyd nodes."""

import json
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from tests.extract.test_article import news_page
from tests.support.crawl import read_records, wait_until, without_proxies
from tests.support.daemons import Scrapyd
from tests.support.needs import ROOT


@pytest.fixture(scope="module")
def nodes(tmp_path_factory, redis):
    folder = tmp_path_factory.mktemp("scrapyd")
    checkout = folder / "checkout"  # A copy, since the build leaves files behind.
    shutil.copytree(ROOT / "crawler", checkout / "crawler", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml", "scrapy.cfg", "setup.py"):
        shutil.copy(ROOT / name, checkout)
    with (
        Scrapyd(folder / "one", "items_dir = items\njobs_dir = jobs", REDIS_URL=redis.url) as one,
        Scrapyd(folder / "two", REDIS_URL=redis.url) as two,
    ):
        for node in (one, two):
            config = (ROOT / "scrapy.cfg").read_text().replace("http://127.0.0.1:6800/", node.url)
            (checkout / "scrapy.cfg").write_text(config)
            egg = [] if node is one else ["--egg", next(one.folder.rglob("eggs/*/*.egg"))]
            command = [Path(sys.executable).with_name("scrapyd-deploy"), *egg]
            answer = subprocess.check_output(command, cwd=checkout, env=without_proxies(), text=True)
            assert '"status": "ok"' in answer
        yield one, two


def test_the_egg_holds_all_the_project_and_is_all_that_a_node_has(nodes):
    node = nodes[0]
    [egg] = node.folder.glob("eggs/crawler/*.egg")
    files = (path for path in (ROOT / "crawler").rglob("*.*") if path.suffix != ".pyc")

    assert {str(path.relative_to(ROOT)) for path in files} <= set(zipfile.ZipFile(egg).namelist())
    assert subprocess.run([node.python, "-c", "import crawler"], cwd=node.folder, capture_output=True).returncode


def test_a_job_takes_arguments_and_settings_and_its_report_comes_from_the_egg(nodes, site):
    node = nodes[0]
    site.tree(9)
    site.add("/p1", news_page())  # This one needs the article model.

    items, log = node.finish(node.schedule(seed=site.url(), text_format="plain", setting="DEPTH_LIMIT=1"))

    records = read_records(items)
    assert [(record["error"], bool(record["article"])) for record in records] == [(None, True)] * 5
    assert "5 pages in" in log.read_text()
    assert "items_dir, which replaces any FEEDS" in log.read_text()
    report = [node.python, "-m", "scrapyd.runner", "report", items, "-o", "report.html"]
    subprocess.run(report, cwd=node.folder, env={"SCRAPY_PROJECT": "crawler"}, check=True)
    assert site.url("/p1") in (node.folder / "report.html").read_text()


def test_two_nodes_share_a_crawl_and_one_finishes_it_when_the_other_is_cancelled(nodes, site, redis):
    everything, joined = site.tree(70), threading.Event()
    site.hold("/", joined)
    cancelling = threading.Event()
    for number in range(35, 70):
        site.hold(f"/p{number}", cancelling)
    site.delay = 0.1
    manual = (ROOT / "docs/deploy.md").read_text()
    assert "items_dir =" not in manual
    feeds = json.loads(re.search(r"'setting=FEEDS=(.*)'", manual)[1]) | {"llms.txt": {}}
    jobs = [
        node.schedule(seed=site.url(), crawl_id="two-nodes", setting=f"FEEDS={json.dumps(feeds)}") for node in nodes
    ]
    wait_until(lambda: redis.client.hlen("site-crawler:two-nodes:workers") == 2)
    joined.set()
    wait_until(lambda: len(site.fetched) > 30)

    nodes[0].ask("cancel", project="crawler", job=jobs[0])
    cancelling.set()

    (cancelled, log), (_, other_log) = (node.finish(job) for node, job in zip(nodes, jobs, strict=True))
    finished = nodes[1].folder / f"items/{jobs[1]}.jsonl"
    assert site.origin in (nodes[1].folder / "llms.txt").read_text()
    assert "items_dir" not in other_log.read_text()
    urls = [[record["url"] for record in read_records(items)] for items in (cancelled, finished)]
    assert all(urls)
    assert sorted(urls[0] + urls[1]) == sorted(map(site.url, everything))
    assert "Stopped with" in log.read_text()
    assert redis.PASSWORD not in log.read_text() + nodes[0].log.read_text()
