from crawler.extract.documents import read_document
from tests.support.articles import URL, extract


def test_an_articles_title_author_and_outline_have_no_control_characters():
    found = extract(
        '<meta name=author content="Jo\x1bn Doe"><h1 id="a\x1bb">Ti\x1bdes</h1><p>They turn.</p>'
        "<h2>\x07</h2><h2 id=neap>Neap \x07 tides</h2><p>They are weak.</p>"
    )

    assert (found.title, found.author) == ("Tides", "Jon Doe")
    assert found.outline == [
        {"level": 1, "text": "Tides", "anchor": None},
        {"level": 2, "text": "Neap tides", "anchor": "neap"},
    ]


def test_a_documents_title_author_and_outline_have_none_either():
    found, _ = read_document(
        b"---\nauthor: Jo\x1bn\n---\n# Ti\x1bdes\n\nThey turn.", "text/markdown", None, URL, "plain"
    )

    assert (found.title, found.author, found.outline[0]["text"]) == ("Tides", "Jon", "Tides")
