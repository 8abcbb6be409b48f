"""Scrapy's settings that mean nothing here, because the crawler does their component's job in its own way."""

import logging

from scrapy.settings import BaseSettings

from crawler.config.dialect import named, option
from crawler.config.settings import is_changed

logger = logging.getLogger(__name__)

_NAMES_BY_REASON = {
    "each host's pace adapts by itself, and {delay} is its least gap": """
        AUTOTHROTTLE_DEBUG AUTOTHROTTLE_ENABLED AUTOTHROTTLE_MAX_DELAY AUTOTHROTTLE_START_DELAY
        AUTOTHROTTLE_TARGET_CONCURRENCY DOWNLOAD_DELAY_JITTER RANDOMIZE_DOWNLOAD_DELAY""",
    "use CONCURRENT_REQUESTS_PER_DOMAIN": "CONCURRENT_REQUESTS_PER_IP",
    "the crawler keeps its own queue; {order} sets the order": """
        DEPTH_PRIORITY SCHEDULER_DEBUG SCHEDULER_DISK_QUEUE SCHEDULER_MEMORY_QUEUE SCHEDULER_PRIORITY_QUEUE
        SCHEDULER_START_DISK_QUEUE SCHEDULER_START_MEMORY_QUEUE""",
    "a redirect or a retry goes first in its host's queue": "REDIRECT_PRIORITY_ADJUST RETRY_PRIORITY_ADJUST",
    "a refresh target is followed as a link": """
        METAREFRESH_ENABLED METAREFRESH_IGNORE_TAGS METAREFRESH_MAXDELAY METAREFRESH_SCRIPTING""",
    "redirects are followed as in a browser": "REDIRECT_HTTP_CODES",
    "a page that fails for good gets a record": "RETRY_GIVE_UP_LOG_LEVEL",
    "up to five encodings are undone, within DOWNLOAD_MAXSIZE": "COMPRESSION_MAX_ENCODINGS",
    "robots.txt is read by the crawler's own rules": "ROBOTSTXT_PARSER",
    "a job is saved at least every two seconds": "JOBDIR_SYNC_EVERY",
    "the command `explain` says why a URL was not fetched": "DUPEFILTER_DEBUG",
    "use RESPONSE_MAX_ACTIVE_SIZE": "RESPONSE_ROUGH_SIZE SCRAPER_SLOT_MAX_ACTIVE_SIZE",
    "copying a whole meta is safe here": "META_COPY_WARN_SKIP_KEYS",
    "only http(s) is fetched": "FTP_PASSIVE_MODE FTP_PASSWORD FTP_USER",
}
UNUSED = {name: reason for reason, names in _NAMES_BY_REASON.items() for name in names.split()}
# These work with another download handler.
UNUSED_BY_OUR_HANDLER = """DNS_RESOLVER DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_CLIENT_TLS_METHOD
    DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING HTTP2_MAX_FRAME_SIZE HTTPX_HTTP2_ENABLED RETRY_EXCEPTIONS
    TWISTED_DNS_RESOLVER""".split()  # noqa: SIM905


def warn_of_unused_settings(settings: BaseSettings) -> None:
    unused = UNUSED | dict.fromkeys(UNUSED_BY_OUR_HANDLER, "it applies only to another download handler")
    for name, reason in unused.items():
        if is_changed(settings, name):
            spelled = reason.format(delay=named("delay"), order=option("order", "depth"))
            logger.warning("%s has no effect in this spider: %s", named(name), spelled)
