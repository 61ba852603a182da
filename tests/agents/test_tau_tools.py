"""The shops' tools, on tiny databases."""

import json
from copy import deepcopy

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.core.agents import NO_STATE
from holist.scenarios.families.tau import airline, retail
from holist.scenarios.families.tau.toolbox import DatabaseTools
from support.tau_shops import ADDRESS, AIRLINE, RETAIL


class Shop:
    """An episode, whose attributes are its tools."""

    def __init__(self, functions, tables):
        self.toolbox, self.state = DatabaseTools(functions, lambda: deepcopy(tables), 1), NO_STATE

    def __getattr__(self, name):
        def call(**arguments):
            result = self.toolbox.call(name, deepcopy(arguments), self.state)
            self.state = result.state or self.state
            assert result.is_error == result.text.startswith("Error: ")
            return json.loads(result.text) if result.text.startswith(("{", "[")) else result.text

        return call

    @property
    def changes(self):
        return json.loads(self.state)

    @property
    def wallet(self):
        return self.get_user_details(user_id="ann")["payment_methods"]


SHOPS = {
    "air": lambda: Shop(airline.TOOLS, AIRLINE),
    "store": lambda: Shop(retail.TOOLS, retail.with_blank_requests(RETAIL)),
}


@pytest.fixture
def air():
    return SHOPS["air"]()


@pytest.fixture
def store():
    return SHOPS["store"]()


def leg(name, day=20):
    return {"flight_number": name, "date": f"2024-05-{day}"}


def paid(*parts):
    return {"payment_methods": [{"payment_id": name, "amount": amount} for name, amount in parts]}


BOOKING = {
    "user_id": "ann",
    "origin": "BOS",
    "destination": "ORD",
    "flight_type": "one_way",
    "cabin": "economy",
    "flights": [leg("F1")],
    "passengers": [{}, {}],
    "total_baggages": 1,
    "nonfree_baggages": 1,
    **paid(("voucher", 140), ("gift", 70), ("card", 100)),
    "insurance": "yes",
}
BAGS = {"reservation_id": "R1", "total_baggages": 3, "nonfree_baggages": 1, "payment_id": "gift"}
SWAP = {"item_ids": ["small"], "new_item_ids": ["large"], "payment_method_id": "gift"}


def test_a_booking_is_paid_in_parts_and_uses_up_a_certificate(air):
    assert air.book_reservation(**BOOKING)["reservation_id"] == "HATHAT"
    assert air.wallet.keys() == {"card", "gift"}
    assert air.wallet["gift"]["amount"] == 5
    assert air.book_reservation(**BOOKING | paid(("card", 310)))["reservation_id"] == "HATHAU"
    refunded = air.cancel_reservation(reservation_id="HATHAU")["payment_history"]
    assert [each["amount"] for each in refunded] == [310, -310]
    assert {name: list(table) for name, table in air.changes.items()} == {
        "reservations": ["HATHAT", "HATHAU"],
        "users": ["ann"],
    }
    assert air.toolbox.tables == AIRLINE


@pytest.mark.parametrize(
    ("cabin", "prices", "charge"), [("economy", [90, 70], 70), ("business", [300, 210], 420)]
)
def test_a_kept_flight_keeps_its_price_only_in_its_cabin(air, cabin, prices, charge):
    changed = air.update_reservation_flights(
        reservation_id="R1", cabin=cabin, flights=[leg("F1"), leg("F2")], payment_id="card"
    )
    assert [each["price"] for each in changed["flights"]] == prices
    assert changed["payment_history"][1:] == [{"payment_id": "card", "amount": charge}]


def test_searches_find_what_is_on_sale_and_connects(air):
    route = {"origin": "ORD", "destination": "SEA", "date": "2024-05-20"}
    assert [each["flight_number"] for each in air.search_direct_flight(**route)] == ["F2"]
    pairs = air.search_onestop_flight(**route | {"origin": "BOS"})
    found = [(first["flight_number"], second["date"]) for first, second in pairs]
    assert found == [("F1", "2024-05-20"), ("F4", "2024-05-21")]


def test_bags_and_certificates(air):
    assert air.update_reservation_baggages(**BAGS)["total_baggages"] == 3
    assert air.wallet["gift"]["amount"] == 25
    sent = [air.send_certificate(user_id="ann", amount=10) for _ in range(4)]
    assert [each.split()[0] for each in sent] == ["Certificate"] * 3 + ["Error:"]


def test_a_failure_part_way_is_not_undone_as_in_the_benchmark(air):
    twice = paid(("voucher", 150), ("voucher", 150), ("card", 10))
    assert air.book_reservation(**BOOKING | twice).startswith("Error")
    assert "voucher" not in air.wallet
    assert "reservations" not in air.changes


def test_a_record_that_is_changed_back_is_no_change(store):
    store.modify_user_address(user_id="ann", **ADDRESS | {"city": "Ely"})
    assert store.changes["users"]["ann"]["address"]["city"] == "Ely"
    store.modify_user_address(user_id="ann", **ADDRESS)
    assert store.state == NO_STATE


