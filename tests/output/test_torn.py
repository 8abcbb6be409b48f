"""Where records may be added to a file that a crash has cut short."""

import pytest

from crawler.output.torn import whole_csv, whole_json_lines


def mended(tmp_path, find_whole, content):
    path = tmp_path / "feed"
    path.write_bytes(content)
    whole = find_whole(path)
    return content[: whole.length] + whole.missing


def test_json_lines_keep_only_whole_records_wherever_the_file_ends(tmp_path):
    first, second = b'\xef\xbb\xbf{"title": "5\\" disk"}\n', '{"title": {"é": "}"}}\n'.encode()
    for whole, record in [(b"", first), (first, second)]:
        for length in range(4, len(record) - 1):
            assert mended(tmp_path, whole_json_lines, whole + record[:length]) == whole
        assert mended(tmp_path, whole_json_lines, whole + record[:-1]) == whole + record


@pytest.mark.parametrize("titles", [b"url,text,kind\r\n", b'\xef\xbb\xbf"u,rl",text,kind\n'])
def test_csv_keeps_only_whole_rows_wherever_the_file_ends(tmp_path, titles):
    whole, row = titles + b'a,5" disk,x\r\n', b'b,"one,\n\n""two"",\r\nthree",'
    for length in range(len(row)):
        assert mended(tmp_path, whole_csv, whole + row[:length]) == whole
    assert mended(tmp_path, whole_csv, whole + row) == whole + row + b"\r\n"
