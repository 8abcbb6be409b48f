"""Generated sites of any size and latency, from a server that costs next to no CPU."""

import asyncio
import contextlib
import random
import resource
import threading
import time
from dataclasses import dataclass, field

from tests.support.pages import anchors, html, prose
from tests.support.server import Reply

SENTENCES = [prose(number, 15) for number in range(5000)]
MENU_LINKS = 10


def target(number):
    return f"/articles/{number}" if number else "/"


@dataclass
class Web:
    """The same tree of pages on each host. Every page has an article of 300 words and a common menu."""

    pages: int
    fanout: int = 10
    latency: float = 0
    seeds: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # when each page was asked for

    def page(self, host, number):
        sentences = random.Random(f"{host}/{number}").choices(SENTENCES, k=20)
        paragraphs = "".join(f"<p>{' '.join(sentences[at : at + 4])}</p>" for at in range(0, 20, 4))
        first = number * self.fanout + 1
        children = range(first, min(first + self.fanout, self.pages))
        return html(
            f"Article {number}",
            map(target, range(min(MENU_LINKS, self.pages))),
            main=f"<article><h1>Article {number}</h1>{paragraphs}</article>",
            footer=anchors(map(target, children)),
        )

    def reply(self, host, path):
        number = "0" if path == "/" else path.removeprefix("/articles/")
        if not number.isdigit():
            return Reply(status=404)
        self.times.append(time.monotonic())
        return Reply(self.page(host, int(number)))

    def rate(self, start, end):
        """Pages a second between two points of the crawl, given as shares of its pages."""
        first, last = (round(share * (len(self.times) - 1)) for share in (start, end))
        return (last - first) / (self.times[last] - self.times[first])


class Connection(asyncio.Protocol):
    def __init__(self, web):
        self.web, self.unread = web, b""

    def connection_made(self, transport):
        self.transport, self.host = transport, transport.get_extra_info("sockname")[0]

    def data_received(self, data):
        *requests, self.unread = (self.unread + data).split(b"\r\n\r\n")
        for request in requests:
            [response] = self.web.reply(self.host, request.split(b" ", 2)[1].decode()).wire()
            asyncio.get_running_loop().call_later(self.web.latency, self.transport.write, response)


@contextlib.contextmanager
def serve(pages, *, hosts=1, **shape):
    """Serve a `Web` of `pages` pages on each of `hosts` loopback addresses."""
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, min(most, 8 * hosts)), most))
    web, loop = Web(pages, **shape), asyncio.new_event_loop()
    addresses = [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(hosts)]
    server = loop.run_until_complete(loop.create_server(lambda: Connection(web), addresses, 0, backlog=1024))
    web.seeds = sorted("http://{}:{}/".format(*listener.getsockname()) for listener in server.sockets)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield web
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()
