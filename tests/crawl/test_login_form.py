"""`login` fills in a form before the crawl, and again when the login has ended."""

import json
import secrets
from collections import Counter
from urllib.parse import parse_qsl

import pytest

from tests.crawl.test_lost_logins import REFUSALS, cookies
from tests.support.crawl import SCRAPY, run_command
from tests.support.pages import html
from tests.support.server import Reply, redirect

PASSWORD = "pää sana&1b"
PAGES = [f"/jasenet/{number}" for number in range(12)]
FORMS = """<title>Ovi</title><form action=/haku><input name=q></form>
<form method=post action=/uusi><input name=n><input type=password name=a><input type=password name=b></form>
<form method=post><input type=hidden name=csrf value=c7><input name=trap style="display:none"><input name=n>
<input type=password name=s><input type=checkbox name=off><button name=go value=1>Ok</button></form>"""
SCRIPTED_FORM = """<title>Ovi</title><div id=root hidden></div><img src=/logo.svg onload="root.hidden = false"><script>
root.innerHTML = '<div><input id=n type=text><input id=s type=password><button id=go>Sisään</button></div>';
go.onclick = async () => {
  const answer = await fetch('/api/session', {method: 'POST', body: JSON.stringify({n: n.value, s: s.value})});
  if (answer.ok) { localStorage.token = await answer.text(); location = '/'; }
};</script>"""
APPLICATION = """<title>App</title><div id=root></div><script>
fetch('/api' + location.pathname, {headers: {Authorization: 'Bearer ' + localStorage.token}}).then(async answer => {
  if (answer.ok) root.innerHTML = await answer.text(); else %s;
});</script>"""


@pytest.fixture(autouse=True)
def _no_other_hosts(proxy, crawl):
    crawl.env["no_proxy"] = "127.0.0.1"


class Members:
    """Every page needs a session, and the first one ends after `lasts` pages."""

    def __init__(self, site, crawl, refusal=REFUSALS["redirect"], *, lasts=None, links=PAGES):
        self.site, self.sessions, self.issued = site, set(), []
        self._refusal, self._lasts, self._links, self._served = refusal, lasts, links, 0
        crawl.env |= {"SITE_CRAWLER_USER": "anna", "SITE_CRAWLER_PASSWORD": PASSWORD}
        site.route(r"/ovi.*", self._form)
        site.route(r"/(jasenet/\d+)?", self._page)

    @property
    def posts(self):
        return [request for request in self.site.requests if request.method == "POST"]

    def new_session(self):
        self.issued.append(secrets.token_hex())
        self.sessions.add(self.issued[-1])
        return self.issued[-1]

    def expire(self, after, refusal):
        self._lasts, self._refusal = self._served + after, refusal

    def content(self, target, session):
        if session not in self.sessions:
            return None
        self._served += 1
        if self._served == self._lasts:
            self.sessions.clear()
        return html(target, self._links if target == "/" else [])

    def _form(self, request):
        if request.method == "GET":
            return Reply(FORMS, headers={"Set-Cookie": "csrf=c7"})
        expected = {"csrf": "c7", "n": "anna", "s": PASSWORD, "go": "1"}
        if dict(parse_qsl(request.body.decode())) != expected or request.headers["Cookie"] != "csrf=c7":
            return FORMS
        return redirect("/tervetuloa", headers={"Set-Cookie": f"sid={self.new_session()}; Path=/"})

    def _page(self, request):
        session = (request.headers["Cookie"] or "").partition("sid=")[2].partition(";")[0]
        return self.content(request.target, session) or self._refusal(request)


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_the_crawl_logs_in_again_and_loses_nothing(site, crawl, refusal):
    members = Members(site, crawl, refusal, lasts=6)

    run = crawl(site, login=site.url("/ovi"), render="never")

    assert (run.targets, run.failed, len(members.posts)) == (sorted(["/", *PAGES]), [], 2)


def test_a_page_that_meets_the_end_of_many_short_sessions_is_not_taken_for_a_logout(site, crawl):
    links, uses = [f"/jasenet/{number}" for number in range(40)], Counter()
    members = Members(site, crawl, links=links)

    def briefly(target, session, content=members.content):
        uses[session] += 1
        return content(target, session) if uses[session] <= 4 else None

    members.content = briefly

    run = crawl(site, login=site.url("/ovi"), render="never")

    assert (run.targets, run.failed) == (sorted(["/", *links]), [])


def test_links_that_log_out_without_saying_so_cost_no_page(site, crawl):
    exits = {"/hei-hei": redirect("/ovi"), "/moikka": redirect("/"), "/heippa": html("Näkemiin")}
    links = [link for number, target in enumerate(exits) for link in (*PAGES[number * 4 :][:4], target)]
    members = Members(site, crawl, links=[*links, "/jasenet/12"])
    for target in exits:
        site.add(target, lambda request: members.sessions.clear() or exits[request.target])

    run = crawl(site, login=site.url("/ovi"), CONCURRENT_REQUESTS_PER_DOMAIN=1)

    assert [target for target in ["/", *PAGES, "/jasenet/12"] if run[target]["error"]] == []
    assert len(members.posts) > len(exits)
    assert [target for target in exits if site.fetched.count(target) not in {1, 2}] == []


