"""`map` makes no article of a page with long prose, and still knows a trap and a stand-in."""

import secrets

from tests.crawl.test_skimming import ACCEPT, MENU
from tests.support.pages import html, prose


def test_a_map_ends_traps_and_leaves_out_stand_ins_under_a_wordy_theme(site, command):
    def page(title, links, text):
        return html(title, [*MENU, *links], text=text).replace("<footer>", f"{blurb}<footer>")

    blurb = f'<div class="x" style="display: none"><p>{prose("blurb", 200)}</p></div>'
    consent = "<p>We and our partners keep cookies on your own device.</p>" * 20 + ACCEPT
    parts = [f"/{number}.html" for number in range(40)]
    site.add("/", page("Home", ["/grow/", "/missing", "/members", "/wall", parts[0]], prose("home")))
    site.pages(*MENU[1:])
    site.add("/missing", page("Page not found", [], "Sorry, this page was not found."))
    site.add("/members", page("Members", [], "Log in to continue."))
    site.add("/wall", html("Before you continue", MENU, main=consent))
    site.route("/grow/.*", lambda _: page("Browse", [f"{secrets.token_hex(3)}/"], prose("browse", 220)))
    for part, following in zip(parts, [*parts[1:], "/"], strict=True):
        site.add(part, page(part, [following], prose(part, 220)))

    mapped = command("map", "--links", site.url()).stdout.split()

    assert sum(target.startswith("/grow") for target in site.fetched) <= 30
    assert {url for url in mapped if "/grow" not in url} == set(map(site.url, [*MENU, *parts]))
