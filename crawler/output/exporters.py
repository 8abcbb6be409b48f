"""Scrapy's exporters, made fast (JSON Lines) and safe (CSV, XML)."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import Any, Self

import msgspec
from itemadapter import ItemAdapter
from scrapy import exporters
from scrapy.crawler import Crawler

from crawler.config.fields import Fields
from crawler.items import Article, Page
from crawler.output.output_file import OutputFile

_encode = msgspec.json.Encoder().encode
# Some readers take these for the end of a line.
_LINE_BREAKS = [(character.encode(), json.dumps(character)[1:-1].encode()) for character in "\x85\u2028\u2029"]
FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def json_line(value: object) -> bytes:
    line = _encode(value)
    for raw, escaped in _LINE_BREAKS:
        if raw[-1] in line:  # Searching for one byte is many times faster than for several.
            line = line.replace(raw, escaped)
    return line + b"\n"


def spreadsheet_text(text: str) -> str:
    """A leading quote makes a spreadsheet show as text what it would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def _is_from_page(field: Mapping[str, Any], name: str, value: Any) -> bool:
    """Whether it is a structure that a page has shaped, which only JSON can hold as it is."""
    is_structure = isinstance(value, dict | list) and "serializer" not in field
    return is_structure and name in {"metadata", "fields", "h1", "hreflang", "outline"}


class JsonLinesExporter(exporters.JsonLinesItemExporter):
    def __init__(self, file: BytesIO, **kwargs: Any) -> None:
        is_stock = kwargs.keys() <= {"fields_to_export", "encoding", "indent"}
        super().__init__(file, **kwargs)
        self._is_direct = is_stock and self.fields_to_export is None and self.encoding == "utf-8"

    def export_item(self, item: Any) -> None:
        if self._is_direct and type(item) is Page:
            self.file.write(json_line(item))
        else:
            super().export_item(item)


class CsvExporter(exporters.CsvItemExporter):
    def __init__(self, file: Any, *, field_names: Sequence[str] = (), **kwargs: Any) -> None:
        """`field_names` are those of the `fields` argument, which the first record may lack."""
        self._field_names = field_names
        has_titles = isinstance(file, OutputFile) and file.has_content and kwargs.get("include_headers_line", True)
        if has_titles:
            kwargs["include_headers_line"] = False
        super().__init__(file, **kwargs)
        self._titles: list[str] = []
        if has_titles and not self.fields_to_export:
            # Rows that are added to a file go under the titles that it has.
            with file.path.open(encoding=self.encoding, errors="replace", newline="") as existing:
                titles = next(csv.reader(existing, self.csv_writer.dialect))
            self._titles = [title.removeprefix("\ufeff") for title in titles]

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: Any, **kwargs: Any) -> Self:
        fields = getattr(getattr(crawler.spider, "options", None), "fields", None)
        return cls(file, field_names=fields.names if isinstance(fields, Fields) else (), **kwargs)

    def export_item(self, item: Any) -> None:
        own = (self._field_names or item.fields or ()) if isinstance(item, Page) else ()
        if not self.fields_to_export and (own or not self.include_headers_line):
            names = list(ItemAdapter(item).field_names())
            if own:
                place = names.index("fields")
                names[place : place + 1] = [f"fields.{name}" for name in own]
            # Under a foreign file's titles, every cell would be empty.
            self.fields_to_export = names if set(names).isdisjoint(self._titles) else self._titles
        super().export_item(item)

    def get_serialized_fields(
        self, item: Any, default_value: Any = None, include_empty: bool | None = None
    ) -> Iterable[tuple[str, Any]]:
        cells = super().get_serialized_fields(item, default_value, include_empty)
        if not (isinstance(item, Page) and isinstance(item.fields, dict) and self.fields_to_export and include_empty):
            return cells
        own = {f"fields.{name}": self.serialize_field({}, "fields", value) for name, value in item.fields.items()}
        return [(title, own.get(key, cell)) for key, (title, cell) in zip(self.fields_to_export, cells, strict=True)]

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        if isinstance(value, Article):
            facts = (f"{fact}: {known}\n" for fact, known in vars(value).items() if known and fact != "text")
            value = f"{''.join(facts)}\n{value.text}"
        elif isinstance(value, list) and name in {"links", "redirects"}:
            value = " ".join(value)
        elif _is_from_page(field, name, value):
            value = _encode(value).decode()
        value = super().serialize_field(field, name, value)
        return spreadsheet_text(value) if isinstance(value, str) else value


class XmlExporter(exporters.XmlItemExporter):
    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        if _is_from_page(field, name, value):  # Their keys are no names for elements.
            value = _encode(value).decode()
        value = super().serialize_field(field, name, value)
        return "" if value is None else _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value


class UrlsExporter(exporters.BaseItemExporter):
    """Each item's `url`, one a line."""

    def __init__(self, file: BytesIO, **kwargs: Any) -> None:
        super().__init__(dont_fail=True, **kwargs)
        self._file = file

    def export_item(self, item: Any) -> None:
        if url := item.get("url") if isinstance(item, dict) else ItemAdapter(item).get("url"):
            self._file.write(f"{url}\n".encode())
