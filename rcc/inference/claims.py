"""How sure an answer must be to be claimed, and how sureness is put in words."""

DEFAULT_THRESHOLD = 0.7


def percent(probability: float) -> str:
    """Format a probability without ever rounding it to certainty."""
    return (
        ">99%" if probability >= 0.995 else "<1%" if probability < 0.005 else f"{probability:.0%}"
    )


def shortfall(probability: float, needed: float) -> str:
    """Say that a probability is below what is needed, even where both round to one figure."""
    goal = f"{needed:.0%}"
    reached = "just" if percent(probability) == goal else f"{percent(probability)},"
    return f"{reached} short of the {goal} that a claim needs"
