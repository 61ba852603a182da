"""What a model is told of a Python function."""

import enum
import json
import socket
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

import holist
from holist.core.errors import UsageError
from holist.toolboxes.signatures import BadArgumentsError, Signature


class Cabin(enum.Enum):
    ECONOMY = "economy"
    FIRST = "first"


class Person(BaseModel):
    title: str
    cabin: Cabin = Cabin.ECONOMY


class Tree(BaseModel):
    branches: list["Tree"]


def schema_of(function):
    return json.loads(Signature(function).tool.parameters)


def test_the_schema_is_the_one_that_transformers_derives():
    from transformers.utils.chat_template_utils import get_json_schema

    def weather(city: str, days: list[int], unit: Literal["C", "F"], exact: bool):
        """Gives the forecast.

        Args:
            city: Where, such as
                Paris.
            days: From today.
            unit: Of temperature.
            exact: Whether to keep decimals.
        """

    assert Signature(weather).tool.to_dict() == get_json_schema(weather)


def test_nested_types_are_written_in_place_without_titles():
    def book(who: list[Person], state: dict, seats: Annotated[int, Field(gt=0)] = 1):
        """Books.

        :param int seats: How many.
        """

    cabin = {"enum": ["economy", "first"], "type": "string", "default": "economy"}
    fields = {"title": {"type": "string"}, "cabin": cabin}
    person = {"type": "object", "properties": fields, "required": ["title"]}
    seats = {"type": "integer", "default": 1, "exclusiveMinimum": 0, "description": "How many."}
    properties = {"who": {"type": "array", "items": person}, "seats": seats}
    assert schema_of(book) == {"type": "object", "properties": properties, "required": ["who"]}
    signature = Signature(book)
    assert signature.tool.description == "Books."
    given = signature.keywords({"who": [{"title": "Dr", "cabin": "first"}]})
    assert given == {"who": [Person(title="Dr", cabin=Cabin.FIRST)], "seats": 1}
    with pytest.raises(BadArgumentsError, match=r"who\.0\.title: Field required; seats: .* than 0"):
        signature.keywords({"who": [{}], "seats": 0})


def test_a_recursive_type_keeps_its_definition():
    def prune(tree: Tree): ...

    valid = jsonschema.Draft202012Validator(schema_of(prune)).is_valid
    assert valid({"tree": {"branches": [{"branches": [{"branches": []}]}]}})
    assert not valid({"tree": {"branches": [{"branches": [{"branches": 1}]}]}})


def test_any_name_will_do_for_a_parameter():
    def odd(schema: "str", _id, model_config: int = Field(3, description="Which.")): ...

    assert schema_of(odd)["properties"]["model_config"]["description"] == "Which."
    given = Signature(odd).keywords({"schema": 12, "_id": [1]})
    assert given == {"schema": "12", "_id": [1], "model_config": 3}


def test_what_cannot_be_described_is_refused():
    def spread(*names): ...
    def connect(to: socket.socket): ...
    def unknown(to: "Absent"): ...  # noqa: F821

    refused = {spread: "names is variadic", connect: "socket", unknown: "Absent", lambda: 0: "def"}
    for function, said in refused.items():
        with pytest.raises(UsageError, match=said):
            Signature(function)


def test_a_marked_function_stays_callable():
    assert holist.tool(abs)(-2) == holist.tool()(abs)(2) == 2
