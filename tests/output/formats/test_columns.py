"""The type that Parquet gives to a column of a subclass's own."""

import pytest

from crawler.output.formats.columns import conformed, widened


@pytest.mark.parametrize(("keys", "is_struct"), [(200, True), (201, False)])
def test_an_object_with_very_many_keys_is_kept_as_json(keys, is_struct):
    value = {f"k{number}": number for number in range(keys)}

    kept = conformed(widened(None, value), value)

    assert kept == value if is_struct else kept.startswith('{"k0":0,')
