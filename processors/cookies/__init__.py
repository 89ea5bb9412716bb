"""Cookies: the rules for them, the jar that all workers share, and cookies.txt."""
