"""Where a condition stops holding. Importing scipy.optimize for this would cost half a second."""

from collections.abc import Callable

_HALVINGS = 40


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """The last point on the way from `inside` to `outside` at which the condition holds."""
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
