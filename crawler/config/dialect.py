"""Spells an argument or a setting in a message as the user would type it.

A message calls these functions as it is built. Nothing rewrites finished text, so URLs and paths stay as they are.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from crawler.config.arguments import Argument
from crawler.core.system import shell_word


class Style(Enum):
    SCRAPY = auto()  # -a scope=path, -s DEPTH_LIMIT=2
    FLAGS = auto()  # --scope path, --depth 2
    PYTHON = auto()  # scope="path", depth=2
    FILE = auto()  # The keys of a `config` file.
    TOOL = auto()  # The parameters of an MCP tool.


class Dialect(NamedTuple):
    """What the user gave keeps the spelling that they gave it in. All else is in `style`."""

    style: Style = Style.SCRAPY
    given: Mapping[str, tuple[str, Style]] = {}  # By `_key`: the name that was typed, and its style.
    file: str = ""  # The `config` file.

    def adding(self, names: Iterable[str], style: Style) -> "Dialect":
        """These names outrank the ones added before, as their values do."""
        known = (name for name in names if style is not Style.SCRAPY or name == _key(name))  # There is no `-a limit`.
        return self._replace(given={**self.given, **{_key(name): (name, style) for name in known}})

    def over_file(self, file: str, keys: Iterable[str]) -> "Dialect":
        return Dialect(self.style, {**Dialect().adding(keys, Style.FILE).given, **self.given}, file or self.file)

    def spelling(self, name: str) -> tuple[str, Style]:
        """The name to show, which for `limit` may be its setting's, and the style to show it in."""
        return self.given.get(_key(name)) or (_key(name) if self.style is Style.SCRAPY else name, self.style)


KEYWORDS = Dialect(Style.PYTHON)
# Not a global, since one program may run several crawls at once.
_current = ContextVar("dialect", default=Dialect())  # noqa: B039 - it is never changed


def current_dialect() -> Dialect:
    return _current.get()


def speak(dialect: Dialect) -> None:
    """For the rest of this thread or task, and the tasks that it starts."""
    _current.set(dialect)


@contextmanager
def speaking(dialect: Dialect) -> Iterator[None]:
    token = _current.set(dialect)
    try:
        yield
    finally:
        _current.reset(token)


def named(name: str) -> str:
    """An argument or a setting as the subject of a sentence: `--limit`, `limit in job.toml`."""
    name, style = current_dialect().spelling(name)
    if style is Style.FILE:
        return name + _in_file()
    return flag_of(name) if style is Style.FLAGS and not name.isupper() else name


def as_typed(name: str) -> str:
    """As `named`, but with Scrapy's `-a` or `-s`, for advice that gives no value."""
    is_scrapys = current_dialect().spelling(name)[1] is Style.SCRAPY
    return option(name, _Placeholder("")) if is_scrapys else named(name)


def option(name: str, value: object = None) -> str:
    """What to type to give it this value. With none, an argument shows its placeholder, such as `FILE`."""
    if value is None:
        value = _Placeholder(_arguments()[name].metavar)
    name, style = current_dialect().spelling(name)
    is_setting = name.isupper()
    match style:
        case Style.FILE:
            return f"{name} = {_as_toml(value)}" + " under [settings]" * is_setting + _in_file()
        case Style.TOOL if is_setting:
            return f"the server's setting {name}={value}"
        case Style.PYTHON | Style.TOOL:
            return f"settings={{{name!r}: {value!r}}}" if is_setting else f"{name}={value!r}"
        case Style.FLAGS if not is_setting:
            return flag_of(name) + ("=" if str(value).startswith("-") else " ") + _for_shell(value)
    return f"{'-s' if is_setting else '-a'} {name}={_for_shell(value)}"


def is_shown_as_setting(name: str) -> bool:
    return current_dialect().spelling(name)[0].isupper()


def can_give(name: str) -> bool:
    """An MCP tool has only a few of the arguments."""
    dialect = current_dialect()
    return dialect.style is not Style.TOOL or name.isupper() or _key(name) in dialect.given


def is_at_command_line() -> bool:
    return current_dialect().style in {Style.SCRAPY, Style.FLAGS}


def program() -> str:
    return "scrapy" if current_dialect().style is Style.SCRAPY else "site-crawler"


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class _Placeholder(str):
    """It stands for a value of any type, so it is shown without quotes."""

    __repr__ = str.__str__


def _key(name: str) -> str:
    """The same for an argument and the setting that it stands for."""
    argument = _arguments().get(name)
    return (argument and argument.setting) or name


def _arguments() -> "Mapping[str, Argument]":
    from crawler.config.arguments import ARGUMENTS  # With their parsers, they would slow the start of `search`.

    return ARGUMENTS


def _in_file() -> str:
    return f" in {file}" if (file := current_dialect().file) else ""


def _for_shell(value: object) -> str:
    return value if isinstance(value, _Placeholder) else shell_word(str(value))


def _as_toml(value: object) -> str:
    if isinstance(value, _Placeholder):
        return value
    is_literal = isinstance(value, str) and "\\" in value and "'" not in value
    return f"'{value}'" if is_literal else json.dumps(value, ensure_ascii=False)
