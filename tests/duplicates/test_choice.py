import pytest

from crawler.duplicates.choice import Candidate, DuplicateGroup, choose_original, other_spellings, plainer_forms


def test_plainer_urls_come_first():
    targets = ["/a", "/a/", "/b/a", "/b/c/a", "/amp/a", "/a?x=1", "/a?x=1&y=2"]
    pages = [Candidate(f"http://a.test{target}") for target in targets]

    assert [choose_original(reversed(pages[at:])) for at in range(len(pages))] == pages


def test_an_ordinary_url_has_no_plainer_form():
    for target in ("/", "/docs/", "/docs/printing", "/blog/page/2/", "/example.html"):
        assert plainer_forms(f"http://a.test{target}") == []


@pytest.mark.parametrize(("count", "is_tried"), [(6, True), (7, False)])
def test_each_parameter_and_folder_is_left_out_in_turn_unless_there_are_many(count, is_tried):
    parameters, folders = [f"p{number}=1" for number in range(count)], [f"f{number}" for number in range(count)]

    by_query = plainer_forms("http://a.test/x?" + "&".join(parameters))
    by_path = other_spellings("/".join(["http://a.test", *folders, "x"]))

    assert ("http://a.test/x?" + "&".join(parameters[1:]) in by_query) is is_tried
    assert ("/".join(["http://a.test", *folders[1:], "x"]) in by_path) is is_tried


def test_a_group_keeps_its_best_page_its_first_canonicals_and_its_latest_awaited_urls():
    urls, group = [f"http://a.test/{number:02}" for number in range(20)], DuplicateGroup()

    for number, url in enumerate(urls):
        page = Candidate(f"{url}?copy") if number > 2 else None
        group = group.joined_by(page, url, [url], to_end=number == 5)

    assert group == DuplicateGroup(Candidate(f"{urls[3]}?copy"), urls[:16], urls[:3:-1], lasts_to_end=True)
