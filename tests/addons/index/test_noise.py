"""Which differences are edits, and which are counters, ages and clocks."""

from datetime import UTC, datetime, timedelta

import pytest

from crawler.addons.index.noise import Difference, counters_in_history
from crawler.addons.index.versions import Version

THEN = datetime(2030, 6, 14, 3, 5, tzinfo=UTC)
TIMES = THEN, THEN + timedelta(days=1, minutes=7)
TABLE = "| Thema | Antworten | Aufrufe |\n| --- | --- | --- |\n| [Eichen](https://a.test/t/1) am 2. Mai | {} | {} |"


def difference(old, new, kind="article"):
    return Difference(Version(article=old, kind=kind), Version(article=new, kind=kind), TIMES)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Updated 5 minutes ago.", "Updated about an hour ago."),
        ("Bearbeitet vor 2 Tagen, 3 Stunden", "Bearbeitet vor einem Tag"),
        ("更新于3天前", "更新于 5 小时前"),
        ("21 минуту назад", "вчера"),
        ("Muokattu 3 tuntia sitten · 9 views", "Muokattu 1 päivä sitten · 12 views"),
        ("Now: 2030-06-14T23:59:58", "Now: 2030-06-15T00:00:03"),
        ("Generated on June 14, 2030 at 9:15 pm", "Generated on July 1, 2030 at 7:02 am"),
        ("Kello on 06:05", "Kello on 06:12"),
        ("Päivitetty 14.6.2030", "Päivitetty 15.6.2030"),
        ("Stand: 14. Juni 2030", "Stand: 15. Juni 2030"),
        ("Request ID: 7f3a9c2e11", "Request ID: 90bb41d7e0"),
        ("![](https://a.test/a.png?X-Amz-Date=1&w=5)", "![](https://a.test/a.png?X-Amz-Date=2&w=5)"),
        (TABLE.format(3, 999), TABLE.format(3, "1.024")),
        ("| Views | 20 |\n| --- | --- |", "| Views | 1.2k |\n| --- | --- |"),
        ("3 replies 1 view", "3 replies 2 views"),
        ("**21** просмотр", "**22** просмотра"),
        ("阅读 120 次", "阅读 125 次"),
        ("Views\n\n20", "Views\n\n25"),
        ("£12.00 · 20 views", "£12.00 · 25 views"),
        ("This page has been accessed 1,234 times.", "This page has been accessed 1,240 times."),
        ("hace 3 horas y 5 minutos", "hace 4 horas y 2 minutos"),
        ("منذ 3 أيام", "منذ 5 ساعات"),
        ("Es ist jetzt 14:02 Uhr", "Es ist jetzt 16:40 Uhr"),
        ("There are 5 users online: 1 member, 4 guests", "There are 4 users online: 2 members, 2 guests"),
        ("| Kello | 14:02:11 |\n| --- | --- |", "| Kello | 16:40:17 |\n| --- | --- |"),
        ("Stand 14:02:00", "Stand 16:40:17"),
        ("Page served in 0.02 seconds", "Page served in 0.13 seconds"),
        ("Freitag, 14. Juni 2030 03:05", "Samstag, 15. Juni 2030 03:12"),
        ("vendredi 14 juin 2030", "samedi 15 juin 2030"),
        ("Friday, June 14th, 2030", "Saturday, June 15th, 2030"),
        ("Diese Seite wurde bisher 1.234 mal abgerufen.", "Diese Seite wurde bisher 1.235 mal abgerufen."),
        ("Lu 120 fois", "Lu 121 fois"),
        ("0 views", "1 view"),
        ("20 views.", "25 views."),
        (f"{'word ' * 11}20 views", f"{'word ' * 11}25 views"),
        ("Views so far 20", "Views so far 25"),
        (
            "| Nimi | Arvo |\n| --- | --- |\n| Kello | 14:02:11 |",
            "| Nimi | Arvo |\n| --- | --- |\n| Kello | 16:40:17 |",
        ),
        ("Online: 12", "Online: 9"),
        ("12 people are viewing this.", "9 people are viewing this."),
        (f"5 users online: {'x' * 130}", f"4 users online: {'x' * 130}"),
        ("更新于2030年6月14日", "更新于2030年6月15日"),
        ("2030. június 14.", "2030. június 15."),
        ("Posted 14.6.2030\n\nToday: 06/14/2030", "Posted 14.6.2030\n\nToday: 06/15/2030"),
        ("Generated on June 14, 2030 at 9:15 pm", "Generated on June 15, 2030 at 7:02 am"),
        ("The end.", "The end.\n\n---"),
        ("One line\nand another", "One line and another"),
    ],
)
def test_noise(old, new):
    assert difference(old, new).fields() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Doors open at 19:30.", "Doors open at 20:00."),
        ("Doors open at 07:00.", "Doors open at 19:00."),
        ("Kello on 06:05", "Kello on 06:14"),
        ("The deadline is 2030-06-14.", "The deadline is 2030-06-21."),
        ("The winning time was 2:03:59.", "The winning time was 2:01:39."),
        (TABLE.format("02:03:59", 5), TABLE.format("02:01:39", 5)),
        ("Opens at 09:00:00", "Opens at 10:00:00"),
        ("Start: 2030-07-01 19:00:00", "Start: 2030-07-08 19:00:00"),
        ("The timeout is 00:00:30.", "The timeout is 00:01:00."),
        ("Breakfast is served at 7:30", "Breakfast is served at 8:00"),
        ("Answers are cached in 30 seconds", "Answers are cached in 60 seconds"),
        ("Session 2030-06-14", "Session 2030-06-21"),
        ("Friday, 14 June 2030", "Friday, 21 June 2030"),
        ("Closed 14 June 2030", "Open 15 June 2030"),
        ("Visit us at 12 Main Street", "Visit us at 14 Main Street"),
        ("| Visit | 45 |\n| --- | --- |", "| Visit | 55 |\n| --- | --- |"),
        ("Sea view 12 rooms", "Sea view 11 rooms"),
        ("Downloads: version 3", "Downloads: version 4"),
        ("访问端口 8080", "访问端口 8081"),
        ("We have 12 courses online.", "We have 13 courses online."),
        ("Founded 150 years ago.", "Founded 160 years ago."),
        ("Valid for 3 days", "Valid for 5 days"),
        ("Opened 5 minutes ago", "Closed 3 minutes ago"),
        ("We allow no dogs now", "We allow dogs now"),
        ("Klick hier", "Klick heute"),
        ("5 left, 2 minutes ago", "4 left, 3 minutes ago"),
        ("sha256: 7f3a9c2e117f3a9c2e11", "sha256: 90bb41d7e090bb41d7e0"),
        ("[Views](https://a.test/get?v=12)", "[Views](https://a.test/get?v=13)"),
        (TABLE.format(3, 20), TABLE.format(4, 25)),
        ("20 views 3 floors", "20 views 4 floors"),
        ("Floors: 3 Views: 20", "Floors: 4 Views: 20"),
        ("Opens today at 9:00", "Opens today at 10:00"),
        ("Kello on 06:05", "Kello on 10:12"),
        (f"{'word ' * 12}20 views", f"{'word ' * 12}25 views"),
        ("Views of the harbour 20", "Views of the harbour 25"),
        ("20 villas", "25 views"),
        ("Shares: 120", "Shares: 80"),
        ("Shares: 80", "Shares: 120"),
        ("Visitors: 120", "Visitors: 80"),
        ("Downloads: 1.2k", "Downloads: 950"),
        ("Aufrufe: 25", "Aufrufe: 20"),
        (f"5 users online: {'x' * 140}", f"4 users online: {'x' * 140}"),
        ("[Menu](https://a.test/2030-06-14.pdf)", "[Menu](https://a.test/2030-06-15.pdf)"),
        ("Due on 14.7.2030", "Due on 15.7.2030"),
        ("Version 2 online", "Version 3 online"),
        ("| Plan | Views |\n| --- | --- |\n| Pro | 1000 |", "| Plan | Views |\n| --- | --- |\n| Pro | 2000 |"),
        ("Online: $20", "Online: $25"),
        ("20 available online", "25 available online"),
        ("1,000 views per month", "2,000 views per month"),
        ("Last year the museum had 1200 visitors.", "Last year the museum had 1300 visitors."),
    ],
)
def test_edits(old, new):
    assert difference(old, new).fields() == ["article"]


