"""Compares methods on labelled sets under one protocol."""
