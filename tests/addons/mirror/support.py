"""Small files to serve, and ways to read a mirror back that share no code with the crawler."""

import base64
import contextlib
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import lxml.html

from tests.addons.render.shells import content, shell
from tests.support.crawl import read_records
from tests.support.server import Reply

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)


def image(label=""):
    """A valid PNG that ends with its label."""
    return Reply(PIXEL + label.encode(), content_type="image/png")


def css(text, **options):
    return Reply(text, content_type=options.pop("content_type", "text/css"), **options)


def script(text):
    return Reply(text, content_type="text/javascript")


def serve_images(site, pattern=r".*\.png(\?.*)?"):
    site.route(pattern, lambda request: image(request.target))


def serve_app(site):
    """An app at /app/ that empties its page as it starts. Its links lead to a script's redirect, and to a route."""
    start = """show(''); var route = location.hash === '#/route';
        if (location.pathname === '/app/leaves') location.replace('/app/');
        else get(route ? '/route-data' : '/data', show);"""
    site.route("/app/.*", shell(start))
    site.add("/data", content("App", ["/app/leaves", "#/route"]) + "<img src=/late.png>")
    site.add("/route-data", content("Route", ["#/"]))


def values(file, path):
    """What an XPath finds in a saved page."""
    return lxml.html.fromstring(file.read_bytes()).xpath(path)


def follow(file, href):
    """The file that a browser would open, which must be there."""
    url = urlsplit(urljoin(file.as_uri(), href))
    assert url.scheme == "file", href
    assert not href.startswith("/"), href
    target = Path(unquote(url.path))
    assert target.is_file(), f"{href} in {file} leads nowhere"
    return target


def files(folder):
    """The mirror's content by path, less its own bookkeeping."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        str(path): (folder / path).read_bytes() for path in paths if path.parts[0] not in {".mirror", "failed.jsonl"}
    }


def failures(folder):
    return {urlsplit(row["url"]).path: row["error"] for row in read_records(folder / "failed.jsonl")}


@contextlib.contextmanager
def browser_tab(browser, proxy):
    """A tab for which every host beyond 127.0.0.1 is behind the test's proxy."""
    with browser.new_context(proxy={"server": proxy.url, "bypass": "127.0.0.1"}) as context:
        yield context.new_page()


def visit(tab, url):
    """Open a page, and return the file names of what it failed to load."""
    failed = set()
    listeners = {
        "requestfailed": lambda request: "ABORTED" in request.failure or failed.add(request.url),
        "response": lambda response: response.status < 400 or failed.add(response.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(url)
    tab.evaluate("document.fonts.ready.then(() => null)")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    return {Path(urlsplit(url).path).name for url in failed}
