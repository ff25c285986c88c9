import pytest
from fastapi.testclient import TestClient

from tests.browser import chromium, page  # noqa: F401
from tests.station.rig import passing
from wiperqc.dataset.table import write_table
from wiperqc.station.learning.background import Background
from wiperqc.station.line.intake import Station
from wiperqc.station.store.database import Store
from wiperqc.station.store.models import give_model
from wiperqc.station.web.app import create_app
from wiperqc.station.web.guard import Rules
from wiperqc.station.web.service import Service


@pytest.fixture
def store(tmp_path, model, model_path, table):
    with Store(tmp_path / "station") as store:
        give_model(store, model, model_path)
        write_table(table, store.base_table_path(model.id))
        yield store


@pytest.fixture
def station(store):
    return Station(store, audit_share=0)


@pytest.fixture
def connect(station):
    """Make a client of the station under these rules. It calls the app directly, through no socket."""

    def connect(**rules):
        app = create_app(Service(station, Rules(**rules), Background(station.store)))
        return TestClient(app, "http://127.0.0.1:8000", follow_redirects=False)

    return connect


@pytest.fixture
def client(connect):
    with connect() as client:
        yield client


@pytest.fixture
def fine(model_path):
    """A recording that passes."""
    return passing(model_path)
