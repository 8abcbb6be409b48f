"""Looks at a page's script files before a browser is started, which costs far more."""

import asyncio
import re

from crawler.addons.render.subrequests import Answer, Subrequest, Subrequests, describe_failure
from crawler.core.errors import FetchError
from crawler.core.urls import origin_of, web_url
from crawler.extract.parsed import Gap

_MOST_REDIRECTS = 5
_IMPORTS = re.compile(rb"""import\s*[("'{*]|import \w+ from""")


class NoScriptsError(FetchError):
    """None of a page's script files can be had. The message names the first."""


async def may_fill(gap: Gap, page: str, subrequests: Subrequests, seconds: float) -> bool:
    """Whether a browser may fill the page's empty part. The script files stay in the cache for it."""
    if not gap.files:
        return True
    downloads = [asyncio.ensure_future(_download(url, page, subrequests)) for url in gap.files]
    names = b"|".join(re.escape(name.encode(errors="replace")) for name in gap.names)
    mention = re.compile(rb"""["'`#.](?:%b)(?![\w-])|\b(?:%b)\.(?:inner|text|append|insert|onclick)""" % (names, names))
    takes_any_code = gap.is_whole_page or not gap.names
    try:
        for download in asyncio.as_completed(downloads, timeout=seconds):
            code = await download
            if isinstance(code, bytes) and (takes_any_code or _IMPORTS.search(code) or mention.search(code)):
                return True
    except TimeoutError:
        return True
    finally:
        for download in downloads:
            download.cancel()
    if gap.is_whole_page:
        raise NoScriptsError(str(downloads[0].result()))
    return False


async def _download(url: str, page: str, subrequests: Subrequests) -> bytes | str:
    """The code, or why there is none."""
    answer: Answer | None = None
    for _ in range(_MOST_REDIRECTS):
        referrer = page.partition("#")[0] if origin_of(url) == origin_of(page) else f"{origin_of(page)}/"
        asked = Subrequest(url, "GET", {"Accept": "*/*", "Referer": referrer}, b"", page, is_code=True)
        try:
            answer = await subrequests.fetch(asked)
        except FetchError as error:
            return describe_failure(url, str(error))
        location = answer.headers.get("Location") if 300 <= answer.status < 400 else None
        if not (location and (target := web_url(location.decode(errors="replace"), url))):
            break
        url = target
    assert answer is not None
    if answer.status >= 300:
        return describe_failure(url, f"HTTP {answer.status}")
    # Many servers answer with their home page for a file that they lack.
    is_page = answer.body[:100].lstrip().lower().startswith((b"<!doctype", b"<html"))
    return describe_failure(url, "not a script") if is_page else answer.body
