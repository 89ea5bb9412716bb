"""Pages that need JavaScript: Chromium runs them, and the crawl's own fetcher makes every request."""
