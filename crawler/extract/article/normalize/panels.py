"""Open tabs, accordions and `<details>`, each panel after its own label."""

from collections.abc import Iterator
from itertools import islice

from crawler.extract.article.normalize.markup import MENUS, PLAIN_FORM, Markup, label, show
from crawler.extract.html import Element, Text
from crawler.extract.tree import HEADINGS, elements_in

_TABS = (
    "[role=tab]", ".tabbed-labels > label", ".tabbed-set > label", ".sd-tab-label", ".tab-set > label",
    ".book-tabs > label", ".tabs > label", ".tabset > label", ".nav-tabs a", ".nav-pills a", ".tablist li.tab",
)  # fmt: skip
_PANELS = (
    "[role=tabpanel]", ".tabbed-block", ".tabbed-content:not(:has(> .tabbed-block))", ".sd-tab-content", ".tab-pane",
    ".tab-panel", ".tabpanel", ".book-tabs-content", ".vp-code-group > .blocks > *", ".tab-set > .tab-content",
    ".tabs > label + .tab-content",
)  # fmt: skip
_LONGEST_LABEL = 200


def open_panels(markup: Markup) -> None:
    for found in markup.with_attribute("[hidden=until-found]"):
        show(found)
    tabs, panels = markup.selector_for(_TABS), markup.selector_for(_PANELS)
    if panels != _PANELS[0] or any(markup.with_attribute(f"{tabs}, {panels}")):
        _open_tabs(markup, tabs, panels)
    opened = set()
    for button in markup.with_attribute("[aria-controls][aria-expanded]:not([role=tab], [aria-haspopup])"):
        panel = None if button.closest(MENUS) else markup.ids.get(button.attr("aria-controls") or "")
        if panel and panel not in opened:
            opened.add(panel)
            if button.text.strip() and _is_prose(panel):
                show(panel)
                _make_label(button)
    for summary in markup.with_tag("summary"):
        _make_label(summary)


def _open_tabs(markup: Markup, tab_selector: str, panel_selector: str) -> None:
    found = markup.select(f"{tab_selector}, {panel_selector}")
    parts = [part for part in found if not (part.matches(panel_selector) and part.closest(MENUS))]
    panels = {part for part in parts if part.matches(panel_selector)}
    rows = set()
    for tab, panel in list(_pairs(markup, parts, panels)):
        if panel.attr(PLAIN_FORM) or panel in tab.ancestors or len(tab.text) > _LONGEST_LABEL:
            continue
        show(panel)
        if tab.select_one(HEADINGS) or tab.closest(HEADINGS):  # an accordion, whose labels are in place
            _make_label(tab)
            continue
        if (name := " ".join(tab.text.split())) and (panel.text.strip() or panel.select_one("img")):
            if panel.tag == "pre" or panel.matches("[class*=language-]"):
                panel.insert_before(label([Text(name)]))
            else:
                panel.insert(0, label([Text(name)]))
        rows.add(tab.closest("[role=tablist]"))
        item = tab.parent if tab.matches("li > :only-child") else None
        (item or tab).extract()
    for row in filter(None, rows):  # A label with no panel would stand above another tab's text.
        for tab in row.select("[role=tab]:not([aria-selected=true])"):
            if len(tab.text) <= _LONGEST_LABEL:
                tab.extract()
    for panel in panels:
        show(panel)


def _pairs(markup: Markup, parts: list[Element], panels: set[Element]) -> Iterator[tuple[Element, Element]]:
    """A tab names its panel, or a row of tabs is followed by its panels in the same order."""
    labelled = {panel.attr("aria-labelledby"): panel for panel in parts if panel in panels}
    row: list[Element] = []
    for part in parts:
        if part in panels:
            yield from _in_order(row, part, panels)
            row = []
        elif not part.select_one("[role=tab]"):
            target = part.attr("aria-controls") or part.attr("data-bs-target") or part.attr("href") or ""
            panel = labelled.get(part.attr("id") or "#") or markup.ids.get(target.removeprefix("#"))
            # Links styled as tabs may be a table of contents.
            is_tab = part.attr("role") == "tab"
            if panel and (panel in panels or (is_tab and not panel.closest(f"{MENUS}, {HEADINGS}"))):
                yield part, panel
            elif row and _row_of(row[0]) == _row_of(part):
                row.append(part)
            elif not target or target.startswith("#") or part.tag != "a":
                row = [part]


def _row_of(tab: Element) -> object:
    return tab.closest("[role=tablist], ul") if tab.matches("[role=tablist] *, li > *") else tab.parent


def _in_order(row: list[Element], first: Element, panels: set[Element]) -> Iterator[tuple[Element, Element]]:
    if row:
        later = elements_in(islice(first.next_siblings, 4 * len(row)))
        group = [first, *(node for node in later if node in panels)]
        if len(group) < len(row):  # Only the chosen tab's panel is in the page.
            row = [tab for tab in row if tab.attr("aria-selected") == "true"][:1] if len(group) == 1 else []
        yield from zip(row, group, strict=False)


def _is_prose(panel: Element) -> bool:
    """False for a menu or a search box that folds away."""
    if panel.closest(MENUS) or panel.select_one("nav, form, main"):
        return False
    in_controls = sum(len(link.text.strip()) for link in panel.select("a, button, label"))
    return 2 * in_controls < len("".join(panel.text.split()))


def _make_label(control: Element) -> None:
    control.attrs[PLAIN_FORM] = "label"
    if control.tag == "button":
        control.tag = "span" if control.closest(f"{HEADINGS}, p") else "div"
    is_short = 0 < len(control.text.strip()) <= _LONGEST_LABEL
    if is_short and control.tag != "span" and not control.select_one(f"{HEADINGS}, p, div, pre, code"):
        control.wrap_children(Element("strong"))
