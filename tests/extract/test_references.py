"""Every URL is found, and all else stays as it was."""

import re

import lxml.etree
import pytest

from crawler.extract.parsed import Source
from crawler.extract.references import file_template, without_scripts
from crawler.extract.template import Role

SITE = "http://a.test/"


def template(body, media_type="text/html", charset="utf-8"):
    body = body if isinstance(body, bytes) else body.encode()
    return file_template(Source(SITE, body, media_type, charset), media_type == "text/javascript")


def needs(*arguments):
    return " ".join(sorted(url.removeprefix(SITE) for url in template(*arguments).needs))


def shown(*arguments):
    """The template with each slot as [its URL]."""
    made = template(*arguments)
    text = re.sub(rb"\0(\d+)\0", lambda slot: f"[{made.urls[int(slot[1])].removeprefix(SITE)}]".encode(), made.text)
    return text.decode("utf-8-sig", errors="backslashreplace")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<img srcset="w_1,h_2/a 1x,b 2x , c,, d (x, y) 3x,data:image/png;base64,AA 4x">', "b c d w_1,h_2/a"),
        ("<picture><source srcset=a><img src=b data-src=c data-srcset='d 2x'></picture>", "a b c d"),
        ("<p data-bg=a.jpg data-original='A tip'><p data-bg=dark><p data-bg='url(b)'>", "a.jpg b"),
        ("<video src=a poster=b><source src=c><track src=d></video><audio src=e></audio>", "a b c d e"),
        ("<object data=a></object><embed src=b><input type=image src=c><table background=d>", "a b c d"),
        ("<svg><use xlink:href=a#i /><use href=#j /><image href=b /><feImage href=c /></svg>", "a b c"),
        ("<p style='background: URL(&quot;a&quot;)'><style>p { background: url(b) }</style>url(no)", "a b"),
        ("<style></style><p>url(no)<!-- <img src=no> --><textarea><img src=no></textarea>", ""),
        ("<noscript><img src=a></noscript>", "a"),
        ("<p><noscript><link rel=stylesheet href=a></noscript><template><img src=b></template>", "a b"),
        ("<div><template shadowrootmode=open><style>@import 'a';</style></template></div>", "a"),
        ("<iframe srcdoc='<img src=a>'></iframe>", "a"),
        ("<link rel='Shortcut Icon' href=a><link rel=preload as=font href=b><link rel=next href=no>", "a b"),
        ("<script type=module>import './a'</script><script>import './no'; '<img src=no>'</script>", "a"),
        ('<script type=importmap>{"imports": {"a": "/a", "no/": "/no/"}}</script>', "a"),
        pytest.param("<div>" * 20_000 + "<svg><image href=a /></svg><img src=b>", "a b", id="deep"),
        ("<base href=/b/><a href=a.zip></a><a href=c.pdf></a><a href=no></a>", "b/a.zip b/c.pdf"),
    ],
)
def test_what_a_page_needs(markup, expected):
    assert needs(markup) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<!DOCTYPE x><P Class=a>&nbsp;\n<a href=#b>", "<!DOCTYPE x><P Class=a>&nbsp;\n<a href=#b>"),
        ("<script src=a integrity=x crossorigin></script>", '<script src="[a]"></script>'),
        ("<meta http-equiv=Content-Security-Policy content=x>", ""),
        ("<meta http-equiv=refresh content=\"1;URL='a#b'\">", '<meta http-equiv="refresh" content="1; url=[a]#b">'),
        (
            "<form action=a></form><form method=post action=a>",
            f'<form action="[a]"></form><form method="post" action="{SITE}a">',
        ),
        ("<link rel=canonical href=a>", f'<link rel="canonical" href="{SITE}a">'),
        ('<script type=module>import "/a"; "<!--"</script>', '<script type=module>import "[a]"; "\\x3C!--"</script>'),
        ("<img data-src=a>", '<img data-src="[a]" src="[a]">'),
        ("<iframe src=file:///a></iframe>", '<iframe src="about:blank"></iframe>'),
        ("<p>\x000\x00<a href='a#\"'>", '<p>\ufffd0\ufffd<a href="[a]#%22">'),
        ('<style>a{content:"<\\/style>";b:url(a)}</style>', '<style>a{content:"<\\/style>";b:url("[a]")}</style>'),
    ],
)
def test_how_a_page_is_rewritten(before, after):
    assert shown(before) == after


