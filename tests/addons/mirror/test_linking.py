"""Linking a saved file again gives what linking it afresh would."""

from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.addons.mirror.linking import Place, relink, write_linked
from crawler.extract.parsed import Source
from crawler.extract.references import file_template

PAGE = b"""<a href='a?b&c#d'></a><a href="it's"></a><a href=#/route></a><img srcset='e,f, g?h&i 2x'>
    <p style='background: url(j?k&l)'><style>@import 'm?n&o';</style><script type=module>import "./p?q&r"</script>
    <meta http-equiv=refresh content='0; url=s?t&u'><iframe srcdoc='<img src="v?w&x">'></iframe>"""
TEMPLATE = file_template(Source("http://a.test/x/", PAGE), is_module=False)
TARGET = st.sampled_from(["", "a.test/x/y.html", "b.test/#, &'%.png", 'a.test/z.html\tfrag&"ment'])
TARGETS = st.lists(TARGET, min_size=len(TEMPLATE.urls), max_size=len(TEMPLATE.urls))


@settings(max_examples=50)
@given(st.lists(TARGETS, min_size=2, max_size=4))
def test_relinking_can_be_repeated_from_any_state(tmp_path_factory, history):
    root = tmp_path_factory.mktemp("mirror")
    again, afresh = (Place(str(root), str(root), f"a.test/x/{name}") for name in ("again", "afresh"))
    links = write_linked(again, TEMPLATE, history[0])
    for targets in history[1:]:
        relink(again, links, targets)
    write_linked(afresh, TEMPLATE, history[-1])

    assert (root / again.file).read_bytes() == (root / afresh.file).read_bytes()
