"""Tabs, page buttons and cards: what a press reaches, and that it never writes."""

import json

import pytest

from crawler.addons.render.presses import Access, PressGuard
from crawler.addons.render.subrequests import Subrequest
from crawler.core.errors import FetchError
from crawler.policy.script_requests import server_action_reason
from tests.addons.render.shells import filled
from tests.addons.render.widgets import (
    OPEN_TAB,
    PAGER,
    TABS,
    TURN_PAGE,
    app,
    boats,
    cards,
    incomplete,
    listening,
    rows,
    serve_parts,
)
from tests.addons.support import Together
from tests.support.server import Reply
from tests.support.site import mean_gap

BEHIND_CARDS = ["/pushed", "/assigned", "/opened", "/late", "/one", "/two", *(f"/{x}{n}" for x in "ab" for n in "123")]


@pytest.fixture(scope="module")
def together(module_crawl, module_site, chromium):
    return Together(module_crawl, module_site, many_cards, server_actions, RENDER_TIMEOUT=60)


def many_cards(site):
    site.heard = set()
    site.server.answer = listening(site, site.heard)
    site.add("/", filled("Home", ["/cards", "/redrawn", "/paged-cards", "/shadow", "/unnamed"]))
    serve_parts(site)
    liked = cards("pushed", "assigned", "opened", "late", extra="<button>♥</button>")
    site.add("/cards", app(liked + TABS, OPEN_TAB + """
        const socket = new WebSocket(`ws://${location.host}/ws/cards`);
        const write = (n) => { get("/w" + n); setTimeout(get, 1000, "/w-late"); socket.send("x"); };
        setInterval(() => window.retries && get("/w1"), 30);
        pushed.onclick = () => { write(1); window.retries = true; history.pushState(0, "", "/pushed"); show(""); };
        assigned.onclick = () => { write(2); location.href = "/assigned"; };
        opened.onclick = () => open("/opened");
        late.onclick = () => setTimeout(() => history.pushState(0, "", "/late"), 200);
        for (const like of document.querySelectorAll(".card button"))
          like.onclick = (event) => { event.stopPropagation(); write(3); };"""))  # fmt: skip
    site.add("/panel", Reply("Low at six.", delay=1.2))
    # It draws the other page first, and hears clicks at its root.
    site.add("/redrawn", app(cards("one", "two"), """const list = app.innerHTML; onpopstate = () => show(list);
        app.onclick = ({target}) => { show("<h1>Away</h1>");
          history.pushState(0, "", target.textContent); };"""))  # fmt: skip
    site.add("/paged-cards", app(f"<div id=list>{cards('a1', 'b1')}</div>{PAGER}", """
        list.onclick = ({target}) => location.assign(target.textContent);
        document.querySelector("main nav").onclick = ({target}) =>
          list.innerHTML = list.innerHTML.replace(/(?<=[ab])\\d/g, target.textContent);"""))  # fmt: skip
    more = f"<ul>{rows(1)}</ul><button>Load more</button>"
    site.add("/shadow", app("<x-list id=host></x-list>", f"""const tree = host.attachShadow({{mode: "closed"}});
        tree.innerHTML = {json.dumps(more)}; tree.lastChild.onclick = () =>
          get("/rows?page=2", (html) => {{ tree.firstChild.innerHTML += html;
            tree.lastChild.remove(); }});"""))  # fmt: skip
    site.add("/unnamed", app(f"<ul id=list>{rows(1)}</ul><button id=on>Näytä lisää</button>", """let page = 1;
        on.onclick = () => { get("/w4"); get("/rows?page=" + ++page, (html) => list.innerHTML += html);
          on.disabled = page > 2; };"""))  # fmt: skip
    site.pages(*BEHIND_CARDS)


