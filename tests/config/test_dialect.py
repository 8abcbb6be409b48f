"""Messages spell an option as the user would, and what they spell can be typed back."""

import ast
import re
import shlex
import tomllib

import pytest

from crawler.config.arguments import ARGUMENTS, GROUPS
from crawler.config.dialect import Dialect, Style, named, option, speaking
from crawler.config.job_file import read_job_file
from crawler.config.options import parse_options
from crawler.config.parsing import parse_argument
from crawler.config.remedies import remedy_for
from crawler.console.strays import why_no_url
from crawler.core.errors import CrawlError
from crawler.core.reasons import Skip
from crawler.output.summary import refused_lines, stop_notice

SCRAPY, FLAGS, PYTHON = map(Dialect, (Style.SCRAPY, Style.FLAGS, Style.PYTHON))
TOOL = Dialect(Style.TOOL).adding(["limit", "scope"], Style.TOOL)
FILE = FLAGS.over_file("job.toml", ["limit", "force", "ROBOTSTXT_OBEY"])


@pytest.mark.parametrize(
    ("dialect", "limit", "force", "robots"),
    [
        (SCRAPY, "-s CLOSESPIDER_PAGECOUNT=0", "-a force=REGEX", "-s ROBOTSTXT_OBEY=False"),
        (FLAGS, "raise --limit", "--force REGEX", "-s ROBOTSTXT_OBEY=False"),
        (PYTHON, "raise limit", "force=REGEX", "settings={'ROBOTSTXT_OBEY': False}"),
        (TOOL, "raise limit", "", "the server's setting ROBOTSTXT_OBEY=False"),
        (
            FILE,
            "raise limit in job.toml",
            "force = REGEX in job.toml",
            "ROBOTSTXT_OBEY = false under [settings] in job.toml",
        ),
    ],
)
def test_a_remedy_is_in_the_users_words(dialect, limit, force, robots):
    with speaking(dialect):
        assert [remedy_for(each) for each in (Skip.PAGE_LIMIT, Skip.ACTION, Skip.ROBOTS)] == [limit, force, robots]


@pytest.mark.parametrize(
    ("dialect", "foreign"),
    [(SCRAPY, r"--\w"), (FLAGS, r"-a |LIMIT=0 |JOBDIR"), (PYTHON, r"-[as] |--\w"), (TOOL, r"-[as] |--\w")],
)
def test_no_remedy_speaks_another_dialect(dialect, foreign):
    with speaking(dialect):
        assert not re.search(foreign, "\n".join(map(remedy_for, Skip)))


def test_the_spelling_whose_value_wins_is_the_one_shown():
    by_flag = SCRAPY.adding(["limit"], Style.FLAGS).over_file("job.toml", ["limit", "DEPTH_LIMIT"])
    with speaking(by_flag):
        assert [named("limit"), named("depth"), named("job")] == ["--limit", "DEPTH_LIMIT in job.toml", "JOBDIR"]
    with speaking(by_flag.adding(["CLOSESPIDER_PAGECOUNT"], Style.SCRAPY)):
        assert option("limit", 9) == "-s CLOSESPIDER_PAGECOUNT=9"


@pytest.mark.parametrize("pattern", [r"^/a\.b/[^/]+$", '/it\'s "x"\\d', "/ü|$HOME `x`", "-a force={0}"])
def test_a_value_can_be_typed_back(pattern):
    spelled = []
    for dialect in (SCRAPY, FLAGS, PYTHON, FILE):
        with speaking(dialect):
            spelled.append(option("force", pattern))

    assert shlex.split(spelled[0]) == ["-a", f"force={pattern}"]
    assert shlex.split(spelled[1]) == ([f"--force={pattern}"] if pattern[0] == "-" else ["--force", pattern])
    assert ast.literal_eval(spelled[2].removeprefix("force=")) == pattern
    assert tomllib.loads(spelled[3].removesuffix(" in job.toml")) == {"force": pattern}


def test_text_from_a_site_is_not_respelled():
    with speaking(FLAGS):
        assert "  /-a scope=x/{limit}/JOBDIR  --force x" in refused_lines(
            Skip.ACTION, [(1, "/-a scope=x/{limit}/JOBDIR", "x")]
        )
        assert stop_notice("shutdown", 3, {}, is_durable=False).endswith("With --job FOLDER it could go on.")


@pytest.mark.parametrize(
    ("dialect", "arguments", "message"),
    [
        (FLAGS, {"revisit_after": "7d"}, "--revisit-after needs an index to remember pages in: add --index FILE"),
        (SCRAPY, {"revisit_after": "7d"}, "revisit_after needs an index to remember pages in: add -a index=FILE"),
        (PYTHON, {"about": "tides", "order": "depth"}, "about chooses the order: leave out order='depth'"),
        (SCRAPY.adding(["job"], Style.SCRAPY), {"job": "x"}, "unknown argument 'job'; use -s JOBDIR=FOLDER"),
        (FLAGS.adding(["limit"], Style.SCRAPY), {"limit": "2"}, "unknown argument 'limit'; use --limit N"),
        (PYTHON, {"limt": 2}, "unknown argument 'limt'; did you mean 'limit'?"),
        (PYTHON, {"allow": ["/a", "/b"]}, "allow takes one value, and no list: join the patterns with |"),
        (PYTHON, {"cookies": {"id": "secret"}}, "cookies takes a path, and no table"),
        (PYTHON, {"warc": True}, "warc takes a path, not true or false: keep a web archive"),
    ],
)
def test_a_mistake_is_named_in_the_users_words(dialect, arguments, message):
    with speaking(dialect), pytest.raises(CrawlError) as raised:
        parse_options(arguments)

    assert str(raised.value) == message


def test_job_delay_and_user_agent_are_keys_of_a_file(tmp_path):
    file = tmp_path / "job.toml"
    file.write_text('job = "j"\ndelay = 0.00001\nuser_agent = "me/1"\nscope = "site"')

    job = read_job_file(file)

    assert job.settings == {"JOBDIR": str(tmp_path / "j"), "DOWNLOAD_DELAY": 0.00001, "USER_AGENT": "me/1"}
    with speaking(job.dialect()), pytest.raises(CrawlError, match=re.escape(f"bad scope in {file}: 'site'")):
        parse_argument("scope", job.arguments["scope"])


def test_each_argument_is_in_one_group_of_the_help():
    assert sorted(name for group in GROUPS.values() for name in group.__annotations__) == sorted(ARGUMENTS)


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("limit=2", "--limit N"),
        ("DOWNLOAD_DELAY=2", "-s DOWNLOAD_DELAY=VALUE"),
        ("job.toml", "--config job.toml"),
        ("urls.txt", "--seeds-file urls.txt"),
        ("out.jsonl", "-O"),
        ("page.html", "extract"),
    ],
)
def test_a_word_that_has_lost_its_flag_is_no_host(word, advice):
    with speaking(FLAGS):
        assert advice in why_no_url(word)


@pytest.mark.parametrize(
    "url", ["a.test", "a.test/llms.txt", "a.test?f=x.json", "localhost:80/a.xml", "intranet/a.html", "http://a.json"]
)
def test_a_url_needs_no_scheme(url):
    assert why_no_url(url) is None
