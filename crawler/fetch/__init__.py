"""How a request is fetched: the downloader, its handler and its middlewares."""