def test_cards_give_their_addresses_and_send_nothing(together):
    site, run = together[many_cards]

    assert set(BEHIND_CARDS) - set(run.targets) == set()
    assert "Low at six." in run["/cards"]["article"]["text"]
    assert "Away" not in run["/redrawn"]["article"]["text"]
    assert (run["/shadow"]["links"], run["/unnamed"]["links"]) == (boats(1, 2), boats(1, 2, 3))
    assert [target for target in site.targets if target.startswith("/w") and "/ws/" not in target] == []
    assert site.heard == set()
    assert incomplete(together.run) == {}


def test_what_is_out_of_reach_is_named_and_presses_keep_the_pace(crawl, site, chromium):
    site.add("/", filled("Home", ["/posts", "/fetches", "/down", "/long", "/rating"]))
    serve_parts(site)
    longer = PAGER.replace("</nav>", "<button>4</button><button>5</button></nav>")
    site.add("/long", app(f"<ul id=list>{rows(1)}</ul>{longer}", TURN_PAGE))
    listed = f"<ul id=list>{rows(1)}</ul><button id=on>Load more</button>"
    site.add("/posts", app(listed, "on.onclick = () => send('/latest');"))
    site.add("/fetches", app(cards("one", "two"), "one.onclick = two.onclick = () => get('/details');"))
    site.add("/down", app(TABS, OPEN_TAB.replace("/panel", "/missing")))
    site.add("/rating", app("<p><button>1</button><button>2</button></p>", "onclick = () => get('/score?page=2');"))

    run = crawl(site, DOWNLOAD_DELAY=0.4)

    assert incomplete(run) == {"request": ["down", "fetches", "posts"]}
    assert run["/down"]["article"]["text"].endswith("High at noon.")
    assert not {"/latest", "/details", "/score?page=2"}.intersection(site.targets)
    turns = [request for request in site.requests if request.path == "/rows"]
    assert len(turns) == 4
    assert mean_gap(turns) >= 0.4


def server_actions(site):
    code = """const refer = (id) => () => fetch("/", {method: "POST", headers: {"Next-Action": id}, body: "[2]"});
        const more = refer("4a", 0, "getMore"), join = refer("4b", 0, "join");""".replace(", ", ",")
    press = "on.onclick = () => { join(); more().then((r) => r.text()).then((html) => on.outerHTML = html); };"
    page = "<script src=/actions.js></script>" + app("<button id=on>Load more</button>", press)
    site.add("/actions.js", Reply(code, content_type="text/javascript"))
    site.add("/", lambda asked: rows(2) if asked.method == "POST" else page)


def test_a_server_action_is_known_by_the_name_in_its_script(together):
    site, run = together[server_actions]

    assert run["/"]["links"] == boats(2)
    assert [request.headers["Next-Action"] for request in site.requests if request.method == "POST"] == ["4a"]


@pytest.mark.parametrize(
    ("access", "target", "is_sent"),
    [
        (Access.GUARDED, "/care/oak", True),
        (Access.LISTS_ONLY, "/care/oak", False),
        (Access.LISTS_ONLY, "/boats/2?kind=yawl", True),
        (Access.LISTS_ONLY, "/boats/2?kind=yawl&sink=1", False),
        (Access.LISTS_ONLY, "/news?startCursor=x", True),
        (Access.LISTS_ONLY, "/news/page/2", True),
        (Access.BLOCKED, "/boats/2?kind=yawl", False),
    ],
)
def test_a_doubtful_press_may_only_go_on_with_a_list(access, target, is_sent):
    def request(target):
        return Subrequest(f"http://site.test{target}", "GET", {}, b"", "http://site.test/", is_code=False)

    guard = PressGuard()
    guard.admit(request("/boats/1?kind=ketch"))
    guard.access = access

    if is_sent:
        assert guard.admit(request(target)) == request(target)
    else:
        with pytest.raises(FetchError):
            guard.admit(request(target))


def test_a_server_action_is_sent_only_if_its_name_says_that_it_reads():
    reading, others = ["getMore", "loadNextPage"], [None, "default", "subscribe", "getOrCreateCart", "findAndDelete"]

    assert [name for name in reading + others if not server_action_reason(name)] == reading
