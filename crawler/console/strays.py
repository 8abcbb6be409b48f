"""Words that stand among a command's URLs by mistake. A URL needs no scheme, so each would be asked for as a host."""

import os
import re
from pathlib import Path

from crawler.config.arguments import ARGUMENTS
from crawler.config.dialect import option


def why_no_url(word: str) -> str | None:
    """With what the user probably meant."""
    if pair := re.match(r"([\w-]+)=", word):
        name = pair[1].replace("-", "_")
        meant = option(name, "VALUE") if name.isupper() else option(name) if name in ARGUMENTS else None
        return f"{pair[0]}… is no URL" + (f"; use {meant}" if meant else "")
    if re.search(r"://|^[^/]*(?:[.:]\w+|]|localhost)[/?#]", word):  # The ending is that of a URL's path.
        return None
    if "/" in word and not os.path.isfile(word):  # noqa: PTH113 - it raises no error for a long name
        return None
    match Path(word).suffix.lower():  # None of these is a top-level domain.
        case ".toml":
            return f"{word} is no URL; use {option('config', word)}"
        case ".txt" | ".tsv" | ".csv":
            return f"{word} is no URL; read URLs from it with {option('seeds_file', word)}, or write to it with -O"
        case ".jsonl" | ".json" | ".xml" | ".parquet":
            return f"{word} is no URL; to write records to it, put -O before it"
        case ".html" | ".htm" | ".pdf":
            return f"{word} is no URL; the command `extract` reads files"
    return None
