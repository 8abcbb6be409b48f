"""Bring the many ways to mark up a construct to one plain form, before the content is chosen.

| construct | plain form |
|---|---|
| Formula | `<math>$TeX$</math>`, or `<math display=block>$$TeX$$</math>`, with one text node |
| Raised or lowered text | `<sup>^2</sup>`, `<sub>_2</sub>` |
| Code, or a diagram's source | `<pre data-language=NAME>` with one text node, which may be inside a `<code>` |
| API signature | Its own element, holding one `<code>` with one text node |
| Callout | `<blockquote data-plain=callout>`, which opens with a label |
| Tab | Its panel, no longer hidden, with `data-plain=panel`; it opens with a label |
| Accordion, `<details>` | The same panel, or the `<details>`; its button or `<summary>` has `data-plain=label` |
| Label | `<p data-plain=label><strong>` |
| Footnote | The marker has `data-plain=marker` and carries a copy of the note |
| Task | `<span data-plain=task>[x]</span>` at the start of its item |
| Icon, masked address, a button that is content | Text |
| `<noscript>` | A `<div>` if the page has little else, or gone |
| Picture | `<img>` |
| Permalink sign | Its link, emptied |

Whoever chooses the content should keep or drop a `<pre>` or a callout whole, and a label with what follows it. Notes
need no care: they stay where the page has them, and the writer lists those whose markers are left. Classes and ids
stay, except inside code, signatures and formulas.
"""

from crawler.extract.article.normalize.addresses import unmask_addresses
from crawler.extract.article.normalize.bare_text import wrap_text_after_tables
from crawler.extract.article.normalize.buttons import open_buttons
from crawler.extract.article.normalize.callouts import quote_callouts
from crawler.extract.article.normalize.code import flatten_code
from crawler.extract.article.normalize.footnotes import copy_notes, find_notes
from crawler.extract.article.normalize.formulas import read_formulas
from crawler.extract.article.normalize.icons import name_icons
from crawler.extract.article.normalize.markup import Markup
from crawler.extract.article.normalize.panels import open_panels
from crawler.extract.article.normalize.permalinks import empty_permalinks
from crawler.extract.article.normalize.pictures import reveal_pictures
from crawler.extract.article.normalize.raised import mark_raised_text
from crawler.extract.article.normalize.signatures import quote_signatures
from crawler.extract.article.normalize.streaming import place_segments
from crawler.extract.article.normalize.tasks import mark_tasks
from crawler.extract.article.normalize.unseen import remove_icon_fonts, remove_invisible, settle_noscripts
from crawler.extract.article.normalize.written_tex import read_written_tex
from crawler.extract.html import Element


def simplify(body: Element, classes: set[str]) -> int:
    """Also removes the elements that hold no text, once what they say has been read. Returns the text's length."""
    markup = Markup(body, classes)
    place_segments(markup)
    unmask_addresses(markup)
    reveal_pictures(markup)
    read_formulas(markup)
    empty_permalinks(markup)
    name_icons(markup)
    mark_tasks(markup)
    markup.remove_non_text()
    settle_noscripts(markup)
    open_panels(markup)
    text = body.text
    remove_icon_fonts(markup, text)
    remove_invisible(markup, text)
    open_buttons(markup)
    wrap_text_after_tables(markup)
    flatten_code(markup)
    quote_signatures(markup)
    read_written_tex(body, text)
    quote_callouts(markup)
    markers = find_notes(markup)
    mark_raised_text(markup)
    copy_notes(markers)
    return len(text)
