"""What to fetch next: Scrapy's scheduler and dupefilter, the page budget, and their stores."""
