"""Validates and splits your own labelled pairs, if `own.path` names any."""

from rcc.catalog import DEFAULT_TASK
from rcc.ops.paths import OWN
from rcc.ops.pipeline.params import Params
from rcc.ops.pipeline.supplies import write_supply


def run(params: Params) -> None:
    parts = {}
    if params.own.path is not None:
        from rcc.data.collections.reading import read_own_pairs
        from rcc.data.corpus import split

        own = read_own_pairs(params.own.path, params.own.weight)
        parts = split(own, params.own.shares.model_dump(), params.seed)
    write_supply(OWN, DEFAULT_TASK, parts)
