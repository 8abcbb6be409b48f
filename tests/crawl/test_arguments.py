"""Seeds, bad arguments and the exit status."""

import pytest

from tests.support.pages import prose
from tests.support.server import Reply

EARLIER_OUTPUT = '{"url": "from an earlier crawl"}\n'


@pytest.fixture
def earlier_output(crawl):
    path = crawl.folder / "out.jsonl"
    path.write_text(EARLIER_OUTPUT)
    return path


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"scoep": "path"}, ["scoep", "scope"]),
        ({"order": "bredth"}, ["bredth", "breadth"]),
        ({"deny": "(unclosed"}, ["deny"]),
        ({"workers": "many"}, ["workers"]),
        ({"headers": "[1, 2]"}, ["headers"]),
        ({"seeds_file": "no-such-seeds.txt"}, ["no-such-seeds.txt"]),
    ],
)
def test_bad_argument_is_refused_in_one_line_before_anything_happens(site, crawl, earlier_output, arguments, named):
    site.page("/")

    run = crawl.start(site, articles=crawl.folder / "articles", **arguments).fails()

    [line] = run.stderr.splitlines()
    assert all(word in line for word in named), line
    assert site.requests == []
    assert earlier_output.read_text() == EARLIER_OUTPUT
    assert not (crawl.folder / "articles").exists()


@pytest.mark.parametrize("seeds", [[], ["file://{folder}/out.jsonl"]], ids=["no seed", "file URL"])
def test_a_web_seed_is_required(crawl, earlier_output, seeds):
    run = crawl.start(*(seed.format(folder=crawl.folder) for seed in seeds)).fails()

    [line] = run.stderr.splitlines()
    assert "seed" in line
    assert earlier_output.read_text() == EARLIER_OUTPUT


def test_site_that_is_down_fails_the_crawl_and_spares_the_output(site, crawl, earlier_output):
    site.stop()

    run = crawl.start(site, RETRY_BACKOFF=0.01).fails()

    assert site.address in run.stderr
    assert earlier_output.read_text() == EARLIER_OUTPUT


def test_seed_that_answers_only_errors_fails_the_crawl_and_spares_the_output(site, crawl, earlier_output):
    site.add("/", Reply("Broken", 500))

    run = crawl.start(site, RETRY_BACKOFF=0.01).fails()

    assert "500" in run.stderr
    assert earlier_output.read_text() == EARLIER_OUTPUT


def test_one_good_seed_is_enough_and_the_output_is_replaced(site, new_site, crawl, earlier_output):
    site.page("/")
    down = new_site()
    down.stop()

    run = crawl(down, site, RETRY_BACKOFF=0.01)

    assert run.urls == [site.url(), down.url()]
    assert run[site.url()]["error"] is None
    assert run[down.url()]["error"]


def test_unwritable_output_fails_the_crawl(site, crawl):
    site.page("/")
    (crawl.folder / "a-file").touch()

    run = crawl.start(site, output="a-file/out.jsonl").fails()

    assert "a-file" in run.stderr


def test_output_that_fills_the_disk_fails_the_crawl(site, crawl):
    for target in site.hub(12)[1:]:
        site.page(target, text=prose(target, 20_000))
    run = crawl.start(site)

    run.fill_disk_at(1_000_000)

    assert "out.jsonl" in run.fails().stderr


def test_many_seeds_are_each_fetched_once_at_depth_zero(site, crawl):
    site.page("/a", ["/b", "/c"])
    site.pages("/b", "/c", "/d")
    seeds_file = crawl.folder / "seeds.txt"
    seeds_file.write_text(f"{site.url('/d')}\n\n  {site.url('/a')}  \n")

    run = crawl(f"{site.url('/a')}\n\t{site.url('/b')} {site.url('/a#top')}", seeds_file=seeds_file)

    assert run.column("depth") == {"/a": 0, "/b": 0, "/c": 1, "/d": 0}
    assert sorted(site.fetched) == ["/a", "/b", "/c", "/d"]


@pytest.mark.parametrize(("name", "separator"), [("seeds.csv", ";"), ("seeds.tsv", "\t")])
def test_seeds_file_as_a_spreadsheet_saves_it(site, crawl, name, separator):
    site.pages("/a", "/b?x=1,2")
    rows = [
        ["Client", "Website", "Notes"],
        ["Müller, Inc.", site.url("/a"), '"two\nlines"'],
        ["", "", ""],
        ["Other", f'"{site.url("/b?x=1,2")}"', "3.5"],
    ]
    seeds_file = crawl.folder / name
    seeds_file.write_text("\r\n".join(separator.join(row) for row in rows), encoding="utf-8-sig")

    assert crawl(seeds_file=seeds_file).targets == ["/a", "/b?x=1,2"]


def test_bare_host_means_https(proxy, crawl):
    proxy.site("bare.test", tls=True).page("/")

    assert crawl("bare.test", render="never").urls == ["https://bare.test/"]
