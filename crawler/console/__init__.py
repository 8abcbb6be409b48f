"""What the commands share: flags, help, and running a crawl to its exit status."""
