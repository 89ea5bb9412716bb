"""Rows in SQLite, MySQL, MariaDB or PostgreSQL, made from the committed records."""
