"""Races for the champion alias from a workspace of its own, as another machine would."""

import os
from pathlib import Path


def race(uri, root, barrier, results, contender, rounds):
    os.environ["MLFLOW_TRACKING_URI"] = uri
    from rcc.ops.registry.history import move_champion
    from rcc.ops.registry.versions import Registry

    registry = Registry.open(Path(root))
    for number in range(rounds):
        champion = int(registry.aliased("champion", "rcc").version)
        wanted = [version for version in (1, 2, 3) if version != champion][contender]
        barrier.wait(60)
        won = move_champion(registry, "rcc", champion, wanted, {"action": "promote"})
        results.put((number, wanted if won else None))
        barrier.wait(60)


def check_races(uri, roots, rounds=20):
    """Versions 1 to 3 and a champion must exist. Return the winner of each round."""
    import multiprocessing

    context = multiprocessing.get_context("spawn")
    barrier, results = context.Barrier(2), context.Queue()
    racers = [
        context.Process(
            target=race, args=(uri, str(root), barrier, results, contender, rounds), daemon=True
        )
        for contender, root in enumerate(roots)
    ]
    for racer in racers:
        racer.start()
    outcomes = [results.get(timeout=120) for _ in range(2 * rounds)]
    for racer in racers:
        racer.join()
    winners = sorted(outcome for outcome in outcomes if outcome[1])
    assert [number for number, _ in winners] == list(range(rounds))
    return [version for _, version in winners]
