import pytest

from crawler.core.reasons import Skip
from crawler.policy.actions import action_reason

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
/x?action=nuke_post /posts/3/react /tree/5/delete /forum/mcp.php /acp/ /en/shop/admin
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
/en/shop/books/admin
""".split()


@pytest.mark.parametrize(("logged_in", "actions"), [(False, ALWAYS), (True, ALWAYS + WITH_LOGIN)])
def test_urls_that_act(logged_in, actions):
    reasons = {target: action_reason(SITE + target, logged_in=logged_in) for target in ALWAYS + WITH_LOGIN + NEVER}
    assert {target: reason for target, reason in reasons.items() if reason} == dict.fromkeys(actions, Skip.ACTION)
