"""Teaches a model of simulated tables what real ones look like."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.data.corpus import Embedded
from rcc.data.real import Label, column_reader, load_split, read_frame
from rcc.data.relations import mirror_labels
from rcc.data.shards.pairs import read_corpus
from rcc.data.tables.screening import constant, identifier
from rcc.data.tables.table import read_table
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.inference.graph.edges import without_rare_levels
from rcc.models.classifiers.real_blend import RealExamples
from rcc.models.features.examples import embed
from rcc.models.graph.edges import Survey
from rcc.models.graph.model import GraphModel, Links, RealStage
from rcc.simulate.pairs import Mother
from rcc.support.arrays import Ints, Texts
from rcc.support.jobs import progress
from rcc.training.tasks.pairs.real import MOST_SIMULATED, real_examples

# Unlabelled columns fill a table up to this width, which bounds the cost of training.
MOST_COLUMNS = 12
# An unlabelled column with fewer would add only noise to the tests.
_FEWEST_VALUES = 20


class LabelledTable(NamedTuple):
    """`pairs` holds positions in `columns`, and `labels` the relation of each pair."""

    name: str
    family: str
    fold: int
    columns: list[Column]
    pairs: Ints
    labels: Texts


def labelled_tables(labels: Sequence[Label]) -> Iterator[LabelledTable]:
    by_table = defaultdict(list)
    for label in labels:
        by_table[label.table].append(label)
    for group in by_table.values():
        with collected():
            columns = _columns(group)
        at = [column.name for column in columns].index
        pairs = np.array([[at(name) for name in label.columns] for label in group])
        first, relations = group[0], np.array([label.relation for label in group])
        yield LabelledTable(first.table_name, first.family, first.fold, columns, pairs, relations)


def _columns(labels: list[Label]) -> list[Column]:
    read, source = column_reader(labels[0]), labels[0].table
    kinds = {
        name: kind for one in labels for name, kind in zip(one.columns, one.kinds, strict=True)
    }
    columns = [read(name, kind) for name, kind in kinds.items()]
    names = read_table(source).names if isinstance(source, Path) else read_frame(*source)
    others = {str(name) for name in names} - kinds.keys() - {"rownames"}
    for name in sorted(others, key=lambda name: (zlib.crc32(name.encode()), name)):
        if len(columns) < MOST_COLUMNS:
            with suppress(InputError):
                column = read(name, None)
                enough = np.isfinite(column.values).sum() >= _FEWEST_VALUES
                if enough and not (constant(column) or identifier(column, name)):
                    columns.append(column)
    return columns


class Surveyed(NamedTuple):
    """A table without its rare levels, and its possible edges."""

    table: LabelledTable
    survey: Survey


def learn_real(model: GraphModel, real: Path, simulated: Embedded, seed: int) -> GraphModel:
    """The stage reads features of pairs, so it draws its own in place of `simulated`."""
    tables = surveyed(model, labelled_tables(load_split(real)))
    pairs = real_examples(model.featurizer_.pair_features_, read_corpus(real), seed)
    count = min(2 * pairs.count, MOST_SIMULATED)
    return with_real_stage(model, tables, pairs, simulated_pairs(model, count, seed), seed)


def surveyed(model: GraphModel, tables: Iterable[LabelledTable]) -> list[Surveyed]:
    found = []
    for table in progress(list(tables), "Embedding real tables"):
        columns = list(map(without_rare_levels, table.columns))
        found.append(Surveyed(table._replace(columns=columns), model.featurizer_.survey(columns)))
    return found


def simulated_pairs(model: GraphModel, count: int, seed: int) -> Embedded:
    return embed(model.featurizer_.pair_features_, Mother().sample(count, seed, "validation"))


def with_real_stage(
    model: GraphModel,
    tables: Sequence[Surveyed],
    pairs: RealExamples,
    simulated: Embedded,
    seed: int,
) -> GraphModel:
    """Return a trained model's successor. `pairs` are the labelled pairs of the `tables`."""
    parts, labels, families = [], [], []
    for table, survey in tables:
        # Which links are labelled pairs, as those stand and turned round.
        same, turned = (
            np.nonzero((survey.examples.pairs[:, None] == ends).all(axis=2))
            for ends in (table.pairs, table.pairs[:, ::-1])
        )
        links, kept = model.links(survey), np.r_[same[0], turned[0]]
        parts.append(Links(links.answers[kept], links.leans[kept], links.pair_features[:, kept]))
        labels += [*table.labels[same[1]], *mirror_labels(table.labels)[turned[1]]]
        families += [table.family] * len(kept)
    answers, leans, features = zip(*parts, strict=True)
    links = Links(np.concatenate(answers), np.concatenate(leans), np.concatenate(features, axis=1))
    successor = copy(model)
    successor.real_stage_ = RealStage(seed).fit(
        pairs, simulated, links, np.array(labels), np.array(families)
    )
    return successor