@pytest.mark.parametrize(
    ("line", "figures", "is_noise"),
    [
        ("Ikusaldiak: {}", (5, 6, 7), True),
        ("Konektatuta: {}", (7, 6, 5), True),
        ("12 €\nIkusaldiak: {}", (5, 6, 7), True),
        ("12 €\nBiltegian: {}", (7, 6, 5), False),
        ("Ikusaldiak: {}", (5, 6, 6), False),
        ("{} zł", (5, 6, 7), False),
        ("Auf Lager: {}", (5, 6, 7), False),
        ("| Name | Price |\n| --- | --- |\n| Oak | {} |", (5, 6, 7), False),
    ],
)
def test_a_figure_that_moves_again_is_noise_unless_it_is_a_price_or_stock(line, figures, is_noise):
    stored, fetched, again = map(line.format, figures)

    assert (difference(stored, fetched).fields(difference(fetched, again).keys()) == []) is is_noise


@pytest.mark.parametrize(
    ("column", "first", "rises", "is_noise"),
    [
        ("Ikusaldiak", 20, [3] * 4, True),
        ("Ikusaldiak", 20, [3] * 3, False),
        ("Ikusaldiak", 20, [4] * 4, False),
        ("Ikusaldiak", 20, [1, 1, 1, 2], False),
        ("Ikusaldiak", 20, [-1] * 4, False),
        ("Urtea", 2030, [1] * 4, False),
        ("Stock", 20, [1] * 4, False),
    ],
)
def test_a_column_of_a_list_that_rises_by_one_visit_throughout_is_a_counter(column, first, rises, is_noise):
    def table(rises):
        rows = (f"| [Gaia](https://a.test/{at}) | bai | {first + at + rise} |" for at, rise in enumerate(rises))
        return "\n".join([f"| Gaia | Irekita | {column} |", "| --- | --- | --- |", *rows])

    assert (difference(table([0] * len(rises)), table(rises)).fields() == []) is is_noise


