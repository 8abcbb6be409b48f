"""The language of a listing, wherever its highlighter names it."""

import re
from functools import lru_cache
from itertools import islice

from crawler.extract.html import Element

LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
# Where nothing marks a word as a language's name, it must be one of these.
COMMON_LANGUAGE = re.compile(
    r"bash|c|c#|c\+\+|clojure|console|cpp|csharp|css|dart|diff|dockerfile|elixir|erlang|go|graphql|groovy|haskell|html"
    r"|http|ini|java|javascript|js|json|jsx|julia|kotlin|lean|lisp|lua|makefile|markdown|matlab|nix|ocaml|perl|php"
    r"|powershell|py|python|r|ruby|rust|scala|scheme|scss|sh|shell|sql|swift|toml|ts|tsx|typescript|xml|ya?ml|zig|zsh"
)

_ATTRIBUTES = ("data-language", "data-lang", "language", "data-code-language", "data-enlighter-language", "syntax")
_STATES_IT = ", ".join(f"[{name}]" for name in _ATTRIBUTES)
_MARKED = re.compile(
    r"(?:^|\s)(?:language-|(?:[\w-]+-)?lang[-:]|highlight-(?:source-)?|brush: ?|sourceCode (?:numberSource )?|src src-)"
    r"([\w+#.-]+)"
)
_BESIDE_THE_HIGHLIGHTER = re.compile(
    r"(?:highlight|hljs|syntaxhighlighter|code(?: file)?) ([a-z+#]+)(?: literal-block)?"
)
_NO_LANGUAGE = frozenset({
    "default", "none", "plain", "plaintext", "undefined", "container", "wrapper", "wrap", "fallback", "highlight",
    "notranslate", "code", "block", "hljs", "nohighlight", "generic",
})  # fmt: skip
_MOST_WRAPPERS = 4


def language_of(pre: Element, code: Element | None) -> str | None:
    """Highlighters name it on the code, on the `pre`, or on one of the wrappers."""
    for element in (code, pre, *islice(pre.ancestors, _MOST_WRAPPERS)):
        if isinstance(element, Element):
            if element.tag in ("body", "main", "article", "section"):
                break
            language = _named_by(element) or (pre.attr("lang") if element == pre else None)
            if language and LANGUAGE_NAME.fullmatch(language) and language not in _NO_LANGUAGE:
                return language
    return None


def _named_by(element: Element) -> str | None:
    if element.matches(_STATES_IT) and (stated := next(filter(None, map(element.attr, _ATTRIBUTES)), None)):
        return stated
    classes = element.attr("class")
    return classes and _in_classes(classes, is_code=element.tag in ("pre", "code"))


@lru_cache(maxsize=256)
def _in_classes(classes: str, *, is_code: bool) -> str | None:
    names = classes.split()
    if marked := _MARKED.search(" ".join(names)) or _BESIDE_THE_HIGHLIGHTER.fullmatch(" ".join(names)):
        return marked[1]
    return next(filter(COMMON_LANGUAGE.fullmatch, names), None) if is_code else None
