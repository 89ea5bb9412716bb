"""WARC files: writing them, and crawling from them."""
