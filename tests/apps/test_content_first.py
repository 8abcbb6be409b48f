"""On real applications, content comes before histories, login forms and old versions."""

import pytest


def missed(application, run):
    return sorted(set(application.content) - set(run.targets))


@pytest.mark.parametrize(("name", "requests"), [("mediawiki", 100), ("wordpress", 180)])
def test_every_content_page_comes_early(request, crawl, name, requests):
    application = request.getfixturevalue(name)

    run = crawl(application, render="never", CLOSESPIDER_PAGECOUNT=requests)

    assert missed(application, run) == []


def test_a_repositorys_files_come_before_their_versions(cgit, crawl):
    run = crawl(cgit, render="never", NOFOLLOW_OBEY=False, CLOSESPIDER_PAGECOUNT=295)

    assert len(missed(cgit, run)) <= len(cgit.content) // 20
