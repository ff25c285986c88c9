import pytest

from tests.sounds import wiper
from tests.training.parts import rows_of
from wiperqc.labels import NORMAL


@pytest.fixture(scope="session")
def good():
    return rows_of(map(wiper, range(100, 130)), NORMAL)
