"""The engine process's CPU for each page, on small pages with few links, where stock Scrapy is at its best."""

import argparse

from tests.benchmarks import generated
from tests.benchmarks.contestants import CONTESTANTS
from tests.benchmarks.report import print_table


def row(name, pages):
    label, run = CONTESTANTS[name]
    with generated.serve(1) as web:
        start_up = run(web.seeds[0]).main_cpu
    with generated.serve(pages, fanout=2) as web:
        cost = run(web.seeds[0])
    fetched = len(web.times)
    return {"crawler": label, "pages": fetched, "engine CPU, ms a page": (cost.main_cpu - start_up) / fetched * 1000}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    pages = parser.parse_args().pages
    print_table(f"{__doc__} Start-up is left out.", [row(name, pages) for name in ("ours", "scrapy")])


if __name__ == "__main__":
    main()
