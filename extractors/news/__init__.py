"""The steps behind the `news:` section.

`sources` reads list pages and feeds, `filing` completes each article, and `desk` is the coordinator's side.
"""
