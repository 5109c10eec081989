import pytest
from trust_kit import Estate


@pytest.fixture
def estate(api, namespace):
    """Name it before `operator`, which then stops before this is cleared."""
    estate = Estate(api, namespace)
    yield estate
    estate.clear()
