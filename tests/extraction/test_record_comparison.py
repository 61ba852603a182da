import json
import random
from collections import Counter
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from holist.metrics.records import pairing
from holist.metrics.records.comparison import Tally, compare_records
from holist.stats.assignment import best_pairs
from holist.text.dates import DAY_FIRST, MONTH_FIRST, read_date
from holist.text.records.values import Conventions

RECORDS = st.dictionaries(
    st.sampled_from("abc"),
    st.recursive(
        st.sampled_from([None, 1, 2, "x", "y", True]),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("ab"), inner),
        max_leaves=12,
    ),
)


def compare(key, reply, tolerance="", **conventions):
    keys = [json.dumps(each) for each in (key if isinstance(key, tuple) else [key])]
    return compare_records(keys, json.dumps(reply), Conventions(**conventions), tolerance)


def tally(*records, **options):
    """Right, wrong, missing and extra."""
    return Tally.of(compare(*records, **options))[:4]


def same(key, reply, name="value", **options):
    return tally({name: key}, {name: reply}, **options) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        ("ACME  Ltd", " acme\nltd"),
        ("No.53, Jalan Sagu", "NO. 53 ,JALAN SAGU"),
        ("Straße", "STRASSE"),
        ("O’Neil", "O'Neil"),
        (True, "true"),
        ("$1,234.50", 1234.5),
        ("1.234,50 €", "EUR 1234.5"),
        ("RM 9.00", 9),
        ("$5", "5 USD"),
        ("($5.00)", -5),
        ("-$5", "$-5"),
        ("$2.5m", "2,500,000"),
        ("15%", 15),
        ("15%", 0.15),
        ("1.250.000", 1250000),
        ("0.50", ".5"),
        (0.1 + 0.2, 0.3),
        (10**22, 1e22),
        ("25/12/2018", "2018-12-25"),
        ("12/25/18", "Tuesday, December 25th, 2018"),
        ("05 MAR 2018", "5-Mar-18"),
        ("2018年3月5日", "2018-03-05T00:00:00"),
        ("2018-03-05T12:00:00Z", "2018-03-05 13:00+01:00"),
        ("03/04/2018", "3-4-18"),
        ("03/03/2018", "2018-03-03"),
    ],
)
def test_values_that_are_the_same(key, reply):
    assert same(key, reply)
    assert same(reply, key)


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        ("Ann Marie", "Annmarie"),
        (True, 1),
        (False, 0),
        ("007", 7),
        ("007", "7"),
        ("+442079460000", 442079460000),
        ("555-0100", "555-100"),
        ("12E3", 12000),
        ("3M", 3_000_000),
        ("1/2", 0.5),
        ("INV 123", 123),
        ("3 years", "3 months"),
        ("3 years", 3),
        ("$5", "€5"),
        ("5%", "$5"),
        (15, 0.15),
        ("15%", "0.15%"),
        ("$15", 0.15),
        ("192.168.100.200", "192168100200"),
        (-5, 5),
        ("(5)", -5),
        ("1.2.3", "1.2"),
        ("1.2.10", "1.02.10"),
        (9007199254740993, 9007199254740992),
        ("03/04/2018", "2018-04-03"),
        ("03/04/2018", "2018-03-04"),
        ("03/04/2018", "04/03/2018"),
        ("March 2018", "2018-03-01"),
        ("2018-03-05T09:30", "2018-03-05"),
        ("31/02/2018", "2018-03-03"),
    ],
)
def test_values_that_differ(key, reply):
    assert not same(key, reply)
    assert not same(reply, key)


@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)), st.sampled_from(["%Y", "%y"]))
def test_a_date_in_figures_is_read_as_strptime_reads_it_once_its_order_is_known(day, year):
    for order, form in ((DAY_FIRST, f"%d/%m/{year}"), (MONTH_FIRST, f"%m-%d-{year}")):
        text = day.strftime(form)
        assert read_date(text, order) == datetime.strptime(text, form).date()
        assert (read_date(text) == day) == (day.day > 12 or day.day == day.month)


def test_the_keys_conventions_settle_what_is_in_doubt():
    assert same("03/04/2018", "2018-04-03", date_order=DAY_FIRST)
    assert not same("03/04/2018", "2018-03-04", date_order=DAY_FIRST)
    assert same("1.250", 1250, decimal_comma=True)
    assert not same("1.250", 1.25, decimal_comma=True)
    for key, value in {"1,250": 1.25, "-12,000 €": -12, "1 000,500": 1000.5}.items():
        assert same(key, value, decimal_comma=True)
        assert not same(key, value * 1000, decimal_comma=True)
    assert same("1.250", 1.25)
    assert not same("1.250", 1250)


def test_a_tolerance_is_for_amounts_and_not_for_identifiers():
    assert same(100, 101, tolerance="1%")
    assert not same(100, 101.01, tolerance="1%")
    assert same("$0.30", 0.8, tolerance="0.5")
    assert not same("$5", "€5", tolerance="0.5")
    assert not same("94103", "94104", tolerance="1%")
    for name in ("invoice_no", "zipCode", "orderID", "year", "invoice_num", "id_customer"):
        assert same(2018, "2018", name)
        assert not same(2018, 2019, name, tolerance="1%")
    assert same("$1,200.50", 1201, "cost_per_year", tolerance="1%")
    assert same(1000, 1001, "num_items", tolerance="1%")
    assert not same("1.100.200", 1100200, "version")
    assert not same("1.10", "1.1", "version")


