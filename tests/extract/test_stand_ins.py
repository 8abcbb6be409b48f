"""Pages that are sent in place of the real one, and the real pages that look most like them."""

import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from tests.support.pages import html, prose

PASSWORD = "<form method=post><label>Name <input name=u></label><input type=password><button>Go</button></form>"
CONSENT = (
    "<p>This site and its partners keep cookies on your device. With your consent we show personalised advertising.</p>"
    "<form method=post><button>I agree</button><button>Options</button></form>"
)
ZUSTIMMUNG = (
    "<p>Wir und unsere Partner verwenden Cookies, um Werbung zu zeigen. Ihre Einwilligung können Sie widerrufen.</p>"
    "<button>Alle akzeptieren</button>"
)
BANNER = f"<div class=strip>{CONSENT}</div>"


def parse(markup, path="/story", **source):
    return parse_page(Source(f"http://a.test{path}", markup.encode(), **source))


def page(title, body):
    return html(title, ["/next"], main=f"<h1>{title}</h1>{body}")


STAND_INS = {
    "soft 404": [
        page("Oops! That page can’t be found.", "<p>Try a search.</p>"),
        page("Seite nicht gefunden | Laden", f"<p>{prose(1, 30)}</p>"),
        page("Nothing Found", "<p>It seems we can't find what you're looking for. Perhaps searching can help.</p>"),
    ],
    "maintenance page": [
        page("Maintenance", "<p>Briefly unavailable for scheduled maintenance. Check back in a minute.</p>"),
        page("Site under maintenance | Acme", "<p>Thank you for your patience.</p>"),
        page("Acme", "<p>Our website is currently undergoing maintenance.</p>"),
        page("Wartungsarbeiten", "<p>Wir sind in Kürze wieder für Sie da.</p>"),
        page("Acme", "<p>Le site est actuellement en maintenance.</p>"),
        page("Wartungsmodus", "<p>Diese Website wird gerade gewartet.</p>"),
        page("Sitio en mantenimiento", "<p>Disculpe las molestias.</p>"),
        page("Магазин", "<p>На сайте ведутся технические работы.</p>"),
        page("メンテナンス中", "<p>しばらくお待ちください。</p>"),
    ],
    "login wall": [
        page("Sign in - Acme", PASSWORD),
        page("Anmelden", PASSWORD),
        page("The big story", f"<p>Please log in to read this article.</p>{PASSWORD}"),
        page("Login required", "<p><a href=/sso>Use your company account</a></p>"),
    ],
    "consent wall": [
        page("We value your privacy", CONSENT),
        html("Daily", ["/next"], main=f"<div><h1>Read with ads</h1>{CONSENT}</div>"),
        page("Privacy settings", CONSENT.replace("button", "a").replace("<a>", "<a href=/yes>")),
        page("Die Zeitung", ZUSTIMMUNG),
        f"<title>The big story</title><div class=cookie-consent>{CONSENT}<a href=/next>More</a></div>",
    ],
}
PAGES = [
    page("Checking your browser settings", f"<p>{prose(1, 30)}</p>"),
    page("Just a moment", f"<p>{prose(1, 80)}</p>"),
    page("Weekly puzzle", f"<p>{prose(1, 30)}</p><form id=challenge-form><input></form>"),
    page("File not found", f"<p>{prose(1, 30)}</p>"),
    page("Why your page does not exist yet", f"<p>{prose(1, 30)}</p>"),
    page("Not found in translation", f"<p>{prose(1, 30)}</p>"),
    page("Maintenance", "<p>Oil the chain every month, and check the brakes.</p>"),
    page("Pool news", "<p>The pool is closed for maintenance until May.</p>"),
    page("Scheduled maintenance on 3 May", "<p>The site will be down for maintenance from two to three.</p>"),
    page("Under maintenance", f"<p>{prose(1, 80)}</p>"),
    page("Log in", "<p>Open the app, and type your name and password.</p>"),
    page("The big story", f"<p>{prose(1, 40)}</p><p>Sign in to continue reading.</p>{PASSWORD}"),
    page("A photo", "<p>A heron.</p><p>Log in to comment.</p>") + f"<aside><h2>Log in</h2>{PASSWORD}</aside>",
    page("Contact", "<p>Call us.</p>") + BANNER,
    page("How we use cookies", f"<p>Our partners set cookies for advertising. {'Cookies need consent. ' * 9}</p>")
    + BANNER,
    page("Opening hours", f"<p>{prose(1, 40)}</p>{BANNER}"),
]


@pytest.mark.parametrize(("error", "markup"), [(error, one) for error, many in STAND_INS.items() for one in many])
def test_a_stand_in_is_an_error_that_keeps_its_links(error, markup):
    parsed = parse(markup)
    assert (parsed.error, parsed.article) == (error, None)
    assert "http://a.test/next" in parsed.links


@pytest.mark.parametrize("markup", PAGES)
def test_a_page_that_looks_like_one_is_a_page(markup):
    parsed = parse(markup)
    assert parsed.error is None
    assert parsed.article


def test_the_login_page_is_a_wall_only_in_place_of_another():
    def error(asked):
        return parse(page("Tracker", PASSWORD), "/login?next=/story", redirected_from=asked).error

    assert [error(None), error("http://a.test/signin"), error("http://a.test/story")] == [None, None, "login wall"]


def test_a_sites_own_cookie_settings_are_a_page():
    assert parse(page("Your choices", CONSENT), "/cookie-settings").error is None


def test_photos_that_share_their_words_are_no_copies():
    def copy_hash(picture, text, path="/photo"):
        return parse(page("Gallery", f"<img src={picture}><p>{text}</p>"), path).fingerprints.copy_hash

    for credit in ("By Bo Park.", prose("licence", 70)):
        assert copy_hash("/1.jpg", credit) != copy_hash("/2.jpg", credit)
        assert copy_hash("/1.jpg", credit) == copy_hash("1.jpg", credit, "/photo?from=home")
    assert copy_hash("/large.jpg", prose(1, 400)) == copy_hash("/small.jpg", prose(1, 400))


def test_the_gist_of_text_without_spaces_leaves_out_only_its_numbers():
    def gist(text):
        return parse(f"<meta charset=utf-8><main><p>{text}</p></main>").fingerprints.gist

    assert gist("2024年5月3日星期五没有活动") == gist("2031年12月14日星期日没有活动")
    assert gist("今年有3家工厂开业") != gist("今年有3所学校关闭")
    assert gist("风速3米/秒，工厂开业") != gist("风速3米/秒，学校关闭")
