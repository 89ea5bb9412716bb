"""Page rules, which the `pages:` section lists.

`extractor` chooses a page's rule and `reader` applies it. `turning` and `summary` run in the coordinator.
"""
