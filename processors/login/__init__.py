"""Logging in through a form, and again whenever the login lapses."""
