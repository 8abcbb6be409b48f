"""With a login, only what looks like a way to content is followed."""

import re

import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Look, Source
from crawler.policy.action_shapes import RefusedShapes
from crawler.policy.actions import action_reason
from crawler.policy.controls import area_of, controls_among

SITE = "https://a.test"


def refused(markup, page="/here", seeds=()):
    """The page's links, and those of them that any rule turns away."""
    parsed = parse_page(Source(SITE + page, f"<meta charset=utf-8>{markup}".encode(), logged_in=True))
    controls = controls_among(parsed.links, parsed.looks, SITE + page, {area_of(SITE + seed) for seed in seeds})
    actions = {*parsed.action_links, *(link for link in parsed.links if action_reason(link, logged_in=True))}
    return [[link.removeprefix(SITE) for link in links] for links in (parsed.links, sorted(controls | actions))]


def a(href, text="Tee se", attributes=""):
    return f'<a href="{href}" {attributes}>{text}</a>'


def menu(*items):
    return f'<ul class="dropdown-menu">{"".join(f"<li>{item}</li>" for item in items)}</ul>'


def icon_menu(icon, *items):
    return f'<div class=btn-group><button aria-haspopup=true><i class="fa-{icon}"></i></button>{menu(*items)}</div>'


@pytest.mark.parametrize(
    "markup",
    [
        a("/kori/tyhjenna", attributes='class="btn btn-danger"'),
        a("/kiinnita/7", attributes='class="MuiButton-root"'),
        a("/x?n=7", attributes="role=button"),
        a("/kiinnita/7", "<button>Tee</button>"),
        "<button onclick=\"location.href='/kiinnita/7'\">Tee</button>",
        a("/kiinnita/7", '<i class="fa fa-thumb-tack"></i>'),
        a("/kiinnita/7", "<svg><title>Kiinnitä</title></svg>"),
        a("/kiinnita/7", '<i></i><span class="sr-only">Kiinnitä</span>'),
        a("/kiinnita/7", "★"),
        a("/tykkaa/7", "♥ 12"),
        a("/kiinnita/7", ""),
        a("/kiinnita/7", '<img src="/i/pin.png" width=48 alt="Kiinnitä">'),
        a("/kiinnita/7", '<img src="/i/pin.png">') + a("/kiinnita/8", '<img src="/i/pin.png">'),
        menu(a("/aihe/kiinnita/7", "Kiinnitä"), a("/aihe/lukitse/7", "Lukitse")),
        menu(a("/here/kiinnita", "Kiinnitä"), a("/here/lukitse", "Lukitse")),
        icon_menu("cog", a("/tyhjenna/", "Tyhjennä"), a("/lukitse/", "Lukitse")),
        icon_menu("sitemap", a("/here/siirra", "Siirrä"), a("/uusi", "Uusi", "class=btn")),
        menu(a("/kiinnita/7")) + menu(a("/kiinnita/8")),
        f"<nav>{menu(a('/teema/tumma'), a('/logout', 'Ulos'))}</nav>",
        f'<div class="postActions">{a("/kiinnita/tammi")}</div>',
        f"<details><summary>⋯</summary>{a('/kiinnita/7')}</details>",
        a("/tilaukset/7/peruuta"),
        a("/topic/oak-7/change/sticky/", "Change to sticky topic"),
        a("/addresses/2/default") + a("/notifications/7/read") + a("/tareas/7/listo"),
        f"<li>Tammi {a('/t/1/valmis', 'Valmis')}<li>Kuusi {a('/t/2/avaa', 'Avaa')}",
        f"<li>{a('/t/1/valmis', 'Valmis')}<li>{a('/t/1/avaa', 'Avaa')}",
        a("/addresses/2/make-default", "Make default"),
        a("/p/7/als-gelesen-markieren", "Als gelesen markieren")
        + a("/p/8/als-gelesen-markieren", "Als gelesen markieren"),
        f"<p>Tilaus 7, lähetetty eilen. {a('/tilaukset/7/peruuta')}</p>",
        f"<h2>Tilaus {a('/tilaukset/7/peruuta')}</h2>",
        f"<nav>{a('/tilaukset/7/peruuta')}</nav>",
        a("/account/settings") + a("/dashboard/catalogue/") + a("/de/einstellungen") + a("/wiki/Special:Preferences"),
        f"<p>You can {a('/posts/7/delete', 'do it')} here.</p>",
        a("/addresses/2/set-as-default", "Set as default") + a("/support/tickets/7/sulje"),
        a("/tilaukset/K7X2QD/peruuta") + a("/t/a3f9c2e1/sulje") + a("/laskut/A10045/maksa"),
        f"<li>Tammi {a('/valmis/7', 'Valmis')}<li>Kuusi {a('/t.php?valmis=8', 'Valmis')}",
        a("/x?n=7", attributes='class="px-4 bg-blue-600 text-white"') + a("/x?n=8", "<span class=btn>Tee</span>"),
        a("/x?n=7", attributes='style="padding: 6px; background: navy"'),
        a("/x?n=7", "<span class=material-symbols-outlined>star</span>") + a("/x?n=8", "[x]"),
        f"<div><button aria-haspopup=true>⋮</button><ul><li>{a('/tyhjenna')}</ul></div>",
        f"<details><summary>Aktionen</summary>{a('/anheften?id=7')}</details>",
        f"<main><header>{menu(a('/kiinnita/7', 'Kiinnitä'), a('/lukitse/7', 'Lukitse'))}</header></main>",
        a("/account/password") + a("/asetukset/") + a("/moderator/"),
        a("/staff/orders/") + a("/staff/?open=7") + a("/team/oak/staff") + a("/staff/", attributes="class=btn"),
    ],
)
def test_controls(markup):
    links, turned_away = refused(markup)
    assert links
    assert turned_away == sorted(links)


