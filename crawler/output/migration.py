"""All that is known of the outputs that earlier releases wrote."""

from pathlib import Path

from crawler.output.article_names import owner_of
from crawler.output.files import OutputFiles
from crawler.output.torn import whole_json_lines


def flat_files(folder: Path) -> dict[str, list[Path]]:
    """Each page's files in an `articles` folder of release 0.1, which kept them side by side."""
    files: dict[str, list[Path]] = {}
    for file in folder.glob(f"*-{'[0-9a-f]' * 12}.md"):
        if owner := owner_of(file):
            files.setdefault(owner, []).append(file)
    return files


def unspooled_length(path: Path, files: OutputFiles) -> int:
    """How much of the file this crawl wrote under release 0.2, whose chunks went straight there and into no spool."""
    return whole_json_lines(path).length if files.has_grown(path) else 0
