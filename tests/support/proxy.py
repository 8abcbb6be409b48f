"""Forward proxies behind which `.test` names stand in for public hosts."""

import socketserver
import threading
from fnmatch import fnmatch
from urllib.parse import urlsplit

from tests.support.server import Reply, Server


class Proxy:
    """Hands each request to one of its own sites. It never opens a connection, so nothing gets past it."""

    def __init__(self, new_site):
        self.hosts = []  # the host of every request, known or not
        self.logins = []  # the Proxy-Authorization of every request
        self._new_site = new_site
        self._sites = {}
        self.server = Server(("127.0.0.1", 0), self._answer)
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}"

    def site(self, name, *, tls=False):
        """A new site at http://name, or https://name. With a `*` in it, the name covers many hosts."""
        self._sites[name, tls] = self._new_site(name=name, tls=tls)
        return self._sites[name, tls]

    def _answer(self, exchange):
        tunnel = exchange.command == "CONNECT"
        host = exchange.path.removesuffix(":443") if tunnel else urlsplit(exchange.path).netloc
        self.hosts.append(host)
        self.logins.append(exchange.headers["Proxy-Authorization"])
        matching = (site for (name, tls), site in self._sites.items() if tls == tunnel and fnmatch(host, name))
        site = next(matching, None)
        if site is None:
            exchange.send(Reply("No such host", 502))
        elif tunnel:
            exchange.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            exchange.close_connection = True
            site.server.finish_request(exchange.connection, exchange.client_address)
        else:
            site.answer(exchange)


class SocksProxy(socketserver.ThreadingTCPServer):
    """SOCKS5 (RFC 1928 and 1929), with one site behind it, whatever name is asked for."""

    daemon_threads = True

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), None)
        self.asked = []  # (login, host name, port) for every connection
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self._site = site
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, connection, peer):
        with connection.makefile("rb", buffering=0) as incoming:

            def counted():
                return incoming.read(incoming.read(1)[0])

            assert incoming.read(1) == b"\x05"
            login = None
            if 2 in counted():
                connection.sendall(b"\x05\x02")
                incoming.read(1)
                login = counted(), counted()
                connection.sendall(b"\x01\x00")
            else:
                connection.sendall(b"\x05\x00")
            assert incoming.read(4) == b"\x05\x01\x00\x03", "a connection to a host by its name"
            self.asked.append((login, counted().decode(), int.from_bytes(incoming.read(2))))
        connection.sendall(b"\x05\x00\x00\x01" + bytes(6))
        self._site.server.finish_request(connection, peer)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