@pytest.mark.parametrize(
    "markup",
    [
        a("/publish/", "Publish") + a("/en/subscribe/", "Subscribe"),
        a("/blog/remove-stains", "Remove stains") + a("/posts/7/remove-stains", "Remove stains from wool"),
        a("/topic/7/old-oaks", "Oaks") + a("/topic/8/young-elms", "Elms") + a("/topic/9/yew", "Yew"),
        a("/user/1/otter", "otter") + a("/user/2/heron", "heron"),
        f"<li>{a('/1/pruning/', 'Pruning')} 3 open<li>{a('/2/planting/', 'Planting')} 4 open",
        a("/news/7/storm-fells-old-oak"),
        f"<h2>{a('/aihe/7/tammi', 'Tammi')}</h2>",
        a("/here?page=2", "Seuraava", "class=btn") + a("/list/3", "3", "class=btn") + a("/b", "»", "class=button"),
        a("/b", "<i></i>", "rel=next") + f'<ul class="pagination"><li>{a("/c", "Seuraava", "class=btn")}</ul>',
        a("/blog/oak", "Read more", "class=btn") + a("/blog/elm", "Weiterlesen →", "class=btn"),
        f"<div><h3>Vanha tammi</h3><p>Puu.</p>{a('/blogi/vanha-tammi', 'Lue lisää', 'class=btn')}</div>",
        a("/blogi/tammi", "Tammi") + a("/blogi/tammi", "Lue lisää", "class=btn"),
        a("/here/7", "Näytä", "class=btn") + a("/plan.pdf", "Lataa", "class=btn") + a("/", "<svg></svg>"),
        a("/tuote/7", '<img src="/i/7.png" width=49>') + a("/tuote/8", '<img src="/i/8.jpg">'),
        f"<nav>{menu(a('/puut/tammi'), a('/forum.php?f=2'))}</nav>",
        menu(a("/puut/tammi", "Tammi"), a("/puut/kuusi", "Kuusi"), a("/kukat", "Kukat")),
        icon_menu("sitemap", a("/tammi/", "Tammi"), a("/kuusi/", "Kuusi")),
        a("/products/7/reviews") + a("/products/7/history") + a("/topic/7/sivu/2") + a("/files/7/plan.pdf"),
        f'<ul class="nav nav-tabs"><li>{a("/tuote/7/arvostelut")}</li></ul>',
        a("/2020/05/tammi") + a("/docs/16/tutorial") + a("/3.12/library") + a("/docs/settings") + a("/tag/staff"),
        f"<p>Katso {a('/x/7/lasku')} ja {a('/dashboard/')}.</p>{a('/x/7/lasku', attributes='class=btn')}",
        a("/puut/tammi", "Tammi", 'class="list-group-item list-group-item-action"'),
        f"<article class='post tag-tools'>{a('/lapiot', 'Lapiot')}</article>",
        f"<nav>{a('/puut', 'Puut', 'class=btn')}{a('/kukat', 'Kukat', 'role=button')}</nav>",
        a("/tuote/7/arvostelut", "Arvostelut", "role=tab class=btn") + a("/products/7/reviews", "Reviews", "class=btn"),
        a("/here?seite=2", "Mehr davon", "class=btn") + a("/b", "Next post: Elms", "class=btn"),
        a("/story/7", "Go", "class=btn") + a("/orders", "Go", "class=btn") + a("/oak", "", "class=stretched-link"),
        a("/archiv/2024/maerz") + a("/blog/2024/3/oak") + a("/01-basics/setup") + a("/chapter-1/intro"),
        a("/about/staff/") + a("/jobs/backend") + a("/staff/") + a("/en/staff"),
    ],
)
def test_ways_to_content(markup):
    links, turned_away = refused(markup)
    assert links
    assert turned_away == []