def test_a_pending_order_s_items_change_once_and_a_gift_card_pays_at_once(store):
    order = store.modify_pending_order_items(order_id="#1", **SWAP)
    assert [(each["item_id"], each["price"]) for each in order["items"]] == [
        ("large", 12.5),
        ("small", 10),
    ]
    assert store.wallet["gift"]["balance"] == 2.5
    assert "Non-pending" in store.modify_pending_order_items(order_id="#1", **SWAP)
    assert store.modify_pending_order_address(order_id="#1", **ADDRESS)["order_id"] == "#1"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("cancel_pending_order", {"reason": "no longer needed"}),
        ("modify_pending_order_payment", {"payment_method_id": "paypal"}),
    ],
)
def test_a_gift_card_is_refunded_at_once(store, tool, arguments):
    last = getattr(store, tool)(order_id="#1", **arguments)["payment_history"][-1]
    assert last == {"transaction_type": "refund", "amount": 20, "payment_method_id": "gift"}
    assert store.wallet["gift"]["balance"] == 25


def test_a_delivered_order_takes_one_request(store):
    order = store.exchange_delivered_order_items(order_id="#2", **SWAP)
    assert (order["exchange_price_difference"], order["return_items"]) == (2.5, None)
    assert "Non-delivered" in store.return_delivered_order_items(
        order_id="#2", item_ids=["small"], payment_method_id="gift"
    )


def test_lookups_ignore_case(store):
    assert store.find_user_id_by_email(email="ANN@example.com") == "ann"
    assert store.find_user_id_by_name_zip(first_name="ann", last_name="LEE", zip="89501") == "ann"
    assert store.get_item_details(item_id="huge")["price"] == 30
    assert store.list_all_product_types() == {"Mug": "mug"}


@pytest.mark.parametrize(
    ("shop", "tool", "arguments", "complaint"),
    [
        ("air", "book_reservation", BOOKING | paid(("card", 1)), "price is 310, but paid 1"),
        ("air", "book_reservation", BOOKING | paid(("gift", 310)), "not enough balance"),
        ("air", "book_reservation", BOOKING | {"cabin": "business"}, "not enough seats"),
        ("air", "book_reservation", BOOKING | {"flights": [leg("F3")]}, "not available on"),
        ("air", "book_reservation", BOOKING | {"flights": [leg("F1", 9)]}, "not found on"),
        ("air", "update_reservation_baggages", BAGS | {"nonfree_baggages": 2}, "not enough"),
        ("air", "update_reservation_baggages", BAGS | {"payment_id": "voucher"}, "certificate"),
        ("air", "update_reservation_passengers", {"reservation_id": "R1"}, "passengers"),
        ("air", "think", {"thought": json.loads("[" * 500 + "]" * 500)}, "nested too deeply"),
        ("store", "cancel_pending_order", {"order_id": "#1", "reason": "whim"}, "Invalid reason"),
        ("store", "get_order_details", {"order_id": "1"}, "Order not found"),
        ("store", "modify_user_address", {"user_id": "ann", **ADDRESS, "zip": 1}, "a string"),
        *(
            ("store", "modify_pending_order_items", {"order_id": "#1", **SWAP, **change}, why)
            for change, why in [
                ({"new_item_ids": ["huge"]}, "Insufficient gift card balance"),
                ({"new_item_ids": ["gone"]}, "not found or available"),
                ({"new_item_ids": ["small"]}, "should be different"),
                ({"item_ids": ["small"] * 2}, "should match"),
                ({"item_ids": ["small"] * 3}, "small not found"),
            ]
        ),
        (
            "store",
            "return_delivered_order_items",
            {"order_id": "#2", "item_ids": ["small"], "payment_method_id": "paypal"},
            "the original payment method",
        ),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(shop, tool, arguments, complaint):
    result = SHOPS[shop]().toolbox.call(tool, arguments, NO_STATE)
    assert (result.is_error, result.state) == (True, None)
    assert complaint in result.text


_WORDS = st.sampled_from("ann R1 #1 #2 gift card small large economy F1 2024-05-20".split())
_KEYS = st.sampled_from(["flight_number", "date", "payment_id", "amount"])
_VALUES = st.recursive(
    _WORDS | st.none() | st.integers() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=3,
)
_SOUND = BOOKING | BAGS | SWAP | ADDRESS | {"order_id": "#1", "reason": "no longer needed"}


@given(st.sampled_from(sorted(SHOPS)), st.data())
def test_no_call_raises_or_touches_the_shared_database(name, data):
    shop = SHOPS[name]()
    before = deepcopy(shop.toolbox.tables)
    for tool in data.draw(st.lists(st.sampled_from(shop.toolbox.tools), min_size=4, max_size=8)):
        arguments = {key: _SOUND.get(key, "x") for key in json.loads(tool.parameters)["required"]}
        if arguments and data.draw(st.booleans()):
            arguments[data.draw(st.sampled_from(list(arguments)))] = data.draw(_VALUES)
        getattr(shop, tool.name)(**arguments)
    assert shop.toolbox.tables == before


@pytest.mark.parametrize("name", SHOPS)
def test_every_tool_is_described_and_has_a_valid_schema(name):
    for tool in SHOPS[name]().toolbox.tools:
        assert tool.description.endswith(".")
        jsonschema.Draft202012Validator.check_schema(json.loads(tool.parameters))


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        (" (120 - 45.5) * 2", "149.0"),
        ("10 / 3", "3.33"),
        ("-2 ** 2 + 7 // 2", "-1.0"),
        ("0 * -1", "0.0"),
        *(
            (each, "Error")
            for each in ("1/0", "9**9**9**9", "abs(1)", "2(3)", "...", "", "(-1)**.5", "1+" * 9999)
        ),
    ],
    ids=lambda each: each[:20],
)
def test_the_calculator_does_sums_and_nothing_else(air, expression, answer):
    assert air.calculate(expression=expression).partition(":")[0] == answer
