"""A rendered page's scripts change nothing."""

from tests.render.shells import content, filled, shell, shows
from tests.render.test_lists import with_button

SEND = """function send(method, url, body, then) {
  var request = new XMLHttpRequest();
  request.open(method, url);
  request.onload = function () { if (then) then(request.responseText); };
  request.send(JSON.stringify(body));
}"""


def test_with_a_login_scripts_only_read(crawl, site, renderer):
    site.page("/", ["/app", "/posts-form", "/gets-form", "/leaves", "/more"])
    site.add("/app", shell(SEND + """
        send("POST", "/graphql", {query: "mutation { deletePost(id: 1) }"});
        send("POST", "/api/notes", {text: "Hello"}); send("DELETE", "/api/notes/1"); send("PUT", "/api/search", {});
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

    run = crawl(site, headers='{"Cookie": "session=1"}', RENDER_TABS=2, **renderer)

    pages = {"/app": "Read", "/posts-form": "post", "/gets-form": "get", "/more": "More"}
    assert [target for target, name in pages.items() if not shows(run[target], name)] == []
    assert set(site.fetched) == {"/", "/leaves", "/hop", "/graphql", *pages}
    assert not any(b"mutation" in request.body for request in site.requests)
    assert run.skipped == {"action": 1}
