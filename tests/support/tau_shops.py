"""A tiny airline and a tiny retailer, model-written in the makers' formats."""

ADDRESS = {
    "address1": "1 Elm St",
    "address2": "",
    "city": "Reno",
    "country": "USA",
    "state": "NV",
    "zip": "89501",
}


def _flight(name, origin, destination, leaves, lands, **days):
    return {
        "flight_number": name,
        "origin": origin,
        "destination": destination,
        "scheduled_departure_time_est": leaves,
        "scheduled_arrival_time_est": lands,
        "dates": {f"2024-05-{day[1:]}": offer for day, offer in days.items()},
    }


def _seats(price):
    seats, prices = {"economy": 2, "business": 1}, {"economy": price, "business": 3 * price}
    return {"status": "available", "available_seats": seats, "prices": prices}


def _by(key, *records):
    return {each[key]: each for each in records}


AIRLINE = {
    "flights": _by(
        "flight_number",
        _flight("F1", "BOS", "ORD", "08:00:00", "10:00:00", d20=_seats(100), d21=_seats(120)),
        _flight("F2", "ORD", "SEA", "11:00:00", "15:00:00", d20=_seats(70), d21=_seats(80)),
        _flight("F3", "ORD", "SEA", "09:00:00", "13:00:00", d20={"status": "cancelled"}),
        _flight("F4", "BOS", "ORD", "23:00:00", "01:00:00+1", d20=_seats(60)),
    ),
    "reservations": {
        "R1": {
            "user_id": "ann",
            "cabin": "economy",
            "flights": [
                {
                    "origin": "BOS",
                    "destination": "ORD",
                    "flight_number": "F1",
                    "date": "2024-05-20",
                    "price": 90,
                }
            ],
            "passengers": [{"first_name": "Ann"}],
            "payment_history": [{"payment_id": "card", "amount": 90}],
            "total_baggages": 1,
            "nonfree_baggages": 0,
        }
    },
    "users": {
        "ann": {
            "payment_methods": {
                "card": {"source": "credit_card"},
                "gift": {"source": "gift_card", "amount": 75},
                "voucher": {"source": "certificate", "amount": 150},
            },
            "reservations": ["R1"],
        }
    },
}


def _variant(item_id, price, available=True):
    return {
        "item_id": item_id,
        "options": {"size": item_id},
        "available": available,
        "price": price,
    }


def _order(order_id, status):
    mug = {"product_id": "mug", "item_id": "small", "price": 10.0, "options": {"size": "small"}}
    return {
        "order_id": order_id,
        "user_id": "ann",
        "address": ADDRESS,
        "items": [dict(mug), dict(mug)],
        "status": status,
        "payment_history": [
            {"transaction_type": "payment", "amount": 20.0, "payment_method_id": "gift"}
        ],
    }


_MUGS = [_variant("small", 10.0), _variant("large", 12.5), _variant("huge", 30.0)]
RETAIL = {
    "products": {
        "mug": {"name": "Mug", "variants": _by("item_id", *_MUGS, _variant("gone", 9.0, False))}
    },
    "users": {
        "ann": {
            "name": {"first_name": "Ann", "last_name": "Lee"},
            "address": ADDRESS,
            "email": "ann@example.com",
            "payment_methods": _by(
                "id",
                {"source": "gift_card", "id": "gift", "balance": 5.0},
                {"source": "paypal", "id": "paypal"},
            ),
        }
    },
    "orders": _by("order_id", _order("#1", "pending"), _order("#2", "delivered")),
}
