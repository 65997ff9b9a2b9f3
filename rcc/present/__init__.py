"""Answers as text, pictures and pages."""
