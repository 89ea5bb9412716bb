"""Reads PDF, Office and plain text files.

`formats` tells what a file is, `text` reads it, and `parsers` runs that in processes of their own.
"""