@pytest.mark.parametrize("answer", [FORMS, "<p>Väärin.", redirect("/avoin", headers={"Set-Cookie": "flash=no"})])
def test_a_wrong_password_is_sent_once(site, crawl, answer):
    members = Members(site, crawl)
    site.add("/ovi", lambda request: answer if request.method == "POST" else FORMS)
    site.page("/avoin", ["/ovi"])

    run = crawl.start(site, login=site.url("/ovi")).fails()

    assert "was refused: check SITE_CRAWLER_USER" in run.stderr.splitlines()[-1]
    assert len(members.posts) == 1


def test_a_form_behind_endless_redirects_is_out_of_reach(site, crawl):
    Members(site, crawl)
    site.add("/loop", redirect("/loop"))

    run = crawl.start(site, login=site.url("/loop")).fails()

    assert "out of reach: too many redirects" in run.stderr
    assert site.targets == ["/loop"] * 20


def test_a_password_that_is_refused_midway_is_not_sent_again(site, crawl):
    members = Members(site, crawl, lasts=6)
    first = redirect("/", headers={"Set-Cookie": f"sid={members.new_session()}"})
    site.add("/ovi", FORMS, first, FORMS)

    run = crawl.start(site, login=site.url("/ovi")).fails()

    assert "the login has ended: the login at" in run.stderr.splitlines()[-1]
    assert (run.failed, len(members.posts)) == ([], 2)


def test_cookies_that_expire_replace_nothing_in_an_index(site, crawl):
    members, index = Members(site, crawl), crawl.folder / "site.db"
    crawl(site, index=index, cookies=cookies(crawl, members.new_session()))

    for refusal in ("redirect", "form", "401"):
        members.expire(after=5, refusal=REFUSALS[refusal])
        crawl.start(site, index=index, cookies=cookies(crawl, members.new_session())).fails()

        assert run_command(SCRAPY, "changes", index, "--json", status=0).stdout == "", refusal


def test_a_rendered_page_gets_the_stored_data_of_its_own_origin_alone(proxy, crawl, chromium):
    sites = [proxy.site(f"{name}.test") for name in ("one", "two", "three")]
    page = html("Stored", [site.url() for site in sites])
    for site in sites:
        site.add("/", page + "<script>document.title = `Has ${Object.values(localStorage)}.`</script>")
    origins = [{"origin": site.origin, "localStorage": [{"name": site.name, "value": site.name}]} for site in sites]
    (file := crawl.folder / "state.json").write_text(json.dumps({"cookies": [], "origins": origins}))

    run = crawl(*sites[:2], cookies=file, scope="any", render="always", RENDER_TABS=1)

    assert [run[site.url()]["title"] for site in sites] == ["Has one.test.", "Has two.test.", "Has ."]


def test_the_password_comes_from_the_environment_and_is_never_sent_unencrypted(proxy, crawl):
    site, plain = proxy.site("members.test", tls=True), proxy.site("members.test")
    site.add("/ovi", FORMS.replace("<form method=post>", f"<form method=post action={plain.url('/ovi')}>"))

    assert "set SITE_CRAWLER_USER and SITE_CRAWLER_PASSWORD" in crawl.start(site, login=site.url("/ovi")).fails().stderr
    Members(site, crawl)
    assert "unencrypted" in crawl.start(site, login=site.url("/ovi")).fails().stderr
    assert plain.requests == []


def application(site, crawl, on_refusal, **options):
    members = Members(site, crawl, links=PAGES[:5], **options)

    def session(request):
        is_right = json.loads(request.body) == {"n": "anna", "s": PASSWORD}
        return Reply(members.new_session(), content_type="text/plain") if is_right else Reply(status=401)

    def data(request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        content = members.content(request.target.removeprefix("/api"), token)
        return content.replace("<p>", f"<p>Your key is {token}. ", 1) if content else Reply(status=401)

    site.add("/ovi", SCRIPTED_FORM)
    site.add("/logo.svg", Reply('<svg xmlns="http://www.w3.org/2000/svg"/>', content_type="image/svg+xml"))
    site.add("/api/session", session)
    site.route("/api/.*", data)
    for target in ["/", *PAGES]:
        site.add(target, APPLICATION % on_refusal)
    return members


@pytest.mark.parametrize(
    "on_refusal",
    [
        "location = '/ovi'",
        "history.replaceState(0, '', '/ovi'), root.innerHTML = '<h1>Ovi</h1><input type=password>'",
        "0",
    ],
    ids=["leaves", "stays", "empty"],
)
def test_a_form_of_scripts_gets_a_browser_and_its_token_is_renewed(site, crawl, chromium, on_refusal):
    members = application(site, crawl, on_refusal, lasts=4)

    run = crawl(site, login=site.url("/ovi"), RENDER_TABS=1)

    assert (run.targets, run.failed, len(members.posts)) == (sorted(["/", *PAGES[:5]]), [], 2)
    assert "Your key is MASKED" in run["/"]["article"]["text"]
    assert not any(token in run.output.read_text() for token in members.issued)


def test_a_wrong_password_is_sent_once_by_the_browser(site, crawl, chromium):
    members = application(site, crawl, "0")
    crawl.env["SITE_CRAWLER_PASSWORD"] = "väärin"

    assert "was refused" in crawl.start(site, login=site.url("/ovi")).fails().stderr
    assert len(members.posts) == 1
