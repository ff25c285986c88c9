import pytest
from click.testing import CliRunner
from hypothesis import settings

import wiperqc
from tests.sounds import RATE, SECONDS
from wiperqc.cli import main
from wiperqc.simulator import write_simulated_set

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def truths(tmp_path_factory):
    """What is in each recording of the `simulated` set, by its path."""
    folder, sizes = (
        tmp_path_factory.mktemp("simulated"),
        {"normal": 12, "unlabeled": 40, "test_good": 3, "test_faulty": 5},
    )
    return {
        folder / name: truth for name, truth in write_simulated_set(folder, **sizes, seconds=SECONDS, rate=RATE).items()
    }


@pytest.fixture(scope="session")
def simulated(truths):
    """A simulated set with train/normal, train/unlabeled and new/. Tests only read it."""
    return next(path for path in truths if path.parent.name == "new").parents[1]


@pytest.fixture(scope="session")
def table(simulated):
    return wiperqc.extract(simulated / "train", jobs=1).table


@pytest.fixture(scope="session")
def model(table):
    return wiperqc.train(table)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.wiperqc"
    wiperqc.save(model, path)
    return path


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in an empty folder. An exception other than an exit fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WIPERQC_MODEL", raising=False)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