def test_each_value_gets_a_verdict_and_a_path():
    key = {
        "shop": {"name": "A", "tel": None},
        "a.b": 1,
        "items": [{"n": "tea", "p": 2}, {"n": "jam"}],
    }
    reply = {"items": [{"n": "jam"}, {"n": "x"}, {"n": "tea", "p": 3}], "shop": {"name": "a"}}
    assert [(*each.place[:2], *each[1:]) for each in compare(key, reply)] == [
        ("shop.name", "shop.name", "A", "a", "right"),
        ('"a.b"', '"a.b"', 1, None, "missing"),
        ("items[].n", "items[0].n", "tea", "tea", "right"),
        ("items[].p", "items[0].p", 2, 3, "wrong"),
        ("items[].n", "items[1].n", "jam", "jam", "right"),
        ("items[].n", "items[2].n", None, "x", "extra"),
    ]


@pytest.mark.parametrize(
    ("key", "reply", "expected"),
    [
        ({"a": None, "b": "", "c": [], "d": {"e": None}}, {"f": [None]}, (0, 0, 0, 0)),
        ({"a": 0, "b": False}, {"a": None}, (0, 0, 2, 0)),
        ({"a": None}, {"a": "N/A"}, (0, 0, 0, 1)),
        ({"a": 1}, {"A": 1}, (0, 0, 1, 1)),
        ({"a": ["x", "x", "y"]}, {"a": ["y", "x", "y"]}, (2, 1, 0, 0)),
        ({"a": ["x", "y"]}, {"a": "y"}, (1, 0, 1, 0)),
        ({"a": "x"}, {"a": ["x"]}, (1, 0, 0, 0)),
        ({"a": "x"}, {"a": ["x", "y"]}, (0, 0, 1, 2)),
        ({"a": "x"}, {"a": {"value": "x"}}, (0, 0, 1, 1)),
        (({"a": 1, "b": 2}, {"a": 3, "b": 4}), {"a": 3, "b": 4}, (2, 0, 0, 0)),
        (({"a": 1, "b": 2}, {"a": 3, "b": 4}), {"a": 1, "b": 4}, (1, 1, 0, 0)),
    ],
)
def test_counts(key, reply, expected):
    assert tally(key, reply) == expected


def test_a_twin_gives_way_where_a_tolerance_pairs_more():
    assert tally({"a": [1, 1.5]}, {"a": [1.5, 2]}, tolerance="0.5") == (2, 0, 0, 0)


def test_the_pairing_is_as_good_as_scipys():
    rng = np.random.default_rng(0)
    for _ in range(200):
        gains = rng.integers(0, rng.integers(1, 9), rng.integers(1, 12, 2)).astype(float)
        rows, columns = zip(*best_pairs(gains), strict=True)
        assert len(set(rows)) == len(set(columns)) == len(rows) == min(gains.shape)
        assert gains[rows, columns].sum() == gains[linear_sum_assignment(gains, True)].sum()


def test_lists_of_objects_get_the_most_right_values_that_any_pairing_gives():
    rng = random.Random(0)
    for _ in range(100):
        key, reply = (
            [{name: rng.randrange(3) for name in "abc"} for _ in range(rng.randint(1, 7))]
            for _ in range(2)
        )
        gains = np.array([[len(a.items() & b.items()) for b in reply] for a in key])
        best = gains[linear_sum_assignment(gains, True)].sum()
        assert tally({"items": key}, {"items": reply})[0] == best


def shuffled(value, rng):
    if isinstance(value, dict):
        return {name: shuffled(each, rng) for name, each in value.items()}
    if isinstance(value, list):
        return [shuffled(each, rng) for each in rng.sample(value, len(value))]
    return value


def values_in(value):
    inner = value.values() if isinstance(value, dict) else value
    return sum(map(values_in, inner)) if isinstance(value, dict | list) else value is not None


@given(RECORDS, RECORDS, st.randoms())
def test_order_is_nothing_and_every_value_counts_once(key, reply, rng):
    assert tally(key, shuffled(key, rng)) == (values_in(key), 0, 0, 0)
    counts = Tally.of(compare(key, reply)).counts
    assert counts[1:] == (values_in(reply), values_in(key))
    assert counts == Tally.of(compare(shuffled(key, rng), shuffled(reply, rng))).counts


def test_long_lists_are_paired_without_comparing_every_two_items(monkeypatch):
    monkeypatch.setattr(pairing, "_gains", None)
    key = [{"name": f"item {i}", "unit": "kg", "price": i} for i in range(1500)]
    reply = random.Random(0).sample([each | {"price": -1} for each in key], len(key))
    found = Counter((f.place.field, f.verdict) for f in compare({"a": key}, {"a": reply}))
    assert found == {
        ("a[].name", "right"): 1500,
        ("a[].unit", "right"): 1500,
        ("a[].price", "wrong"): 1500,
    }


def test_long_lists_of_numbers_are_paired_within_a_tolerance():
    reply = random.Random(0).sample([i + 0.1 for i in range(10, 700)], 690)
    assert tally({"a": list(range(600))}, {"a": reply}, tolerance="0.2") == (590, 10, 0, 90)


def test_the_deepest_lists_are_compared():
    key, reply = 1, 2
    for _ in range(31):
        key, reply = {"a": [key, "x"]}, {"a": ["x", reply]}
    assert tally(key, reply) == (31, 1, 0, 0)
