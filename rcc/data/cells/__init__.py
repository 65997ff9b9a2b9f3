"""Turns written cells into numbers, dates and categories."""
