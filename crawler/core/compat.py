"""Every private name of a library that we use. tests/core/test_compat.py checks each."""

import argparse
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from protego import Protego
from protego._utils import _quote_path
from pydispatch import dispatcher
from scrapy import Request, Spider
from scrapy.core.downloader import _DELAY_DEADLINE_META_KEY, _STAMPED_SLOT_META_KEY, _start_delay_countdown
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object


def wake(engine: ExecutionEngine) -> None:
    """Have the engine ask its scheduler again. Left alone, it would sleep for 5 s."""
    if engine._slot:
        engine._slot.nextcall.schedule()


def has_requests_in_hand(engine: ExecutionEngine) -> bool:
    """Whether a request is anywhere between the scheduler and the end of its callback's output."""
    return bool(engine._slot and engine._slot.inprogress)


def allow_late_items(scraper: Scraper) -> None:
    """Once the scraper has closed, each further item would fire its `closing` again, which raises."""
    if scraper.slot:
        scraper.slot.closing = None


def stop_weighing_responses(manager: DownloaderMiddlewareManager) -> None:
    """It would track each response's size after every middleware, for a limit that `Backlog` keeps instead."""
    vars(manager)["_count_response_size"] = lambda response, request: None


def has_listeners(manager: SignalManager, signal: object) -> bool:
    """Asking is cheaper than sending. Listeners to any sender or any signal count too."""
    for sender in (manager.sender, dispatcher.Any):
        connected = dispatcher.connections.get(id(sender))
        if connected and (signal in connected or dispatcher.Any in connected):
            return True
    return False


class RuleSpider(CrawlSpider):
    """A `CrawlSpider` with public names for its hooks."""

    @property
    def bound_rules(self) -> list[Rule]:
        """The rules, with methods in place of the names of methods."""
        return self._rules

    @property
    def rule_callbacks(self) -> dict[str, Any]:
        """The `callback` and `errback` of a request that a rule made."""
        return {"callback": self._callback, "errback": self._errback}

    def follow_links(self, response: Response) -> Iterable[Request | None]:
        return super()._requests_to_follow(response)

    def _requests_to_follow(self, response: Response) -> Iterable[Request | None]:
        return self.follow_links(response)


def offer_only_command(name: str, command: object) -> None:
    """`scrapy.cmdline.execute` would import every command, with Twisted's web client and unittest, to run one."""
    from scrapy import cmdline

    vars(cmdline)["_get_commands_dict"] = lambda settings, inproject: {name: command}


def command_names(settings: Settings) -> list[str]:
    """Scrapy's own, the project's, and those of any plug-in."""
    from scrapy import cmdline

    return list(cmdline._get_commands_dict(settings, inproject=True))


def flags_of(parser: argparse.ArgumentParser) -> list[str]:
    return list(parser._option_string_actions)


class RunsSpider(ABC):
    """For a subclass of the command `runspider`."""

    @abstractmethod
    def run_spider(self, spider: Any, options: argparse.Namespace) -> None: ...

    def _run_crawler(self, spidercls: Any, opts: argparse.Namespace) -> None:
        self.run_spider(spidercls, opts)


class SavesState(ABC):
    """For a subclass of the extension `SpiderState`."""

    @abstractmethod
    def save_state(self, spider: Spider) -> None: ...

    def _persist_state(self, spider: Spider) -> None:
        self.save_state(spider)


class ExportsFeeds(ABC):
    """For a subclass of the extension `FeedExporter`, which keeps a slot for each feed and only logs its failures."""

    slots: list[Any]
    feeds: dict[str, dict[str, Any]]
    settings: Settings

    @abstractmethod
    def note_unstored(self, uri: str, cause: str) -> None: ...

    def select_slots(self, is_wanted: Callable[[Any], bool] = bool) -> list[Any]:
        return list(filter(is_wanted, self.slots))

    def take_slots(self, is_wanted: Callable[[Any], bool] = bool) -> list[Any]:
        """These get no more items, and are not stored."""
        taken = self.select_slots(is_wanted)
        self.slots = [slot for slot in self.slots if slot not in taken]
        return taken

    @contextmanager
    def exporting_only_to(self, slot: Any) -> Iterator[None]:
        """For a slot that was taken. Afterwards it is back among the others."""
        others, self.slots = self.slots, [slot]
        try:
            yield
        finally:
            self.slots = others + self.slots

    async def _export_item(self, item: Any, spider: Spider) -> None:
        """Scrapy stops at the first feed that fails, which would cost the others this item."""
        errors = []
        for slot in self.select_slots():
            self.slots.remove(slot)
            with self.exporting_only_to(slot):
                try:
                    await super()._export_item(item, spider)  # type: ignore[misc]
                except Exception as error:  # noqa: BLE001
                    errors.append(error)
        if errors:
            raise errors[0]

    def _load_components(self, setting_prefix: str) -> dict[str, Any]:
        """Scrapy would import the exporters of all formats."""
        if setting_prefix != "FEED_EXPORTERS":
            return super()._load_components(setting_prefix)  # type: ignore[misc, no-any-return]
        paths, formats = self.settings.getwithbase(setting_prefix), (feed.get("format") for feed in self.feeds.values())
        return {name: load_object(paths[name]) for name in formats if name and paths[name]}

    def _get_storage(self, uri: str, feed_options: dict[str, Any]) -> Any:
        storage = super()._get_storage(uri, feed_options)  # type: ignore[misc]
        store = storage.store

        async def store_or_tell(file: Any) -> None:
            try:
                await ensure_awaitable(store(file))
            except FileExistsError:  # `_skip` is called next.
                raise
            except Exception as error:
                self.note_unstored(uri, str(error))
                raise

        storage.store = store_or_tell
        return storage

    def _skip(self, slot: Any) -> None:
        self.note_unstored(slot.uri, "it exists, and the feed's mode is 'create'")
        super()._skip(slot)  # type: ignore[misc]


def take_delay(request: Request) -> float:
    """The seconds that are left of the meta key `delay`, which the engine turns into a deadline."""
    if "delay" in request.meta:
        _start_delay_countdown(request)
    countdown = request.meta.pop(_DELAY_DEADLINE_META_KEY, None)
    return max(min(countdown[0], countdown[1] - time.time()), 0) if countdown else 0


def own_slot(request: Request) -> str | None:
    """The `download_slot` that the user has set. Any other request is given its host's name, as in Scrapy."""
    meta = request.meta
    slot: str | None = meta.get("download_slot")
    if slot is not None and slot != meta.get(_STAMPED_SLOT_META_KEY):
        return slot
    meta["download_slot"] = meta[_STAMPED_SLOT_META_KEY] = urlparse_cached(request).hostname or ""
    return None


def set_environment_proxy(request: Request, proxy: str) -> None:
    """Marked as Scrapy marks its own choice from the environment, so that a redirect chooses again."""
    request.meta.update(proxy=proxy, _scheme_proxy=True)


def forget_environment_proxy(request: Request) -> None:
    """Undo the choice from the environment, which holds for one scheme and host only."""
    if request.meta.pop("_scheme_proxy", False):
        request.meta.pop("proxy", None)
        request.headers.pop("Proxy-Authorization", None)


def first_matching_rule(robots: Protego, url: str, agent: str) -> tuple[str, str] | None:
    """Its field and its pattern."""
    group, path = robots._get_matching_rule_set(agent), _quote_path(url)
    matching = (rule for rule in (group._rules if group else ()) if rule.value.match(path))
    return next(((rule.field, rule.value._pattern) for rule in matching), None)
