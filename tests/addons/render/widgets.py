"""Pages with tabs, page buttons, cards and sockets."""

import base64
import hashlib
import json

from tests.addons.render.shells import filled, shell
from tests.support.pages import prose
from tests.support.server import Raw, Reply

TABS = """<div role=tablist><button role=tab aria-selected=false>Ebb</button>
    <button role=tab aria-selected=true>Flood</button></div><div role=tabpanel id=panel>High at noon.</div>"""
OPEN_TAB = """document.querySelector("[role=tab]").onmousedown = function () {
    send("/panel"); get("/panel", function (text) { panel.textContent = text; }); };"""
PAGER = "<nav><button aria-current=page>1</button><button>2</button><button>3</button></nav>"
TURN_PAGE = """[].forEach.call(document.querySelectorAll("main nav button"), function (button) {
    function fill(html) { list.innerHTML = html; }
    button.onclick = function () { get("/rows?page=" + button.textContent, fill); };
});"""


def rows(page):
    return "".join(f"<li><a href=http://other.test/{page}{n}>Boat {page}{n}</a> is in port</li>" for n in "ab")


def boats(*pages):
    return [f"http://other.test/{page}{n}" for page in pages for n in "ab"]


def cards(*names, extra=""):
    return "".join(f"<div class=card id={name} style=cursor:pointer><h2>{name}</h2>{extra}</div>" for name in names)


def app(markup, code):
    page = f"<main><h1>Harbour</h1><p>{prose(markup)}</p>{markup}</main>"
    send = "function send(url) { var r = new XMLHttpRequest(); r.open('POST', url); r.send('seen=1'); }"
    return shell(f"{send} show({json.dumps(page)}); {code}")


def serve_parts(site):
    site.route(r"/rows\?.*", lambda asked: Reply(rows(asked.query["page"])))
    site.add("/panel", "Low at six.")
    site.add("/tabs", app(TABS, OPEN_TAB))
    site.add("/pager", app(f"<ul id=list>{rows(1)}</ul>{PAGER}", TURN_PAGE))


def incomplete(run):
    """The paths that the summary names, by a word of each cause."""
    lines = [line for line in run.stderr.splitlines() if "may be incomplete" in line]
    return {
        word: sorted(url.rpartition("/")[2] for url in line.rpartition(": ")[2].split("; "))
        for line in lines
        for word in ("request", "login", "away", "long")
        if word in line
    }


def with_button(name, action, label="Load more"):
    return filled(name, code=f"""
        var count = 0, button = document.querySelector("article").appendChild(document.createElement("button"));
        button.textContent = "{label}";
        function add(html) {{ button.insertAdjacentHTML("beforebegin", html); }}
        button.onclick = function () {{ {action} }};""")  # fmt: skip


def socket_saying(text):
    """Accepts a WebSocket, and sends one message of 126 bytes or more."""

    def answer(request):
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        head = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %b\r\n\r\n"
        return Raw(head % accept + b"\x81\x7e" + len(text.encode()).to_bytes(2) + text.encode())

    return answer


def listening(site, heard):
    """Accepts sockets under /ws/, and notes the paths of those that send a text message."""

    def answer(exchange):
        if not exchange.path.startswith("/ws/"):
            return site.answer(exchange)
        exchange.send(socket_saying("." * 126)(exchange))
        if exchange.rfile.read(1) == b"\x81":
            heard.add(exchange.path)
        return None

    return answer


def tabs_and_page_buttons(site):
    site.add("/", filled("Tabs", ["/tabs", "/pager", "/two-lists", "/routed"]))
    serve_parts(site)
    lists = "".join(f"<section id={name}><ul>{rows(name + '1')}</ul>{PAGER}</section>" for name in "xy")
    site.add("/two-lists", app(lists, """x.onclick = y.onclick = function (event) {
        var list = this.firstChild;
        get("/rows?page=" + this.id + event.target.textContent, function (html) { list.innerHTML = html; });
    };"""))  # fmt: skip
    route = """document.querySelector("main nav").onclick = function (event) {
        history.pushState(0, "", "?page=" + event.target.textContent); list.innerHTML = ""; };"""
    site.route(r"/routed.*", lambda asked: app(f"<ul id=list>{rows(asked.query.get('page', 1))}</ul>{PAGER}", route))


def check_tabs_and_page_buttons(site, run):
    """Of a crawl in plain text."""
    assert run["/tabs"]["article"]["text"].endswith("Flood\n\nHigh at noon.\n\nEbb\n\nLow at six.")
    assert run["/pager"]["links"] == boats(1, 2, 3)
    assert run["/two-lists"]["links"] == boats("x1", "x2", "x3", "y1", "y2", "y3")
    assert run["/routed"]["links"] == [*boats(1), site.url("/routed?page=2"), site.url("/routed?page=3")]
    assert set(boats(3)) < set(run["/routed?page=3"]["links"])
    assert {request.method for request in site.requests} == {"GET"}
