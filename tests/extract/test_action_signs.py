import pytest

from crawler.extract.action_signs import find_notices, label_of
from crawler.extract.decoding import parse_document
from crawler.extract.page import parse_page
from crawler.extract.parsed import Source

SITE = "https://a.test"


def action_links(markup, logged_in):
    links = parse_page(Source(f"{SITE}/page", markup.encode(), logged_in=logged_in)).action_links
    return [link.removeprefix(SITE) for link in links]


@pytest.mark.parametrize(
    "attribute",
    [
        'data-method="POST"',
        'data-turbo-method="delete"',
        'data-confirm="Sure?"',
        'data-turbo-confirm="Sure?"',
        'hx-delete="/x"',
        'data-hx-post="/x"',
        "onclick=\"return confirm('Sure?')\"",
        "onclick=\"event.preventDefault(); document.getElementById('f').submit()\"",
        'class="button submitdelete"',
        '@click="confirm()"',
        'wire:confirm="Sure?"',
        " ".join(f"data-{number}-confirm" for number in range(21)),
    ],
)
def test_markup_that_acts(attribute):
    assert action_links(f'<a href="/x" {attribute}>Go</a><a href="#" {attribute}>Go</a>', False) == ["/x"]


def test_markup_that_reads():
    attributes = ['data-method="get"', 'data-method="toString"', 'hx-get="/x"', 'onclick="track()"', "data-remote"]
    assert action_links("".join(f'<a href="/{n}" {a}>Go</a>' for n, a in enumerate(attributes)), True) == []


def test_a_page_is_fetched_although_it_is_deleted_at_the_same_url():
    markup = '<a href="/posts/1">Show</a><a href="/posts/1" data-method="delete">Destroy</a>'
    assert action_links(markup + '<a href="/x?n=2"><img src=a.png></a><a href="/x?n=2">Delete</a>', True) == ["/x?n=2"]


def test_text_counts_only_with_a_login():
    acting = ["Delete", "[remove]", "Delete this post", "Mark all as read", "Add to cart", "Beitrag löschen", "Log out"]
    acting += ["Supprimer", "Удалить", "削除する", "删除", '<img alt="Delete">', '<i title="Remove"></i>']
    reading = ["How to delete a file", "Remove stains from wool", "Deleted scenes", "Archive", "Watch", "Cancel"]
    markup = "".join(f'<a href="/x?n={n}">{text}</a>' for n, text in enumerate(acting + reading))
    markup += '<a href="/wiki/Delete">Delete</a><a href="/docs/16/sql-delete.html">DELETE</a>'
    assert action_links(markup, True) == [f"/x?n={n}" for n in range(len(acting))]
    assert action_links(markup, False) == []


def test_the_work_on_a_label_and_on_notices_is_bounded():
    document = parse_document(f"<a>{'x' * 200}</a>{'<p class=alert>Saved' * 200}".encode(), None, "utf-8")

    assert (len(label_of(document.select_one("a"))), len(find_notices(document))) == (51, 50)
