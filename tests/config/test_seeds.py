import pytest

from crawler.config.options import parse_options
from crawler.config.seeds import parse_seed, read_seeds
from crawler.console.flags import with_seeds
from crawler.core.errors import CrawlError

A, B = "https://a.test/", "https://b.test/x"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "seeds").write_bytes(text if isinstance(text, bytes) else text.encode())
        return [seed.url for seed in read_seeds(str(tmp_path / "seeds"))]

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n  {B}\xa0\r\n",
        f"{A}\r{B}\r",
        f"# my sites\na.test\n#{A}old\nb.test/x\n",
        f"url\n{A}\n{B}\n",
        f"My sites;;\n;;\nname;URL;note\nA;{A};one, two\n;;\nB;{B};\n",
        f'sep=;\n"name";"url"\n"A; B";"{A}"\n"B";"{B}"\n',
        "#\tsite\tnote\n1\ta.test\tone.pdf\n2\tb.test/x\ttwo.pdf\n",
        f"source,url\nhttps://c.test/,{A}\nhttps://c.test/,{B}\n",
        f"name\turl\r\nÄ\t{A}\r\nB\t{B}\r\n".encode("utf-16"),
        f"name;url\nCafé;{A}\nB;{B}\n".encode("cp1252"),
        f'\ufeffClient\tWebsite\tNotes\r\nMüller, Inc.\t{A}\t"two\nlines"\r\n\t\t\r\nOther\t"{B}"\t3.5',
        f"{A} {B}",
        f"{A},{B}\n",
        f"{A}; {B};\n",
        f"{A} | {B}\n",
        f"url\n{A} {B}\n",
        "a.test, b.test/x",
        "a.test b.test/x",
        f"{A} # news, sport; {A}old\nb.test/x\t#blog, old\n",
        f"name,url\nA,{A} # main\nB,{B}\n",
        f"{A},News\n{B},Blog\n",
        f"name,url\nA,{A}\nB,{B}\nTotal: 2,\n",
        f"Name,Homepage,Logo\nA,a.test,{A}logos/1\nB,b.test/x,{A}logos/2\n",
        f"Firma;Netz;URL\nA;a.test;{A}a.PNG\nB;b.test/x;{A}b.svg?v=2\n",
        f"{A}\t{A}a.png\n{B}\t{A}b.png\n",
        f"j.smith,{A}\nann.lee,{B}\n",
    ],
)
def test_lists_and_tables_as_people_save_them(read, text):
    assert read(text) == [A, B]


def test_commas_and_semicolons_within_urls(read):
    urls = [f"{A}?ids=1,2", f"{A}map/52.5,13.4", f"{A}a;b=c", f"{A}?urls={A},{B}", f"{A}#/route"]

    assert read("\n".join(urls)) == urls
    assert read(urls[0]) == urls[:1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{A}\nnot a url\n", "line 2"),
        (f"{A}\nftp://b.test/\n", "line 2"),
        (f"htps:/b.test\n{A}\n", "line 1"),
        (f"{A} the main site\n", "line 1.*words after its URL"),
        (f"old,new\n{A},{B}\n{A}1,{B}1\n", "columns 1 and 2"),
        (f"{A}\t{B}\n{A}1\t{B}1\n", "columns 1 and 2"),
        (f"name;website;link\nA;{A};{B}\n", "columns 2 and 3"),
        (f"url\n{A},{B}\n{A}1,{B}1\n", "columns 1 and 2"),
        (f"Firma,Netz,Profil\nA,example.org,{A}a\nB,example.co.uk,{A}b\n", "columns 2 and 3"),
        (f"site,link\na.test,{A}a\nb.test,{A}b\n", "columns 1 and 2"),
        ("name\nAlice\n", "no URL"),
        (b"PK\x03\x04\xff\xfe", "plain text"),
        (f"{A}é".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_file_names_its_fault(read, text, message):
    with pytest.raises(CrawlError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "url", "login"),
    [
        ("a.test", A, None),
        ("localhost:8000/x#y", "https://localhost:8000/x", None),
        ("HTTP://Bücher.test", "http://xn--bcher-kva.test/", None),
        ("https://me:p%40ss@a.test", A, "me:p@ss"),
    ],
)
def test_seed_spellings(text, url, login):
    seed = parse_seed(text)
    assert (seed.url, seed.login) == (url, login)


@pytest.mark.parametrize("text", ["file:///etc/hosts", "mailto:a@a.test", "./page.html", "ftp://me:secret@a.test"])
def test_other_schemes_are_refused_without_showing_a_password(text):
    with pytest.raises(CrawlError, match="not an http") as refusal:
        parse_seed(text)
    assert "secret" not in str(refusal.value)


def test_lines_with_different_numbers_of_urls(read):
    urls = [f"{A}{number}" for number in range(10_000)]

    assert read(f"{urls[0]},{urls[1]}\n{urls[2]}\n{urls[3]},{urls[4]}") == urls[:5]
    assert read(" ".join(urls)) == urls


def test_a_space_within_a_url(read):
    assert read(f"{A}annual report.pdf\n{A}?q=two words") == [f"{A}annual%20report.pdf", f"{A}?q=two%20words"]


@pytest.mark.parametrize(
    ("given", "urls"),
    [
        ("https://a.test/annual report.pdf", ["https://a.test/annual%20report.pdf"]),
        (" a.test/?q=two words\n", ["https://a.test/?q=two%20words"]),
        (f"{B} {A}", [B, A]),
        ("a.test b.test/x", [A, B]),
    ],
)
def test_a_space_in_a_listed_url_starts_no_other_seed(given, urls):
    for arguments in ({"seed": [given]}, with_seeds({}, [given])):
        assert [seed.url for seed in parse_options(arguments).seeds] == urls


def test_pictures_are_seeds_where_there_is_nothing_else(read):
    assert read(f"name,url\nA,{A}a.png\nB,{A}b.png\n") == [f"{A}a.png", f"{A}b.png"]
