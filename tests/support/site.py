"""A website that a test builds page by page, and that remembers what it was asked."""

import itertools
import re
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support.pages import html
from tests.support.server import Raw, Reply, Server, redirect, reserve
from tests.support.tls import self_signed

NOT_FOUND = Reply("<title>Not found</title><h1>Not found</h1>", 404)


def target_of(url):
    """The path and query, as a request line holds them."""
    return re.sub(r"^https?://[^/]*", "", url)


def mean_gap(requests):
    """For requests that were sent only once the first was answered, this is never less than the gap that was kept.

    The gap before the second is not counted, since the first may have been held up on its way.
    """
    return (requests[-1].time - requests[0].time) / (len(requests) - 2)


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    time: float  # by time.monotonic()
    in_flight: int  # requests that the site had not begun to answer, this one included

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


class Site:
    """A route's answer is HTML, a `Reply`, a `Raw`, or a function from the `Request` to one of these."""

    def __init__(self, address="127.0.0.1", *, tls=None, name=None):
        self.address, self.port = address, 0
        self.delay = 0  # seconds before every answer
        self.requests = []
        self._tls = tls
        self._exact, self._patterns = {}, []
        self._in_flight = 0
        self._lock = threading.Lock()
        self._reserved = ExitStack()
        self.start()
        self.name = name or address
        self.origin = f"{'https' if tls else 'http'}://{name or f'{address}:{self.port}'}"

    def start(self):
        """Listen; after `stop`, on the same port again."""
        self._reserved.close()
        self._stopped = threading.Event()
        self.server = Server((self.address, self.port), self.answer, self._tls)
        self.port = self.server.server_address[1]

    def stop(self):
        """Refuse connections. The port stays taken, or another test's site might answer them."""
        self.close()
        self._reserved.enter_context(reserve(self.address, self.port))

    def close(self):
        self._reserved.close()
        self._stopped.set()
        self.server.stop()

    def url(self, target="/"):
        return self.origin + target

    def add(self, target, *answers):
        """Give the answers in turn, and the last one from then on."""
        early = iter(answers[:-1])
        self._exact[target] = lambda request: next(early, answers[-1])

    def hold(self, target, event):
        """Keep the target's answer back until the event is set."""
        answer = self._exact[target]
        self._exact[target] = lambda request: event.wait() and answer

    def route(self, pattern, answer):
        """Answer every target that matches the whole pattern and has no answer of its own."""
        self._patterns.append((re.compile(pattern), answer))

    def page(self, target, links=(), *, delay=0, headers=None, **content):
        """Add a page with prose of its own."""
        body = html(content.pop("title", f"Page {target} of {self.name}"), links, **content)
        self.add(target, Reply(body, delay=delay, headers=headers or {}))

    def pages(self, *targets):
        for target in targets:
            self.page(target)

    def hub(self, count):
        """Add a home page that links to `count` others, and return the targets of all, sorted."""
        leaves = [f"/p{number}" for number in range(count)]
        self.page("/", leaves)
        self.pages(*leaves)
        return sorted(["/", *leaves])

    def tree(self, count, fanout=4):
        """Add `count` pages, each linking to its children and home, and return their targets, sorted."""
        targets = ["/", *(f"/p{number}" for number in range(1, count))]
        for number, target in enumerate(targets):
            self.page(target, ["/", *targets[number * fanout + 1 : (number + 1) * fanout + 1]])
        return sorted(targets)

    def redirect(self, target, location, status=302, **options):
        self.add(target, redirect(location, status, **options))

    def robots(self, text, **options):
        self.add("/robots.txt", Reply(text, content_type="text/plain", **options))

    def drip(self, piece, pause=0):
        """A body that repeats `piece` for as long as the client listens."""
        while not self._stopped.wait(pause):
            yield piece

    @property
    def targets(self):
        return [request.target for request in self.requests]

    @property
    def page_requests(self):
        """All requests but the two that a crawler makes unprompted."""
        return [request for request in self.requests if request.target not in {"/robots.txt", "/sitemap.xml"}]

    @property
    def fetched(self):
        return [request.target for request in self.page_requests]

    def requests_for(self, target):
        return [request for request in self.requests if request.target == target]

    def answer(self, exchange):
        target = target_of(exchange.path)
        with self._lock:
            self._in_flight += 1
            request = Request(
                exchange.command, target, exchange.headers, exchange.body, time.monotonic(), self._in_flight
            )
            self.requests.append(request)
        reply = self._reply_to(request)
        self._stopped.wait(self.delay + reply.delay)
        # Before sending: a client that has its answer may be back before this thread runs again.
        with self._lock:
            self._in_flight -= 1
        exchange.send(reply)

    def _reply_to(self, request):
        matching = (answer for pattern, answer in self._patterns if pattern.fullmatch(request.target))
        answer = self._exact.get(request.target) or next(matching, NOT_FOUND)
        while callable(answer):
            answer = answer(request)
        return answer if isinstance(answer, Reply | Raw) else Reply(answer)


class Sites:
    """Makes sites and stops them. Crawls that run with `env` trust their certificates."""

    def __init__(self, folder, env):
        self._folder, self._env = folder, env
        self._addresses = (f"127.0.0.{number}" for number in itertools.count(2))
        self.made = []

    def new(self, address=None, *, name=None, tls=False, trusted=True):
        address, context = address or next(self._addresses), None
        if tls:
            with tempfile.TemporaryDirectory() as keys:
                context, certificate = self_signed(name or address, Path(keys))
        if tls and trusted:
            with (self._folder / "trusted.pem").open("ab") as bundle:
                bundle.write(certificate)
            self._env["SSL_CERT_FILE"] = bundle.name
        self.made.append(Site(address, tls=context, name=name))
        return self.made[-1]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for site in self.made:
            site.close()
