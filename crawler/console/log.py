"""The log. Under `site-crawler` it is plain sentences, unless the user asks for a log file or a format."""

import logging
from pathlib import Path

from scrapy import LogRootFormatter
from scrapy.settings import Settings

from crawler.console.exits import exit_with
from crawler.core.files import check_writable

_ASKS_FOR_SCRAPYS = ("LOG_FILE", "LOG_FORMAT", "LOG_DATEFORMAT")


class PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802 - the library's name
        return record.message if record.levelno == logging.INFO else f"{record.levelname.lower()}: {record.message}"


def prepare_log(settings: Settings) -> None:
    """Scrapy would meet a bad level or file with a traceback."""
    if isinstance(level := settings["LOG_LEVEL"], str) and level not in logging.getLevelNamesMapping():
        exit_with(f"bad log level {level!r}; choose from ERROR, WARNING, INFO, DEBUG", status=2)
    if file := settings["LOG_FILE"]:
        try:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            check_writable(Path(file))
        except OSError as error:
            exit_with(f"cannot write the log {file}: {error.strerror}", status=2)


def choose_formatter(settings: Settings) -> logging.Formatter:
    """The value of `LOG_ROOT_FORMATTER`."""
    is_asked = any(settings.getpriority(name) and settings[name] for name in _ASKS_FOR_SCRAPYS)
    return LogRootFormatter(settings) if is_asked else PlainFormatter()
