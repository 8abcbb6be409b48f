"""May we fetch it? Plain rules that return a reason, with no Scrapy, socket or clock."""
