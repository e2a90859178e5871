import pytest

from tests.sources.doubles import scholarly

__all__ = ["scholarly"]


@pytest.fixture(scope="session")
def samples(shared):
    """Recorded replies of the real services."""
    return shared / "services" / "samples"
