"""Drop a document's title or author if it is only a program's default, such as "Untitled" or "Windows User"."""

import re

from crawler.extract.article.words import squeeze
from crawler.extract.converted import Converted

# A shorter text may well lack the words of its title.
_FEWEST_CHARACTERS = 600
_MOST_PLACEHOLDER_WORDS = 4

_BRACKETED = re.compile(r"[(\[<{][^()\[\]<>]*[)\]>}]|\W*")
_FILE_NAME = re.compile(
    r"Microsoft (?:Office )?(?:Word|PowerPoint|Excel) - .*"
    r"|.*\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|dvi|tex|indd|qx[dp]|psd|cdr|tmp|txt|png|jpe?g)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[\W\d_]+$")
# These need a word list: a short text cannot show that its title is wrong, and few texts name their author.
_NOTHING = "none|null|undefined|unknown|unspecified|n/a|default|"
_NO_TITLE = re.compile(
    _NOTHING + r"(?:untitled|unnamed|new|blank)(?: (?:document|presentation|spreadsheet))?|(?:no |document )?title"
    r"|do[ck]ument[o]?|slide|(?:powerpoint )?presentation|workbook|unbenannt(?:es dokument)?|ohne titel"
    r"|(?:document )?sans (?:titre|nom)|(?:documento )?s(?:in|em) t[ií]tulo|senza (?:titolo|nome)|naamloos|zonder titel"
    r"|namnlös|uden titel|nimetön|bez (?:tytułu|názvu)|névtelen|adsız|başlıksız|без (?:названия|имени)|безымянный"
    r"|без назви|بدون عنوان|ללא שם|無題|名称未設定|[无無][标標][题題]|未命名|제목 없음"
)
_NO_AUTHOR = re.compile(
    _NOTHING
    + r"an[oó]n[iy]m(?:ous|e|o)?|(?:unknown |no )?author|(?:(?:microsoft office|windows)[ -])?(?:user|benutzer)"
    r"|admin|administra[td]\w+|owner|root|python-docx|openpyxl|unbekannt|besitzer|autor|auteur|inconnu|utilisateur"
    r"|propriétaire|usu[aá]rio|desconocido|desconhecido|utente|sconosciuto|gebruiker|onbekend|användare|użytkownik"
    r"|kullanıcı|пользователь|администратор|аноним|неизвест\w+|匿名|不明|未知|作者|用户|管理员|ユーザー|사용자"
)


def without_placeholders(file: Converted) -> Converted:
    title, author = squeeze(file.title or ""), squeeze(file.author or "")
    is_file_name = _FILE_NAME.fullmatch(title) and title not in file.body.text
    is_bad_title = is_file_name or _says_nothing(title, _NO_TITLE) or _is_unrelated(title, file)
    # A library that knows neither may write one word for both.
    is_bad_author = _says_nothing(author, _NO_AUTHOR) or (author == title and author.islower())
    return file._replace(title=None if is_bad_title else title, author=None if is_bad_author else author)


def _says_nothing(value: str, known: re.Pattern[str]) -> bool:
    return bool(_BRACKETED.fullmatch(value) or known.fullmatch(_NUMBER.sub("", value[:100].lower())))


def _is_unrelated(title: str, file: Converted) -> bool:
    """Whether a long text opens with a heading, and has at most half of the few words of its stated title."""
    words = re.findall(r"[^\W\d_]{2,}", title.casefold())
    if not 0 < len(words) <= _MOST_PLACEHOLDER_WORDS:
        return False
    opening = next((block for block in file.body.select("h1, h2, p, li, td") if block.text.strip()), None)
    if opening is None or opening.tag not in {"h1", "h2"}:
        return False
    text = file.body.text.casefold()
    return len(text) >= _FEWEST_CHARACTERS and 2 * sum(word in text for word in words) <= len(words)
