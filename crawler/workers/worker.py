"""A parse worker: calls the functions that the engine names, one at a time, until its socket closes.

A message is a length and a pickle. An empty one asks the engine for a replacement.
The socket is private to the two processes.
"""

import gc
import pickle
import socket
import struct
import sys
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name

from crawler.core.collector import collector_paused
from crawler.core.system import limit_own_memory, parent_connection

LENGTH = struct.Struct("<I")
PARSE_PAGE = "crawler.extract.page:parse_page"
MAX_MEMORY = 2 * 2**30
# The heap seldom shrinks, so after a task of this size the worker has itself replaced.
_RETIRING_SIZE = 8 * 2**20
_OBJECTS_BEFORE_COLLECTION = 50_000

named_function = cache(resolve_name)


def serve(connection: socket.socket) -> None:
    while header := _receive(connection, LENGTH.size):
        (size,) = LENGTH.unpack(header)
        name, arguments = pickle.loads(_receive(connection, size))
        try:
            reply = pickle.dumps((None, named_function(name)(*arguments)))
        except Exception as error:  # noqa: BLE001 - whatever one page does costs that page alone
            reply = pickle.dumps((type(error).__name__, None))
        connection.sendall(LENGTH.pack(len(reply)) + reply)
        if size + len(reply) > _RETIRING_SIZE:
            connection.sendall(LENGTH.pack(0))
            while connection.recv(2**16):  # To close with tasks unread would reset the connection, and lose the reply.
                pass
        # One small cycle can hold a page's whole tree, and the collector counts objects, not bytes.
        gc.collect(0)


def _receive(connection: socket.socket, size: int) -> bytes:
    data = connection.recv(size, socket.MSG_WAITALL)
    while 0 < len(data) < size and (more := connection.recv(size - len(data), socket.MSG_WAITALL)):
        data += more
    return data


def main() -> None:
    connection = parent_connection()
    limit_own_memory(MAX_MEMORY)
    with collector_paused():
        for name in (PARSE_PAGE, *sys.argv[1:]):  # Import while the first page downloads.
            named_function(name)
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTION)  # A page's objects stay young until `serve` collects them.
    with suppress(ConnectionError, EOFError, pickle.UnpicklingError):  # The engine is gone.
        serve(connection)


if __name__ == "__main__":
    main()
