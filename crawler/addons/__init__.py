"""Optional features. Each is a Scrapy add-on, imported only by a crawl that uses it, and none knows another."""
