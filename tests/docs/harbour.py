"""The sites that the manual's examples crawl."""

from urllib.parse import parse_qsl

from tests.support.pages import html
from tests.support.server import Reply, redirect

MENU = '<nav><a href="/">Home</a> <a href="/docs/">Handbook</a> <a href="/shop/rope">Shop</a></nav>'
PAGES = {
    "/": (
        "Harbour Office",
        "<p>We look after forty berths and the slipway. Visitors should read the handbook before they arrive.</p>"
        '<p>See also the <a href="/fees">harbour fees</a> and <a href="/private/plans">our plans</a>.</p>',
    ),
    "/docs/": (
        "Handbook",
        '<p>Start with <a href="tides">the tides</a>, learn <a href="knots">two knots</a>, and then read how to '
        '<a href="mooring">moor your boat</a> at the quay.</p>',
    ),
    "/docs/tides": ("Tides", "<p>High water comes twice a day. The range is four metres at springs.</p>"),
    "/docs/knots": (
        "Knots",
        '<p>Two knots will do for most days.</p><h2 id="bowline">Bowline</h2>'
        "<p>Tie a bowline for a loop that will <em>not</em> slip.</p>"
        '<h2 id="cleat-hitch">Cleat hitch</h2>'
        "<ol><li>Take a turn round the base.</li><li>Cross over twice.</li></ol>",
    ),
    "/docs/mooring": ("Mooring", "<p>Come in slowly against the stream, and leave slack for low water.</p>"),
}
ROPE = (
    '<p class="price">€{price}</p><button>Add to basket</button><p>Ten metres of three-strand polyester.</p>'
    '<img src="/rope.svg" alt="A coil of rope">'
    '<div class="reviews"><p class="review" data-stars="5"><span class="author">Ann</span>: It holds.</p></div>'
)
APP = """<!doctype html><title>Berths</title><div id="root"></div><script>
fetch("/api/berths").then(answer => answer.json()).then(berths => {
  root.innerHTML = `<main><h1>Berths</h1><p>These are free tonight: ${berths.join(", ")}.</p></main>`
})</script>"""
LOGIN_FORM = """<!doctype html><title>Log in</title><h1>Log in</h1>
<form method="post"><input name="user"><input name="password" type="password"><button>Log in</button></form>"""
SESSION = "session=4f9c1e7ab2d84c06"


def page(title, content):
    return (
        f'<!doctype html><html lang="en"><title>{title} | Harbour Office</title>'
        f'<link rel="stylesheet" href="/site.css">{MENU}'
        f"<main><h1>{title}</h1>{content}</main><footer>© Harbour Office</footer></html>"
    )


def publish(proxy):
    # The rope gets dearer with each visit, so each crawl has a change to find.
    _harbour(proxy.site("example.test", tls=True), prices=[19, 24, 27])
    _harbour(proxy.site("staging.example.test", tls=True), prices=[27]).add(
        "/docs/mooring", Reply("<h1>Not found</h1>", 404)
    )
    _members(proxy.site("members.example.test", tls=True))
    app = proxy.site("app.example.test", tls=True)
    app.add("/", APP)
    app.add("/api/berths", Reply('["A4", "B7", "C1"]', content_type="application/json"))
    proxy.site("docs.python.test", tls=True).page("/3/")
    chat = proxy.site("chat.test")
    chat.add("/hook", Reply("Sent"))
    return chat


def build_folder(folder):
    """What a site builder wrote, with one link broken."""
    folder.mkdir()
    (folder / "index.html").write_text(html("Home", ["about", "prices.pdf"]))
    (folder / "about.html").write_text(html("About", ["/"]))


def _harbour(site, prices):
    for path, (title, content) in PAGES.items():
        site.add(path, page(title, content))
    site.add("/shop/rope", *(page("Mooring rope", ROPE.format(price=price)) for price in prices))
    site.add("/rope.svg", Reply('<svg xmlns="http://www.w3.org/2000/svg"/>', content_type="image/svg+xml"))
    site.add("/site.css", Reply("main { max-width: 40em }", content_type="text/css"))
    site.robots("User-agent: *\nDisallow: /private/\n")
    return site


def _members(site):
    def log_in(request):
        if dict(parse_qsl(request.body.decode())) == {"user": "ann", "password": "correct horse"}:
            return redirect("/", headers={"Set-Cookie": SESSION})
        return LOGIN_FORM

    def for_members(content):
        return lambda request: content if SESSION in request.headers.get("Cookie", "") else redirect("/login")

    site.add("/login", log_in)
    site.add("/", for_members(html("Members", ["/minutes", "/logout"])))
    site.add("/minutes", for_members(html("Minutes", ["/"])))