def test_an_objects_own_page_shows_what_is_added_to_its_address():
    acting = ["/aihe/7?ota", "/aihe/7?valmis=1", "/aihe/kiinnita/7"]
    reading = ["/aihe/7?sivu=2", "/aihe/7?print=1", "/aihe/muu/8"]
    markup = "".join(map(a, acting + reading)) + f"<nav>{a('/aihe/7/liitteet')}</nav>"
    assert refused(markup, "/aihe/7")[1] == acting


def test_a_long_slug_after_a_known_object_is_a_title_only_among_titles():
    action = "/kirja/7/mark-this-one-as-done"
    chapters = ["/kirja/7/storm-over-the-sea", "/kirja/7/land-at-long-last"]
    assert refused(a(action, "Mark this one as done"), "/kirja/7")[1] == [action]
    assert refused("".join(map(a, chapters)), "/kirja/7")[1] == []


def test_a_label_that_each_row_adds_to_its_titles_address_is_a_control():
    rows = (f"<li>{a(f'/puut/{name}', name)} {a(f'/puut/{name}/muista')}" for name in ["kuusi", "tammi"])
    assert refused("".join(rows))[1] == ["/puut/kuusi/muista", "/puut/tammi/muista"]


def test_a_label_that_each_row_repeats_beside_its_title_is_a_control():
    rows = (f"<li>{a(f'/aihe/{n}', title)} {a(f'/x?kiinnita={n}')}" for n, title in enumerate(["Tammi", "Kuusi"], 7))
    assert refused("".join(rows))[1] == ["/x?kiinnita=7", "/x?kiinnita=8"]


def test_a_seed_opens_its_own_area_alone():
    assert refused(a("/dashboard/orders/") + a("/settings"), seeds=["/dashboard/"])[1] == ["/settings"]


def test_a_shapes_force_lets_in_no_other_shape():
    groups = [
        ["/orders/7/r%C3%BCck", "/orders/8/r%C3%BCck", "/orders/9/r%C3%BCck"],
        ["/i.php?title=A_(b)&action=pinPage", "/i.php?title=B&action=pinPage"],
        ["/i.php?title=B&action=dropPage"],
        ["/orders/7/storno"],
        ["/account/settings/"],
        ["/account/close/"],
    ]
    shapes, targets = RefusedShapes(), [target for group in groups for target in group]
    for target in targets:
        shapes.add(SITE + target, SITE + "/")

    listed = shapes.listed()

    assert [[target for target in targets if re.search(force, SITE + target)] for *_, force in listed] == groups
    assert listed[0][:2] == (3, "/orders/*/r%C3%BCck")


def test_a_button_to_the_root_of_a_host_that_looks_like_an_id_is_a_control():
    root = "http://10.0.0.7/"

    assert controls_among([root], {root: Look.CONTROL}, SITE + "/here", set()) == {root}
