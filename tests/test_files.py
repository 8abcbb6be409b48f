"""What a worker makes of the file that it was writing when it was killed."""

import pytest

from crawler.core.files import drop_torn_record


@pytest.mark.parametrize(
    "records",
    [
        [b'{"title": "5\\" disk"}\n', b'{"title": "b"}\n'],
        [b"url,text\r\n", b'a,"one\n\n""two""\r\nthree"\r\n', b"b,\r\n"],
    ],
)
def test_only_whole_records_are_left_wherever_the_file_ends(tmp_path, records):
    path = tmp_path / "feed"
    for count, record in enumerate(records):
        whole = b"".join(records[:count])
        for length in range(len(record)):
            path.write_bytes(whole + record[:length])
            with path.open("a+b") as file:
                drop_torn_record(file)

            assert path.read_bytes() == whole
