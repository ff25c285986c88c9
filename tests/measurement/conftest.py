import pytest

import wiperqc


@pytest.fixture(scope="session")
def in_pascals(simulated):
    """A model whose good parts have about 58 dB(A)."""
    return wiperqc.train(wiperqc.extract(simulated / "train", sensitivity=3, jobs=1), hyperparameters={"epochs": 0})
