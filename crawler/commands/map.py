"""`map`: a site's URLs."""

import argparse

from crawler.config.job_file import JobFile
from crawler.console.flags import REQUEST_ARGUMENTS, CrawlingCommand, with_seeds
from crawler.console.running import run_crawl


class Command(CrawlingCommand):
    example = "https://example.com/docs/ --scope path > urls.txt"
    common = ("limit", "depth", "scope")
    explained = ("allow", "deny", "render", *REQUEST_ARGUMENTS)
    default_feed = "urls"

    def syntax(self) -> str:
        return "URL [options]"

    def short_desc(self) -> str:
        return "List a site's URLs, from its sitemaps or else from its links"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        return [parser.add_argument("--links", action="store_true", help="follow links even if there is a sitemap")]

    def part_of_job(self, job: JobFile) -> JobFile:
        return job.without_outputs()

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.spiders.map import MapSpider

        self.require_seeds(args, opts, "give a URL")
        opts.spargs = with_seeds(opts.spargs, args) | {"follows_links": opts.links}
        run_crawl(self, MapSpider, opts)
