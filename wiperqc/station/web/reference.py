"""The OpenAPI document, flattened for the API's page. FastAPI's own page needs the internet, which lines lack."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Operation:
    """One route of the API."""

    method: str
    path: str
    description: str
    inputs: list[tuple[str, str, str]]  # Name, where it goes, and meaning.


def operations(document: dict[str, Any]) -> list[Operation]:
    """All routes of an OpenAPI document."""
    return [
        Operation(method.upper(), path, operation["description"], _inputs(operation, document))
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]


def _inputs(operation: dict[str, Any], document: dict[str, Any]) -> list[tuple[str, str, str]]:
    parameters = operation.get("parameters", [])
    inputs = [(each["name"], "query", each["description"]) for each in parameters if each["in"] == "query"]
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        fields = document["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]["properties"]
        place = "JSON" if media_type == "application/json" else "form"
        inputs += [(name, place, field["description"]) for name, field in fields.items()]
    return inputs
