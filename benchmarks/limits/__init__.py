"""Tries each limit in docs/limits.md, at the limit and well past it, under a cap on memory and time.

python -m benchmarks.limits [--quick] [WORD...]
"""
