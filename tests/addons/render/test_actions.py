"""A rendered page's scripts change nothing."""

import json

import pytest

from tests.addons.render.shells import content, filled, shell, shows
from tests.addons.render.widgets import (
    app,
    cards,
    check_tabs_and_page_buttons,
    incomplete,
    listening,
    tabs_and_page_buttons,
    with_button,
)
from tests.addons.support import Together
from tests.support.crawl import wait_until
from tests.support.server import Reply

LOGIN = '{"Cookie": "session=1"}'
SEND = """function send(method, url, body, then) {
  var request = new XMLHttpRequest();
  request.open(method, url);
  request.onload = function () { if (then) then(request.responseText); };
  request.send(JSON.stringify(body));
}"""


@pytest.fixture(scope="module")
def logged_in(module_crawl, module_site, renderer):
    sites = writing_scripts, drawn_control, tabs_and_page_buttons, leading_cards
    return Together(module_crawl, module_site, *sites, headers=LOGIN, text_format="plain", RENDER_TABS=2, **renderer)


def writing_scripts(site):
    site.page("/", ["/app", "/posts-form", "/gets-form", "/leaves", "/more"])
    site.add("/app", shell(SEND + """
        send("POST", "/graphql", {query: "mutation { deletePost(id: 1) }"});
        send("POST", "/api/notes", {text: "Hello"}); send("PUT", "/api/search", {});
        get("/post.php?action=trash&post=1"); get("/hop");
        send("POST", "/graphql", {query: "{ posts { title } }"}, show);"""))  # fmt: skip
    site.add("/graphql", content("Read"))
    site.redirect("/hop", "/logout")
    for method in ("post", "get"):
        form = f"<form method={method} action=/notes><input name=text value=Hello><button>Go</button></form>"
        submit = "document.forms[0].submit(); document.querySelector('button').click();"
        site.add(f"/{method}s-form", filled(method, code=submit, body=form))
    site.add("/leaves", shell("location.href = '/wiki?action=rollback';"))
    site.add("/more", with_button("More", "get('/pressed');"))


def test_with_a_login_scripts_only_read(logged_in):
    site, run = logged_in[writing_scripts]

    pages = {"/app": "Read", "/posts-form": "post", "/gets-form": "get", "/more": "More"}
    assert [target for target, name in pages.items() if not shows(run[target], name)] == []
    assert set(site.fetched) == {"/", "/leaves", "/hop", "/graphql", *pages}
    assert not any(b"mutation" in request.body for request in site.requests)


def test_with_a_login_a_socket_only_listens(crawl, site, new_site, chromium):
    """Two hosts serve the same page, and the login is for one of them."""
    anonymous, heard = new_site(), {}
    for host in (site, anonymous):
        host.server.answer = listening(host, heard.setdefault(host, set()))
        talk = "const talk = (path) => { const s = new WebSocket(`ws://HOST/${path}`); s.onopen = () => s.send('x'); };"
        talk = talk.replace("HOST", host.origin.removeprefix("http://"))
        host.add("/worker.js", Reply(talk + "talk('ws/worker');", content_type="text/javascript"))
        host.add("/", shell(f"""{talk} talk("ws/page"); new Worker("/worker.js");
            new Worker(URL.createObjectURL(new Blob([{json.dumps(talk)}, "talk('ws/blob')"])));
            const frame = document.body.appendChild(document.createElement("iframe"));
            frame.contentWindow.eval({json.dumps(talk)} + "talk('ws/frame')");
            get("/slow", show);"""))  # fmt: skip
    site.add("/slow", lambda _: Reply(content("Home", [anonymous.url()]), delay=1))
    anonymous.add("/slow", lambda _: wait_until(lambda: len(heard[anonymous]) == 4, timeout=15) or content("Other"))

    crawl(site, scope="any", headers=LOGIN, ALLOWED_NETWORKS="127.0.0.0/8", RENDER_TABS=1)

    assert heard == {site: set(), anonymous: {"/ws/page", "/ws/worker", "/ws/blob", "/ws/frame"}}


def drawn_control(site):
    site.add("/", shell('get("/view", show);'))
    site.add("/view", content("Home", ["/oak"]) + '<a class="btn" href="/kiinnita/7">Kiinnitä</a>')
    site.page("/oak")


def test_with_a_login_controls_that_a_script_draws_are_left_alone(logged_in):
    site, _ = logged_in[drawn_control]

    assert set(site.fetched) == {"/", "/view", "/oak"}


def test_the_action_and_the_control_are_counted(logged_in):
    assert logged_in.run.skipped == {"action": 1, "control": 1, "scope": 18}  # The lists link to 18 boats.


def test_tabs_and_page_buttons_are_pressed_even_with_a_login(logged_in):
    check_tabs_and_page_buttons(*logged_in[tabs_and_page_buttons])


def leading_cards(site):
    site.add("/", filled("Cards", ["/cards"]))
    site.add("/cards", app(cards("one", "two"), "one.onclick = two.onclick = () => location.assign('/inside');"))


def test_with_a_login_cards_are_named_and_not_pressed(logged_in):
    _, run = logged_in[leading_cards]

    assert shows(run["/"], "Cards")
    assert (run.targets, incomplete(logged_in.run)) == (["/", "/cards"], {"login": ["cards", "more"]})
