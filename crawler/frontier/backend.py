"""All that differs between a crawl in one process and a crawl that workers share. It is chosen once."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from scrapy import Request

from crawler.core.notes import Notes
from crawler.frontier.custody import Custody
from crawler.frontier.hosts import HostQueue, Turns
from crawler.frontier.robots_cache import SharedRobots
from crawler.frontier.store import Store

SPOOL_ID_SIZE = 16  # A spool starts with so many random bytes, which tell it from every other.


class RequestCodec(Protocol):
    """Keeps a user's own request, with its callback and meta, while its URL waits."""

    def encode(self, request: Request) -> bytes: ...

    def decode(self, data: bytes) -> Request | None:
        """None if the request is lost to this process."""

    def discard(self, data: bytes) -> None:
        """It will not be decoded."""


class Backend(Protocol):
    """Building one opens or joins the crawl, and raises CrawlError if that belongs to other arguments."""

    name: str  # For messages, as in "the job in FOLDER".
    token: str  # The same in every run of this crawl, and in no other.
    is_durable: bool  # Whether the crawl outlives this process.
    store: Store
    notes: Notes
    turns: Turns
    codec: RequestCodec
    custody: Custody
    robots: SharedRobots

    @property
    def has_begun(self) -> bool:
        """Whether a seed has been fetched: in this run, in an earlier one, or by another worker."""

    def recover_file(self, path: Path, whole_length: Callable[[], int], *, overwrite: bool) -> bool:
        """Whether the crawl goes on from what an output file holds. Raises CrawlError if it cannot use the file."""

    def recover_spool(self, path: Path) -> int:
        """How much of the spool was committed. Raises CrawlError if that has been lost."""

    def begin(self) -> None:
        """A seed has been fetched."""

    def commit(self, lengths: Mapping[str, int], *, is_last: bool) -> None:
        """Make what was settled final. The output files are on disk, with these lengths."""

    async def keep_in_touch(self, hosts: HostQueue) -> None:
        """Until it is cancelled, show that this worker lives, and wake the hosts for which others have found URLs."""

    async def finish(self) -> str | None:
        """Wait until every call has taken effect. Returns a line for the summary, if there is one."""

    def close(self) -> None:
        """What was not committed waits again."""