def test_one_moving_figure_does_not_hide_another():
    stored, fetched, again = (f"Gelak: {rooms}\nIkusaldiak: {views}" for rooms, views in ((2, 5), (3, 6), (3, 7)))

    assert difference(stored, fetched).fields(difference(fetched, again).keys()) == ["article"]


@pytest.mark.parametrize(
    ("line", "figures", "crawls", "is_counter"),
    [
        ("Ikusaldiak: {}", (5, 6, 9), (2, 3), True),
        ("Ikusaldiak: {}", (6, 9), (3,), False),
        ("Ikusaldiak: {}", (5, 6, 9), (2, 4), False),
        ("Ikusaldiak: {}", (9, 6, 5), (2, 3), False),
        ("12 €\nBiltegian: {}", (5, 6, 9), (2, 3), False),
        ("Each member may borrow {} books at a time.", (5, 6, 9), (2, 3), False),
    ],
)
def test_a_count_that_rises_crawl_after_crawl_is_a_counter(line, figures, crawls, is_counter):
    *earlier, stored = (Version(article=line.format(figure)) for figure in figures)

    assert bool(counters_in_history(list(zip(crawls, earlier, strict=True)), stored)) is is_counter


def test_bare_numbers_count_except_in_a_list_of_topics():
    old, new = (
        "[Oaks](https://a.test/1)\n\n8\n\n[Elms](https://a.test/2)",
        "[Oaks](https://a.test/1)\n\n[Elms](https://a.test/2)",
    )

    assert difference(old, new, "listing").fields() == []
    assert difference(old, new).fields() == ["article"]
    assert difference("Oaks\n\n8", "Oaks\n\n9", "listing").fields() == ["article"]
