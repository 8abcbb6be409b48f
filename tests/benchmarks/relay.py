"""A relay on loopback that makes a server seem further away."""

import contextlib
import multiprocessing
import socket
import threading
import time


def _pass_on(source, target, delay):
    with contextlib.suppress(OSError), source:
        while data := source.recv(2**20):
            time.sleep(delay)
            target.sendall(data)


def _serve(listener, port, delay):
    while True:
        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for source, target in ((near, far), (far, near)):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_pass_on, args=(source, target, delay)).start()


@contextlib.contextmanager
def relay(port, round_trip):
    """Yields the port of a relay that adds at least `round_trip` seconds."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("fork").Process(target=_serve, args=(listener, port, round_trip / 2))
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
            process.join()
