"""Random pages must read the same after GitHub's own renderer has turned their Markdown back into HTML."""

import random
import re
from html import escape, unescape
from urllib.parse import unquote

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from crawler.extract.article.render import write
from crawler.extract.documents import read_document
from crawler.extract.html import Element, Text, parse
from crawler.output.markdown import as_link_name, as_markdown

WORDS = [
    *"*_`~[]()<>#|\\!&-+=:.\"'$@^/a1é\uff1a。「」€😀“\xa0\u3000\u200b\x01\x1b\x7f\x9d", *" " * 12, "word", "注意",
    "<b>", "&amp;", "&copy", "1. ", "2) ", "```", "---", ":-", "![", "](x)", "[^1]", "[x] ", "<!--", "--dry_run",
    "a__b", "https://a.test/", "http://a.test/~b/_c_?d[]=*", "www.a.test/", "FTP://a.test", "me_@a.test",
]  # fmt: skip
TARGETS = ["https://a.test/", "https://b.test/x_(y)", "https://b.test/x)?a=`|`&copy;=*", "https://b.test/?a\\_b"]
INLINE = ["b", "strong", "i", "em", "del", "s", "code", "kbd", "span", "span", "u", "font", "a"]
BLOCKS = [
    "<p>{}</p>", "<p>{}<br>{}</p>", "<h2>{}</h2>", "<ul><li>{}</li><li>{}</li></ul>", "<ol><li>{}<ul><li>{}</ul></ol>",
    "<blockquote><p>{}</p></blockquote>", "<table><tr><th>{}<th>{}<tr><td>{}<td>{}</table>", "<div>{}</div>",
    "<blockquote>{}<pre>{text}\n{text}</pre></blockquote>", "<ol start=9><li><h3>{}</h3>{}<pre>{text}</pre></ol>",
    "<dl><dt>{}<dd>{}<hr></dl>", "<b><p>{}</p><p>{}</p></b>", "<ul><li>{}<br>{}<blockquote>{}</blockquote>{}</ul>",
]  # fmt: skip
STYLES = {"b": "strong", "i": "em", "s": "del", "kbd": "code"} | {tag: tag for tag in ("strong", "em", "del", "code")}
STRUCTURE = {"h1", "h2", "h3", "ul", "ol", "blockquote", "th", "td", "pre"}
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def words(rng):
    return escape("".join(rng.choices(WORDS, k=rng.randint(1, 4))))


def inline(rng, depth=0, in_link=False):
    parts = []
    for _ in range(rng.randint(1, 3)):
        tag = rng.choice(INLINE)
        if depth < 3 and rng.random() < 0.1:
            url = escape(rng.choice(TARGETS))
            link = "" if in_link else f'<a href="{url}">{url}</a>'
            parts.append(
                rng.choice([f'<img src="{url}" alt="{words(rng)}" title="{words(rng)}">', link, "<br>", "<!---->"])
            )
        elif depth > 2 or rng.random() < 0.55 or (tag == "a" and in_link):
            parts.append(words(rng))
        else:
            target = f' href="{escape(rng.choice(TARGETS))}"' if tag == "a" else ""
            inner = inline(rng, 3 if tag in ("code", "kbd") else depth + 1, in_link or tag == "a")
            parts.append(f"<{tag}{target}>{inner}</{tag}>")
    return "".join(parts)


def page(seed):
    rng = random.Random(seed)
    blocks = rng.choices(BLOCKS, k=rng.randint(1, 2))
    return "".join(block.format(*(inline(rng) for _ in range(4)), text=words(rng)) for block in blocks)


def markdown(html):
    return write(parse(f"<body>{html}").select_one("body"), "https://a.test/", "markdown", is_selected=True)[0]


def on_github(text):
    return cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)


def reading(html):
    """Each visible character, with its styles and the blocks around it."""
    shown = []
    for node in parse(CONTROL.sub("", html)).descendants:
        tags = [element.tag for element in node.ancestors if isinstance(element, Element)]
        styles = {STYLES[tag] for tag in tags if tag in STYLES and "pre" not in tags}
        look = styles, [tag for tag in tags if tag in STRUCTURE]
        if isinstance(node, Text):
            shown += [(character, *look) for character in node.data if not character.isspace()]
        elif isinstance(node, Element) and node.tag == "img":
            shown.append((unquote(node.attr("src")), "".join(node.attr("alt").split())))
    return shown


def test_random_pages_read_the_same_on_github():
    for html in map(page, range(1000)):
        text = markdown(html)

        assert reading(on_github(text)) == reading(html), (html, text)
        assert not CONTROL.search(text)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("--dry_run and a__b, but _c_", r"--dry_run and a__b, but \_c\_"),
        ("1.5 m<p>1. Oars<p>#tag<p># of oars", "1.5 m\n\n1\\. Oars\n\n#tag\n\n\\# of oars"),
        ("See https://a.test/weir_plan.html.", "See https://a.test/weir_plan.html."),
        ("See (https://a.test/~b/_c).", "See (<https://a.test/~b/_c>)."),
        ("https://a.test/<i>name</i>", "<https://a.test/>*name*"),
        ("www.a.test/~b", r"[www.a.test/\~b](http://www.a.test/~b)"),
        (r"<code>a\_b https://a.test/~b</code>", r"`a\_b https://a.test/~b`"),
        ("<b><span>注意。</span></b>请<b>先</b>备份", "<strong>注意。</strong>请**先**备份"),
        ("a\x0bb\x1bc<pre>d\x07e</pre>", "a bc\n\n```\nde\n```"),
    ],
)
def test_escapes_and_html_stand_only_where_they_are_needed(html, expected):
    assert markdown(html) == expected


def test_a_text_file_reads_the_same_on_github():
    content, _ = read_document(b"--dry_run: see https://a.test/~b \x1b*", "text/plain", None, TARGETS[0], "markdown")

    assert content.text == r"--dry_run: see <https://a.test/~b> \*"


def test_random_titles_read_the_same_on_github():
    rng = random.Random(0)
    for title in (f"a {words(rng)} {words(rng)}" for _ in range(500)):
        text = unescape(title)

        assert reading(on_github(f"# {as_markdown(text)}")) == reading(f"<h1>{title}</h1>")
        assert reading(on_github(f"[{as_link_name(text)}](x)")) == reading(title)
