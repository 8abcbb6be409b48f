"""A forward proxy behind which `.test` names stand in for public hosts."""

from fnmatch import fnmatch
from urllib.parse import urlsplit

from tests.support.server import Reply, Server


class Proxy:
    """Hands each request to one of its own sites. It never opens a connection, so nothing gets past it."""

    def __init__(self, new_site):
        self.hosts = []  # the host of every request, known or not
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
