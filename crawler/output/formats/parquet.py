"""Parquet. Its columns are fixed before its first row, so the rows wait in a temporary file until all are known."""

import tempfile
from collections.abc import Mapping
from dataclasses import fields
from typing import IO, TYPE_CHECKING, Any

import msgspec

from crawler.core.files import writing_temporary_file
from crawler.items import Page
from crawler.output.formats.base import Exporter
from crawler.output.formats.columns import Column, MapOf, conformed, declared_type, is_mixed, widened

if TYPE_CHECKING:
    from arro3.core import DataType, Field

_GROUP_BYTES = 8 * 2**20  # Of JSON, in a group of rows, which is what the library holds in memory.
_encode = msgspec.json.Encoder(enc_hook=str).encode


class ParquetExporter(Exporter):
    def start_exporting(self) -> None:
        with writing_temporary_file():
            self._rows = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = self._group_count = self._group_bytes = 0
        self._rows_in_group = 100_000
        self._columns: dict[str, Column] = {}
        self._declared = _page_columns()

    def export_item(self, item: Any) -> None:
        row = self._row(item)
        for name, value in row.items():
            column = self._columns[name] if name in self._columns else self._declared_for(item, name)
            self._columns[name] = widened(column, value)
        self._count += 1
        self._group_count += 1
        with writing_temporary_file():
            self._group_bytes += self._rows.write(_encode(row) + b"\n")
        if self._group_bytes >= _GROUP_BYTES:  # The largest rows decide, as all groups have the same number.
            self._rows_in_group = min(self._rows_in_group, self._group_count)
            self._group_count = self._group_bytes = 0

    def write_rest(self) -> None:
        from arro3.core import Schema
        from arro3.io import read_json, write_parquet

        columns = self._ordered(self._columns) if self._count else self._declared
        schema = Schema([_field(name, column) for name, column in columns.items()])
        with self._conformed_rows() as rows:
            batches = read_json(rows, schema, batch_size=min(self._rows_in_group, 1_024))
            write_parquet(batches, self._file, compression="zstd(1)", max_row_group_size=self._rows_in_group)

    def _row(self, item: Any) -> dict[str, Any]:
        is_direct = type(item) is Page and not self.fields_to_export
        row: dict[str, Any] = msgspec.to_builtins(
            item if is_direct else dict(self.get_serialized_fields(item)), enc_hook=str, str_keys=True
        )
        if not isinstance(item, Page):
            return row
        if isinstance(metadata := row.get("metadata"), dict) and isinstance(metadata.get("open_graph"), dict):
            properties = metadata["open_graph"].items()
            metadata["open_graph"] = {name: [value] if isinstance(value, str) else value for name, value in properties}
            metadata["json_ld"] = [_encode(thing).decode() for thing in metadata.get("json_ld", ())]
        if isinstance(row.get("fields"), dict):
            row |= {f"fields.{name}": value for name, value in row.pop("fields").items()}
        # The feed's own choice of columns may name single ones.
        for key in self.fields_to_export or ():
            if key.startswith("fields."):
                title = self.fields_to_export[key] if isinstance(self.fields_to_export, Mapping) else key
                row[title] = (item.fields or {}).get(key.removeprefix("fields."))
        return row

    def _declared_for(self, item: Any, name: str) -> Column:
        return self._declared.get(name) if isinstance(item, Page) and name in _inherited(item) else None

    def _ordered(self, columns: dict[str, Column]) -> dict[str, Column]:
        """The columns of `fields` come last, whichever record had them first."""
        asked = self._options.fields.names if self._options.fields and not self.fields_to_export else ()
        own = dict.fromkeys(f"fields.{name}" for name in asked)
        own |= {name: column for name, column in columns.items() if name.startswith("fields.")}
        unused = {*own, "fields"} if own and columns.get("fields") is None else own.keys()
        return {name: column for name, column in columns.items() if name not in unused} | own

    @writing_temporary_file()
    def _conformed_rows(self) -> IO[bytes]:
        self._rows.seek(0)
        if not (mixed := {name: column for name, column in self._columns.items() if is_mixed(column)}):
            return self._rows
        rows = tempfile.TemporaryFile()  # noqa: SIM115
        with self._rows:
            for row in map(msgspec.json.decode, self._rows):
                rows.write(_encode(row | {name: conformed(mixed[name], row.get(name)) for name in mixed}) + b"\n")
        rows.seek(0)
        return rows


def _page_columns() -> dict[str, Column]:
    columns = declared_type(msgspec.inspect.type_info(Page))
    assert isinstance(columns, dict)
    metadata: Column = {"json_ld": ["text"], "open_graph": MapOf(["text"])}
    return columns | {"fetched_at": "time", "metadata": metadata, "hreflang": MapOf("text")}


def _inherited(page: Page) -> set[str]:
    """The keys that a subclass has not given a meaning of its own."""
    return {field.name for field in set(fields(page)) & set(fields(Page))}


def _field(name: str, column: Column) -> "Field":
    from arro3.core import Field

    return Field(name, _arrow_type(column), nullable=True)


def _arrow_type(column: Column) -> "DataType":
    from arro3.core import DataType, Field

    match column:
        case [inner]:
            return DataType.list(_field("item", inner))
        case MapOf(inner):
            return DataType.map(Field("key", DataType.string(), nullable=False), _field("value", inner), False)
        case dict() if column:
            return DataType.struct([_field(name, inner) for name, inner in column.items()])
        case "time":
            return DataType.timestamp("ms", tz="+00:00")
        case "bool" | "int" | "float":
            return {"bool": DataType.bool, "int": DataType.int64, "float": DataType.float64}[column]()
    return DataType.string()
