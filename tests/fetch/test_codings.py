"""Content codings, as pure rules."""

import gzip
import io
import random
import zlib

import brotli
import pytest

from crawler.fetch.codings import codings_of, unpack, zstd

TEXT = " ".join(map(str, random.Random(1).choices(range(10**6), k=40_000))).encode()


def named_gzip(data):
    packed = io.BytesIO()
    with gzip.GzipFile("page.html", "wb", fileobj=packed) as file:
        file.write(data)
    return packed.getvalue()


# The coding, how to apply it, and how many of its last bytes are only a checksum.
PACKERS = [
    (b"gzip", gzip.compress, 8),
    (b"x-gzip", named_gzip, 8),
    (b"deflate", zlib.compress, 4),
    (b"deflate", lambda data: zlib.compress(data, wbits=-15), 0),
    (b"br", lambda data: brotli.compress(data, quality=1), 0),
    (b"zstd", zstd.compress, 0),
]


@pytest.mark.parametrize(("coding", "pack", "checksum"), PACKERS)
def test_a_stream_is_whole_only_when_it_has_ended(coding, pack, checksum):
    packed = pack(TEXT)
    end = len(packed) - checksum

    assert unpack(packed, [coding], len(TEXT)) == unpack(packed[:end], [coding], len(TEXT)) == (TEXT, True, False)
    assert unpack(pack(b""), [coding], 1) == (b"", True, False)
    for size in [*range(2, 25), *random.Random(2).sample(range(2, end), 20), end - 1]:
        body, is_whole, _ = unpack(packed[:size], [coding], len(TEXT))
        assert not is_whole, size
        assert TEXT.startswith(body)


@pytest.mark.parametrize(("coding", "pack", "checksum"), PACKERS)
def test_unpacking_stops_at_the_limit(coding, pack, checksum):
    bomb = unpack(pack(bytes(2**24)), [coding], 1000)

    assert bomb.is_too_large
    assert len(bomb.body) < 2**17
    assert unpack(pack(TEXT), [coding], len(TEXT) - 1).is_too_large


@pytest.mark.parametrize(("coding", "pack"), [(b"gzip", gzip.compress), (b"zstd", zstd.compress)])
def test_members_are_joined_and_junk_is_passed_over(coding, pack):
    assert unpack(pack(TEXT) + pack(b"!") + b"<!-- 0.1 s -->", [coding], 2**20) == (TEXT + b"!", True, False)
    assert unpack(pack(TEXT) * 2, [coding], len(TEXT)).is_too_large
    assert unpack(pack(b"a") * 10_000, [coding], 2**20).body == b"a" * 10_000
    with pytest.raises(ValueError, match="too many"):
        unpack(pack(b"") * 10_001, [coding], 2**20)


def test_codings_stack():
    codings = codings_of([b"identity, Deflate", b"UTF-8", b"br ,gzip"])

    assert unpack(gzip.compress(brotli.compress(zlib.compress(b"text"))), codings, 100).body == b"text"


def test_five_codings_are_undone_and_six_are_refused():
    packed = b"text"
    for _ in range(5):
        packed = gzip.compress(packed)

    assert unpack(packed, [b"gzip"] * 5, 1000).body == b"text"
    with pytest.raises(ValueError, match="too many"):
        unpack(gzip.compress(packed), [b"gzip"] * 6, 1000)
