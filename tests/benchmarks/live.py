"""Sites like those that users crawl: real pages of the web, and manuals dressed as live sites."""

import html
import random
import re

from training.corpus import charset_of, load_cases, url_of

# What a live site's pages have, and those of a manual on a disk have not.
LIVE_HEAD = b'<meta property="og:type" content="website"><script src="https://cdn.test/site.js"></script></head>'
_SECTIONS = ("about", "download", "community", "blog", "events", "security", "support", "jobs", "donate", "contact")
_MENU = "".join(
    f'<li class="menu-item menu-item-{number}"><a href="https://www.project.test/{word}/">{word.title()}</a></li>'
    for number, word in enumerate(_SECTIONS)
)
_HEADER = f"""<header class="site-header"><a class="logo" href="https://www.project.test/">Project</a>
<nav class="site-nav"><ul class="menu">{_MENU}</ul></nav></header>""".encode()
_FOOTER = f"""<div class="site-info"><ul class="footer-links">{_MENU}</ul><p>Copyright the Project.</p></div>
<div class="cookie-notice"><p>This site uses cookies to count its visitors.</p><button>Accept</button></div>
<script>window.dataLayer = window.dataLayer || [];</script></body>""".encode()
_BODY = re.compile(rb"<body\b[^>]*>", re.IGNORECASE)
_HEAD = re.compile(rb"<!--.*?-->|(<head\b[^>]*>)", re.IGNORECASE | re.DOTALL)


def dressed(page):
    """With a live site's scripts, menus and cookie notice. These link to other hosts, and so add no pages."""
    page = _BODY.sub(lambda tag: tag[0] + _HEADER, page.replace(b"</head>", LIVE_HEAD, 1), count=1)
    return page.replace(b"</body>", _FOOTER, 1)


def write_dressed(root, folder):
    for page in root.rglob("*.html"):
        _write(folder / page.relative_to(root), dressed(page.read_bytes()))


def real_pages(count=0):
    """The labelled pages, or so many of them, drawn at random with a fixed seed."""
    cases = load_cases()
    return random.Random(0).sample(cases, min(count, len(cases))) if count else cases


def write_real(folder, count=0):
    """The labelled pages, under a home page that lists them. A folder is named for the charset to serve it with."""
    paths = {f"{charset_of(case) or 'pages'}/{number}.html": case for number, case in enumerate(real_pages(count))}
    for path, case in paths.items():
        _write(folder / path, _with_base(case["html"], url_of(case)))
    items = "".join(f'<li><a href="{path}">{html.escape(case["id"])}</a>' for path, case in sorted(paths.items()))
    _write(folder / "index.html", f"<!doctype html><title>Real pages</title><ul>{items}</ul>".encode())


def _with_base(page, url):
    """Its relative links still lead to the site that it came from, and not to pages that are missing here."""
    start = next((found.end() for found in _HEAD.finditer(page) if found[1]), 0)
    return page[:start] + f'<base href="{html.escape(url)}">'.encode() + page[start:]


def _write(path, page):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page)
