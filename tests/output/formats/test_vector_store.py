"""The manual's recipe, run as it stands against sqlite-vec."""

import hashlib
import re

import pytest

from tests.addons.support import quick_crawl
from tests.support.needs import ROOT
from tests.support.pages import html, prose
from tests.support.server import Reply


def publish(site, pages):
    site.page("/", list(pages))
    for target, names in pages.items():
        sections = "".join(f"<h2 id={name}>{name}</h2><p>{prose(name)}</p>" for name in names)
        site.add(target, html("Guide", main=f"<article><h1>Guide</h1><p>On {names[0]}.</p>{sections}</article>"))


@pytest.mark.slow
def test_the_store_equals_a_fresh_build_and_only_new_text_is_embedded(site, tmp_path):
    recipe, embedded, index = {}, [], tmp_path / "site.db"
    exec(
        re.search(r"## A vector store.*?```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1],
        recipe,
    )

    def embed(text):
        embedded.append(text)
        return list(hashlib.sha256(text.encode()).digest())

    def synced(name):
        store = recipe["open_store"](str(tmp_path / name), 32)
        recipe["sync"](store, index, embed)
        return store

    def rows(store):
        return [sorted(store.execute(f"SELECT * FROM {table}")) for table in ("chunks", "vectors")]

    publish(site, {"/edited": ["a", "b", "c"], "/old": ["d", "e"], "/deleted": ["f"], "/failing": ["g"]})
    quick_crawl(site, index=index)
    synced("store.db").close()
    publish(site, {"/edited": ["a", "new"], "/moved": ["d", "e"], "/failing": ["g"], "/added": ["h", "c"]})
    site.redirect("/old", "/moved", 301)
    site.add("/deleted", Reply("Gone", 404))
    site.add("/failing", Reply("Sorry", 500))
    quick_crawl(site, index=index, RETRY_TIMES=0)
    embedded.clear()

    store = synced("store.db")

    assert sorted(embedded) == ["# Guide\n\nOn h.", f"## h\n\n{prose('h')}", f"## new\n\n{prose('new')}"]
    assert rows(store) == rows(synced("fresh.db"))
    urls = {url.removeprefix(site.origin) for _, url, *_ in rows(store)[0] if "#" in url}
    assert urls == {"/edited#a", "/edited#new", "/moved#d", "/moved#e", "/failing#g", "/added#h", "/added#c"}
    text = f"## e\n\n{prose('e')}"
    assert recipe["nearest"](store, embed(text), 1) == [(site.url("/moved#e"), text)]
