"""The feed formats that are made from page records: chunks, llms.txt, sitemap.xml and Parquet."""
