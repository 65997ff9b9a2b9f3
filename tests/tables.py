"""Seeded tables whose effects are known."""

import numpy as np
import pandas as pd

import rcc

TIERS = rcc.Knowledge([["age"], ["dose"], ["relief"]])
REST_FIRST = rcc.Knowledge([["*"], ["dose"], ["relief"]])


def confounded(seed=0, rows=1500):
    """A unit of dose adds 2 to relief, and age raises both."""
    age, chance, noise = np.random.default_rng(seed).standard_normal((3, rows))
    dose = age + chance
    return pd.DataFrame({"age": 50 + 10 * age, "dose": dose, "relief": 2 * dose + 3 * age + noise})


def shops(seed=0, count=300, rows=3000):
    """A unit of price takes 1 from sales, and each shop's level raises both."""
    rng = np.random.default_rng(seed)
    shop, level = rng.integers(count, size=rows), rng.normal(size=count)
    price = level[shop] + rng.normal(size=rows)
    sales = 3 * level[shop] - price + rng.normal(size=rows)
    return pd.DataFrame({"shop": shop + 1, "price": price, "sales": sales})


def codes(answer):
    return [one.code for one in answer.diagnostics]


def panel(starts, steps=12, seed=0):
    """From its group's start on, a law adds 1 in the first year, 2 in the second, and so on."""
    rng = np.random.default_rng(seed)
    state, year = np.divmod(np.arange(len(starts) * steps), steps)
    gain = np.maximum(year - np.asarray(starts)[state] + 1, 0)
    jobs = 2 * rng.normal(size=len(starts))[state] + 0.5 * year + gain + rng.normal(size=len(state))
    return pd.DataFrame({"state": state, "year": 2010 + year, "law": 1 * (gain > 0), "jobs": jobs})


def holds(found, truth):
    return found.interval[0] < truth < found.interval[1]
