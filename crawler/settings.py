"""The defaults, and the components in order. docs/reference.md explains the settings that are our own."""

from crawler import __version__
from crawler.core import system

BOT_NAME = "site-crawler"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
ASYNCIO_EVENT_LOOP = "crawler.core.event_loop.LoopWithChildren" if system.IS_WINDOWS else None

# Kind
USER_AGENT = f"site-crawler/{__version__}"
ROBOTSTXT_OBEY = True
ROBOTSTXT_EXPIRY = 24 * 3600
NOFOLLOW_OBEY = True
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 4
DOWNLOAD_DELAY = 0.1
CONNECTION_KEEPALIVE_TIMEOUT = 30
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Robust
DOWNLOAD_TIMEOUT = 60
DOWNLOAD_MAXSIZE = 64 * 2**20
RETRY_BACKOFF = 0.5
RETRY_HTTP_CODES = [408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524]
HOST_OUTAGE_LIMIT = 600
PARSE_TIMEOUT = 30
TRAPS_ENABLED = True

# Safe
ALLOWED_NETWORKS: list[str] = []
PRIVATE_SEEDS_ALLOWED = True
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
MEMUSAGE_ENABLED = not system.IS_WINDOWS  # There Scrapy would warn on every run that it lacks psutil.

# Shared
REDIS_URL = None
REDIS_OUTAGE_LIMIT = 600
WORKER_TIMEOUT = 15

# Rendering
CHROMIUM_PATH = None
SPLASH_URL = None
RENDER_TABS = 0  # by the number of cores
RENDER_TIMEOUT = 30
RENDER_PAGES_PER_BROWSER = 500

# Output
LOG_LEVEL = "INFO"
LOGSTATS_INTERVAL = 10.0
STATS_FILE = None
CHUNK_SIZE = 2_000
CHUNK_LINKS = True
INDEX_VERSIONS = 10
SEARCH_MODEL = "Xenova/all-MiniLM-L6-v2"
MCP_TIME_LIMIT = 45.0
FEED_EXPORT_ENCODING = "utf-8"

# Components. Only `SiteSpider` and its subclasses get these, so other spiders in the project are plain Scrapy.
SITE_COMPONENTS = {
    "SCHEDULER": "crawler.frontier.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "crawler.frontier.seen.SeenSet",
    "DOWNLOADER": "crawler.fetch.downloader.PacedDownloader",
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(["http", "https"], "crawler.fetch.transport.handler.HttpHandler"),
        **dict.fromkeys(["data", "file", "ftp", "ftps", "s3"]),
    },
    "DOWNLOADER_MIDDLEWARES": {
        "crawler.fetch.robots.RobotsTxtMiddleware": 100,
        "crawler.fetch.outages.middleware.OutageMiddleware": 570,
        "crawler.fetch.parsing.ParsingMiddleware": 585,
        "crawler.fetch.redirects.RedirectMiddleware": 600,
        # As in Scrapy, proxy middlewares (at 610 and 620, as a rule) see a failure before it is retried.
        "crawler.fetch.retry.RetryMiddleware": 605,
        "crawler.fetch.outages.middleware.DetourMiddleware": 606,  # Before any store learns of a redirect.
        "crawler.fetch.credentials.CredentialsMiddleware": 700,
        "crawler.fetch.proxy.ProxyMiddleware": 750,
        "crawler.fetch.masking.MaskingMiddleware": 940,  # Before the cache, the parse and every store.
        "crawler.fetch.decoding.DecodingMiddleware": 950,
    },
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,  # So that a body that is cut short is retried.
    "SPIDER_MIDDLEWARES": {
        "crawler.run.step.StepMiddleware": 1,
        "crawler.pipelines.duplicates.WaitingMiddleware": 3,
    },
    "ITEM_PROCESSOR": "crawler.run.stock.Pipelines",
    "ITEM_PIPELINES": {
        "crawler.pipelines.duplicates.DuplicatesPipeline": 100,
        # After all of a user's own, which may change or drop an item.
        "crawler.pipelines.exports.RecordsPipeline": 1_000_000,
        "crawler.pipelines.exports.ArticlesPipeline": 1_000_001,
    },
    "EXTENSIONS": {
        "crawler.run.crawl.Crawl": -1000,
        "crawler.output.feeds.FeedExporter": 0,
        "crawler.run.stock.CloseSpider": 0,
        "crawler.run.stock.SpiderState": 0,
        "crawler.fetch.chain_ends.ChainEnds": 100,
        "crawler.output.progress.Progress": 900,
    },
    "FEED_STORAGES": dict.fromkeys(["", "file"], "crawler.output.feeds.FileStorage"),
    "FEED_EXPORTERS": {
        **dict.fromkeys(["jsonlines", "jsonl", "jl"], "crawler.output.exporters.JsonLinesExporter"),
        "urls": "crawler.output.exporters.UrlsExporter",
        "csv": "crawler.output.exporters.CsvExporter",
        "xml": "crawler.output.exporters.XmlExporter",
        "chunks": "crawler.output.formats.chunks.ChunksExporter",
        "llms": "crawler.output.formats.llms.LlmsExporter",
        "llms-full": "crawler.output.formats.llms.LlmsFullExporter",
        "parquet": "crawler.output.formats.parquet.ParquetExporter",
        "sitemap": "crawler.output.formats.sitemap.SitemapExporter",
    },
}
# Stock components whose job is done by the ones above. Setting one to None would still import it.
REPLACED_COMPONENTS = [
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware",
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware",
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware",
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware",
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware",
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware",
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware",
    "scrapy.downloadermiddlewares.retry.RetryMiddleware",
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware",
    "scrapy.downloadermiddlewares.stats.DownloaderStats",
    "scrapy.downloadermiddlewares.uriuserinfo.UriUserInfoMiddleware",
    "scrapy.extensions.closespider.CloseSpider",
    "scrapy.extensions.feedexport.FeedExporter",
    "scrapy.extensions.logstats.LogStats",
    "scrapy.extensions.remote_control.RemoteControl",
    "scrapy.extensions.spiderstate.SpiderState",
    "scrapy.extensions.telnet.TelnetConsole",
    "scrapy.extensions.throttle.AutoThrottle",
    "scrapy.spidermiddlewares.depth.DepthMiddleware",
    "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware",
    "scrapy.spidermiddlewares.referer.RefererMiddleware",
    "scrapy.spidermiddlewares.start.StartSpiderMiddleware",
    "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware",
]
