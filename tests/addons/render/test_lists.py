"""What scripts hold back until the reader scrolls or presses."""

import pytest

from tests.addons.render.shells import filled, shell, shows
from tests.addons.render.widgets import check_tabs_and_page_buttons, incomplete, tabs_and_page_buttons, with_button
from tests.addons.support import Together
from tests.support.pages import prose
from tests.support.server import Reply

# Eleven elements show all the rows in turn, in a pane of their own.
RECYCLED = """
    show('<main><h1>Fleet</h1><div id=pane style="height:400px;overflow:auto">'
         + '<ul style="position:relative;height:12000px">'
         + Array(12).join('<li style="position:absolute;height:40px"></li>') + '</ul></div></main>');
    (pane.onscroll = function () {
      for (var n = Math.floor(pane.scrollTop / 40), last = Math.min(n + 11, 300); n < last; n++) {
        var row = document.querySelectorAll("li")[n % 11];
        row.style.top = n * 40 + "px";
        row.innerHTML = '<a href="http://other.test/' + n + '">Boat ' + n + '</a> is in port.';
      }
    })();"""
# The whole list is written anew, a moment after the page has been scrolled.
REWRITTEN = """
    function draw() {
      var rows = "", first = Math.floor(pageYOffset / 100);
      for (var n = first; n < Math.min(40, first + 12); n++)
        rows += '<p style="position:absolute;margin:0;top:' + n * 100 + 'px">'
          + '<a href="http://other.test/' + n + '">Tide</a> ' + n + '</p>';
      show('<main style="position:relative;height:4000px">' + rows + '</main>');
    }
    addEventListener("scroll", function () { setTimeout(draw, 20); });
    draw();"""


def others(count):
    return [f"http://other.test/{n}" for n in range(count)]


@pytest.fixture(scope="module")
def together(module_crawl, module_site, renderer):
    options = {"text_format": "plain", "RENDER_TABS": 3, "RENDER_TIMEOUT": 60, **renderer}
    return Together(module_crawl, module_site, long_lists, tabs_and_page_buttons, **options)


def long_lists(site):
    site.add("/", filled("Home", ["/recycled", "/rewritten", "/paged", "/endless", "/leaves", "/replaces", "/served"]))
    site.add("/recycled", shell(RECYCLED))
    site.add("/rewritten", shell(REWRITTEN))
    paged = "get('/rows?page=' + count, add); if (++count === 4) button.disabled = true;"
    site.add("/paged", with_button("Paged", paged, "Weitere Artikel laden"))
    site.route(r"/rows\?.*", lambda asked: Reply(f"<p><a href=http://other.test/{asked.query['page']}>Row</a></p>"))
    site.add("/endless", with_button("Endless", "add('<p><a href=http://other.test/' + count++ + '>Row</a></p>');"))
    site.add("/leaves", with_button("Leaves", "location.href = '/elsewhere';"))
    site.add("/replaces", with_button("Replaces", f"show('<p>{prose('Another', 300)}</p>');"))
    press = "<script>older.onclick = function () { document.querySelector('nav').innerHTML = '<a href=/older>x</a>' }"
    listing = f"<p>{prose('Served', 40)}</p><button id=older>Show more posts</button>"
    site.page("/served", main=listing, footer=f"{press}</script>")
    site.pages("/older")


def test_rows_are_kept_and_buttons_pressed(together):
    site, run = together[long_lists]

    assert run["/recycled"]["links"] == others(300)
    assert run["/recycled"]["article"]["text"].count("is in port") == 300
    assert run["/rewritten"]["links"] == others(40)
    assert run["/paged"]["links"] == others(4)
    assert run["/endless"]["links"] == others(20)
    assert f"may be incomplete: list too long for the browser: {site.url('/endless')}\n" in together.run.stderr
    assert shows(run["/leaves"], "Leaves")
    assert shows(run["/replaces"], "Replaces")
    assert "/older" in run.targets


def test_tabs_and_page_buttons_are_pressed(together):
    check_tabs_and_page_buttons(*together[tabs_and_page_buttons])
    assert incomplete(together.run) == {"long": ["endless"]}
