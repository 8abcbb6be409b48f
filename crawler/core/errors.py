"""The errors that users read, as one line and never as a traceback."""


class CrawlError(Exception):
    """The crawl cannot start or go on."""


class FetchError(Exception):
    """One URL gave nothing usable. The message becomes its record's `error`."""

    def __init__(self, cause: str, *, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class TransientError(FetchError):
    """Another try may work."""


class UnreachableError(TransientError):
    """No connection could be made."""
