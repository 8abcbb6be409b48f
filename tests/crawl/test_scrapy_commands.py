"""The project is an ordinary Scrapy project to the commands and spiders that are not ours."""

from tests.support.crawl import SCRAPY, read_records, run_command
from tests.support.processes import SITE_CRAWLER

OWN_SPIDER = """
import dataclasses
from crawler.items import Page
from crawler.spiders.site import SiteSpider

@dataclasses.dataclass(kw_only=True)
class Headed(Page):
    heading: str | None

class Own(SiteSpider):
    name = "own"
    tag = "h2"
    custom_settings = {"ITEM_PIPELINES": {}}

    def parse_page(self, response):
        yield self.page(response, Headed, heading=response.css(f"{self.tag}::text").get())
"""


def test_shell_works_with_scrapys_own_components(site):
    site.page("/", title="Front")

    done = run_command(SCRAPY, "shell", site.url(), "-c", "response.css('title::text').get()", status=0)

    assert done.stdout.strip() == "Front"


def test_a_subclass_in_a_file_adds_its_own_fields_and_arguments_from_any_folder(site, tmp_path):
    site.page("/", ["/copy"], title="Front", text="The same few words.")
    site.page("/copy", title="Front", text="The same few words.")
    (tmp_path / "own.py").write_text(OWN_SPIDER)
    words = "runspider", "own.py", "-a", f"seed={site.url()}", "-a", "tag=h1", "-O", "o.jsonl"

    run_command(SITE_CRAWLER, *words, cwd=tmp_path, status=0)

    records = read_records(tmp_path / "o.jsonl")
    assert [(record["heading"], record["duplicate_of"]) for record in records] == [
        ("Front", None),
        ("Front", site.url()),
    ]
