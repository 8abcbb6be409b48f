"""A relay on loopback that makes a server seem further away."""

import contextlib
import multiprocessing
import socket
import threading
import time


def _pass_on(source, target, delay):
    with contextlib.suppress(OSError):
        while data := source.recv(2**20):
            time.sleep(delay)
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _serve(listener, server, round_trip):
    while True:
        near, far = listener.accept()[0], socket.create_connection(server)
        # Only requests wait, or an answer that comes in many parts would wait for each.
        for source, target, delay in ((near, far, round_trip), (far, near, 0)):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_pass_on, args=(source, target, delay)).start()


@contextlib.contextmanager
def relay(port, round_trip, address="127.0.0.1"):
    """Yields the port of a relay that adds at least `round_trip` seconds."""
    with socket.create_server((address, 0)) as listener:
        process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(listener, (address, port), round_trip)
        )
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
            process.join()
