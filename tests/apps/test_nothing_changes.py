def test_an_administrators_crawl_leaves_wordpress_as_it_was(wordpress, crawl):
    before = wordpress.state()
    # These offer to trash each post and comment, and to switch the theme.
    lists = [wordpress.url(f"/wp-admin/{name}.php") for name in ("edit", "edit-comments", "themes")]

    run = crawl(wordpress, *lists, cookies=wordpress.cookies, render="never", NOFOLLOW_OBEY=False)

    assert any("action=trash" in link for link in run[lists[0]]["links"]), "the crawl was logged in"
    assert wordpress.state() == before
    assert [path for path in wordpress.content if run[path]["error"] or not run[path]["article"]] == []


def test_an_administrators_crawl_leaves_mediawiki_as_it_was(mediawiki, crawl):
    before = mediawiki.state()
    options = {"cookies": mediawiki.cookies, "render": "never", "NOFOLLOW_OBEY": False, "CLOSESPIDER_PAGECOUNT": 300}

    run = crawl(mediawiki, **options)

    assert any("action=delete" in link for record in run.records for link in record["links"]), "it was logged in"
    assert mediawiki.state() == before
    assert set(mediawiki.content) <= set(run.targets)
