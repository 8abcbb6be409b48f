import json

import pytest

from crawler.core.reasons import Skip
from crawler.policy.script_requests import script_request_reason

SITE = "https://a.test"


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
