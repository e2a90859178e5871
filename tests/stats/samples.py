from hypothesis import strategies as st

from receipts.stats.estimates import Unit


def alone(values, repeats=1):
    """Cases that each have a group of their own."""
    return [Unit(float(value), str(index), repeats) for index, value in enumerate(values)]


def successes(count, n):
    return alone([1] * count + [0] * (n - count))


def units(low=0, high=1):
    values = st.integers(3 * low, 3 * high).map(lambda thirds: thirds / 3)
    return st.lists(
        st.builds(Unit, values, st.sampled_from("abcdefghijkl"), st.just(3)), min_size=1, max_size=30
    )
