import json

import pytest

from crawler.core.reasons import Skip
from crawler.core.secrets import is_login_header
from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from crawler.policy.actions import action_reason
from crawler.policy.script_requests import script_request_reason

SITE = "https://a.test"
HEX = "0f3a9c" * 5 + "b2"

ALWAYS = """
/wp-admin/themes.php?stylesheet=a&_wpnonce=1a2b3c4d5e /x?csrf_token=a1 /x?authenticity_token=a1 /course.php?sesskey=a1
/doku.php?id=a&sectok=1f /w/index.php?title=A&action=rollback&from=B /w/index.php?title=A&action=edit /x?token=1a%2B%5C
/w/File:A.png?action=delete /index.php?action=markpatrolled /doku.php?do=revert&rev=1 /shop/?add-to-cart=12
/cart/?remove_item=1f /poll.php?vote=2 /list?unsubscribe=ann /f.php?mode=delete&p=3 /index.php?task=article.trash
/index.php?action=deletemsg;msg=4 /issue1?@action=remove /x?Action=DeleteUser /x?op=addToCart /x?%61ction=%64elete
/index.php?r=post%2Fdelete&id=3 /?q=node/7/delete /cart/add?item=9 /vote?id=3&how=up /delete_invoice.php?id=3
/delete-comment.g?postID=3 /issue1?@action=retire /x.php?del=3 /del/3
/todos/4/delete /delete/4 /unsubscribe?token=a1 /x?action=watch /index.php?route=checkout/cart/add&product_id=4
""".split()  # noqa: SIM905
WITH_LOGIN = f"""
/account/delete /posts/hello-world/destroy /posts/3/publish /posts/3/edit /posts/3/archive /users/ann/follow /cart/clear
/notifications/mark-all-read /deleteAccount /beitrag/3/loeschen /wiki/Start/delete /tasks/toggle/4 /files/delete/a.pdf
/wp-admin/ /blog/wp-admin/edit.php /admin /admin/users/ /en/admin/ /administrator/index.php /admin.php /Admin/Users
/flag/bookmarks/1?token=Zx81kQ0pLm /viewtopic.php?t=1&hash=1a2b3c4d /index.php?{HEX}=1 /index.php?mark=forums
/x?action=nuke_post /posts/3/react /tree/5/delete /forum/mcp.php /acp/
/Page?action=quicklink /x?do=frobnicate /x?approve=3 /index.php?page=delete&id=3 /docs/12/delete /jobs/retry?id=3
""".split()
NEVER = f"""
/ /index.php?action=show&page=delete /w/index.php?title=Delete&action=history /doku.php?id=a&do=diff /x?action=view
/wiki/Delete /wiki/Admin /index.php/Rollback /wiki/Special:RecentChanges?hideminor=1 /blog/how-to-unsubscribe
/docs/commands/delete /docs/api/delete-user /manual/sql-delete.html /library/os/remove.html /help/admin/users
/2020/05/12/remove-stains/ /news/vote-on-the-budget /tag/delete/ /author/admin/ /users/admin /archive/2020 /watch?v=a1
/watch/12 /start /address /editorial /movies/3 /products/add-ons /model/3 /delivery/4 /search?q=delete /?s=trash
/list?sort=votes&start=20 /list?pageToken=Zx81kQ0pLm /list?include_deleted=1 /x?delete=0 /x?mode=list /x?action=
/a.jpg?token=Zx81kQ0pLm&expires=1 /a.js?nonce=1a2b /img/delete.png /icons/delete/16.png /img/logout.svg
/static/admin/css/base.css /file?X-Amz-Signature={HEX}&X-Amz-Security-Token={HEX} /repo/commit/?id={HEX}
/wp-admin/admin-ajax.php?action=load_more_posts /x?action=showthread /x?action=article&id=3 /x?transaction=sale
/app/-/merge_requests/374 /app/blob/main/edit/menu.py /2016/10/11/vote /news/lockdown/ /hockey/del /tags/react
/x?action=productlist /x?action=user_profile /x?action=feedrecentchanges /mcp /mcp/servers.html /admin.md
/repo/tree/src/delete.c /docs/16/sql-delete.html /administration-of-estates /w/load.php?modules=edit
""".split()


@pytest.mark.parametrize(("logged_in", "actions"), [(False, ALWAYS), (True, ALWAYS + WITH_LOGIN)])
def test_urls_that_act(logged_in, actions):
    reasons = {target: action_reason(SITE + target, logged_in=logged_in) for target in ALWAYS + WITH_LOGIN + NEVER}
    assert {target: reason for target, reason in reasons.items() if reason} == dict.fromkeys(actions, Skip.ACTION)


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


@pytest.mark.parametrize(
    ("request_line", "body", "anonymous", "logged_in"),
    [
        ("GET /api/posts", "", True, True),
        ("GET /api/posts?action=delete", "", False, False),
        ("GET /graphql?query=mutation%7Bx%7D", "", False, False),
        ("DELETE /api/search", "", False, False),
        ("PUT /api/posts/1", {"q": 1}, False, False),
        ("POST /graphql", {"query": 'query Posts { mutation(a: "} mutation {") }'}, True, True),
        ("POST /graphql", "{ posts { id } }", True, True),
        ("POST /graphql", {"query": "# query\nmutation { like }"}, False, False),
        ("POST /query", [{"query": "{ a }"}, {"query": "fragment F on A { a } mutation M { b }"}], False, False),
        ("POST /graphql", {"operationName": "GetPosts", "extensions": {"persistedQuery": {}}}, True, True),
        ("POST /graphql", {"operationName": "AddStar", "extensions": {"persistedQuery": {}}}, False, False),
        ("POST /1/indexes/*/queries", {"requests": []}, True, True),
        ("POST /api/search", {"text": "delete"}, True, True),
        ("POST /api/search/save", {"q": "a"}, False, False),
        ("POST /api/search", "_method=DELETE", False, False),
        ("POST /api/products", {"page": 2, "page_size": 20}, True, True),
        ("POST /api/article", {"slug": "a"}, True, False),
        ("POST /api/token", "", True, False),
        ("POST /api/comments", {"text": "Hello", "page": 3}, False, False),
        ("POST /api/posts/3/like", "", False, False),
        ("POST /api/notifications/3/read", "", False, False),
        ("POST /api/track", {"page": "/"}, False, False),
        ("POST /rpc", {"method": "posts.list"}, True, True),
        ("POST /rpc", {"method": "list.update"}, False, False),
        ("POST /wp-admin/admin-ajax.php", "action=load_more&paged=2", True, True),
        ("POST /wp-admin/admin-ajax.php", "action=heartbeat", False, False),
    ],
)
def test_requests_of_scripts(request_line, body, anonymous, logged_in):
    method, target = request_line.split()
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    sent = [script_request_reason(method, SITE + target, data, {}, logged_in=login) is None for login in (False, True)]
    assert sent == [anonymous, logged_in]


def test_a_header_can_override_the_method():
    headers = {"X-HTTP-Method-Override": "DELETE"}
    assert script_request_reason("POST", f"{SITE}/search", b"", headers, logged_in=False) is Skip.ACTION


def test_an_unknown_header_may_be_a_login():
    logins = ["Authorization", "cookie", "Set-Cookie", "Proxy-Authorization", "X-Api-Key", "X-Tenant"]
    others = ["Accept-Language", "user-agent", "Referer", "Content-Type", "Sec-Fetch-Mode"]
    assert [name for name in logins + others if is_login_header(name)] == logins
