"""Readers, writers and schemas for tables and collections of pairs."""
