"""Typed values from a page.

`picking` finds the nodes that a selector names, and `reader` makes text, numbers, dates and links of them.
"""