def test_a_page_becomes_utf8_and_its_scripts_keep_their_charset():
    page = "<meta charset=koi8-r><script src=s></script><a href=?я>я".encode("cp1251")
    assert shown(page, "text/html", "windows-1251") == (
        '<meta charset="utf-8"><script src="[s]" charset="windows-1251"></script><a href="[?%FF]">я'
    )
    assert template("<p>я".encode("utf-16"), "text/html", None).text == "\ufeff<p>я".encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("@import 'a' screen; @IMPORT url(b);", '@import "[a]" screen; @IMPORT url("[b]");'),
        ("/* url(no) */ a{content:'url(no)';b:url( a\\)b )}", "/* url(no) */ a{content:'url(no)';b:url(\"[a)b]\")}"),
        ("@namespace url(no);a{b:url(#c) url() url(data:,x)}", "@namespace url(no);a{b:url(#c) url() url(data:,x)}"),
        ("@media x{\r\n\fa{b:image-set('a' type('no'))}}", "@media x{\n\na{b:image-set(\"[a]\" type('no'))}}"),
        ("@font-face{src:url('a?#x') format('no')}", "@font-face{src:url(\"[a?]#x\") format('no')}"),
        ("a{*zoom:1\\9;b:url(a", 'a{*zoom:1\\9;b:url("[a]")'),
        ("@supports (a:b;) /*;*/ f(url(no)){c:url(a)}", '@supports (a:b;) /*;*/ f(url(no)){c:url("[a]")}'),
        ("a{b:url(/*);c:';url(no)';\nd:u\\72l(e)}", 'a{b:url("[*]");c:\';url(no)\';\nd:url("[e]")}'),
        ("a{b:f(f(f(f(;))));c:'\n;d:url(a)}", 'a{b:f(f(f(f(;))));c:\'\n;d:url("[a]")}'),
        (f"b:{'f(' * 9};{')' * 9};d:url(a)", f"""b:{"f(" * 9};{")" * 9};d:url("[a]")"""),
        (
            r"a{b:'\f101';c:url(data:,x),URL(a);d:\url(b);e:\000075rl(c)}",
            r"""a{b:'\f101';c:url(data:,x),url("[a]");d:url("[b]");e:url("[c]")}""",
        ),
        pytest.param("f(" * 5000 + "url(a)", "f(" * 5000 + "url(a)", id="deep"),
    ],
)
def test_how_a_stylesheet_is_rewritten(before, after):
    assert shown(before, "text/css") == after


def test_a_stylesheet_keeps_its_bytes_unless_only_its_header_named_their_charset():
    assert template(b"a{content:'\xe9'}", "text/css", None).text == b"a{content:'\xe9'}"
    assert template(b"a{content:'\xe9'}", "text/css", "iso-8859-1").text == "\ufeffa{content:'é'}".encode()


def test_a_module_is_parsed_and_not_searched():
    code = """/*é import "./no" */ import a from './a'; export * from"/b"; import c from "bare"; import("./d");
        import("./no" + x); const s = `import "./no"`, r = /import "\\.\\/no"/"""
    assert shown(code, "text/javascript") == code.replace("'./a'", '"[a]"').replace("/b", "[b]").replace("./d", "[d]")
    assert set(template(code, "text/javascript").needs.values()) == {Role.MODULE}


def test_images_that_a_script_names_are_looked_for_beside_it():
    code = """// "no.png"\n a.src = `${folder}plus.png`; b = ["img/b.gif", "see no.png", ".png", "/no.png", "no.js"]"""
    assert needs(code, "text/javascript") == "img/b.gif plus.png"
    assert shown(code, "text/javascript") == code


def test_a_rendered_page_loses_its_code_and_keeps_its_data():
    data = "<script type=application/ld+json>{}</script><p>é"
    code = "<script>wipe()</script><script type=module src=a></script><link rel=modulepreload href=a>"
    page = f"<body onload=wipe()>{code}{data}"
    assert without_scripts(Source(SITE, page.encode(), charset="utf-8")).decode("utf-8-sig") == f"<body>{data}"


def test_an_empty_element_in_xhtml_hides_nothing_and_stays_well_formed():
    page = '<html><head><title/><script src="a"/></head><body><iframe src="b" /><img src="c"/><br/></body></html>'

    tree = lxml.etree.fromstring(shown(page, "application/xhtml+xml"))

    assert tree.xpath("//@src") == ["[a]", "[b]", "[c]"]


def test_a_url_is_read_in_the_charset_that_its_stylesheet_declares():
    sheet = '@charset "iso-8859-1"; a { background: url(é.png) }'.encode("latin-1")

    assert needs(sheet, "text/css", None) == "%C3%A9.png"
