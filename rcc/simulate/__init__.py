"""Simulators of pairs with known relations."""
