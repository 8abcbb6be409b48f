"""The log of `site-crawler`: plain sentences, unless the user asks for a log file or a format."""

import logging

from scrapy import LogRootFormatter
from scrapy.settings import Settings

_ASKS_FOR_SCRAPYS = ("LOG_FILE", "LOG_FORMAT", "LOG_DATEFORMAT")


class PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802 - the library's name
        return record.message if record.levelno == logging.INFO else f"{record.levelname.lower()}: {record.message}"


def choose_formatter(settings: Settings) -> logging.Formatter:
    """The value of `LOG_ROOT_FORMATTER`."""
    is_asked = any(settings.getpriority(name) and settings[name] for name in _ASKS_FOR_SCRAPYS)
    return LogRootFormatter(settings) if is_asked else PlainFormatter()
