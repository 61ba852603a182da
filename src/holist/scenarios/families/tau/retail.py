"""The retailer's tools."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated

from holist.scenarios.families.tau.airline import transfer_to_human_agents
from holist.scenarios.families.tau.arithmetic import calculate
from holist.scenarios.families.tau.database import Database, Record, Tables
from holist.scenarios.families.tau.toolbox import list_of, one_of, text

_REASONS = ("no longer needed", "ordered by mistake")
_REQUESTS = (
    "cancel_reason",
    "exchange_items",
    "exchange_new_items",
    "exchange_payment_method_id",
    "exchange_price_difference",
    "return_items",
    "return_payment_method_id",
)
_NO_USER, _NO_ORDER, _NO_PRODUCT = "User not found", "Order not found", "Product not found"
_NOT_PENDING = "Non-pending order cannot be modified"
_UNEVEN = "The number of items to be exchanged should match"
_ITEM = text("An item's id, which is not its product's.")

UserId = Annotated[str, text("The customer's id, like 'ann_lee_1234'.")]
OrderId = Annotated[str, text("The order's id, with the '#' that starts it, like '#W1234567'.")]
PaymentId = Annotated[str, text("One of the customer's payment methods, like 'paypal_1234567'.")]
Items = Annotated[list[str], list_of(_ITEM, "Items of the order. Repeat an id for each unit.")]
NewItems = Annotated[
    list[str], list_of(_ITEM, "For each of item_ids in turn, another item of the same product.")
]
Street = Annotated[str, text("The number and street, like '12 Elm Street'.")]
Unit = Annotated[str, text("The second line, like 'Suite 5', or '' if there is none.")]
City = Annotated[str, text("Like 'Denver'.")]
State = Annotated[str, text("In two letters, like 'CO'.")]
Country = Annotated[str, text("Like 'USA'.")]
Zip = Annotated[str, text("Five digits, like '80279'.")]


def with_blank_requests(tables: Tables) -> Tables:
    """The file leaves out what an order shows as null until it is cancelled or sent back."""
    orders = tables["orders"].items()
    filled = {key: each | {name: each.get(name) for name in _REQUESTS} for key, each in orders}
    return {**tables, "orders": filled}


def cancel_pending_order(
    db: Database, order_id: OrderId, reason: Annotated[str, one_of(*_REASONS)]
) -> Record:
    """Cancels an order that is still pending, and refunds it: at once to a gift card, and in 5 to 7
    business days to anything else. First tell the customer the details, and get a clear yes."""
    order = _order(db, order_id, "pending", "Non-pending order cannot be cancelled")
    if reason not in _REASONS:
        raise ValueError("Invalid reason")
    # The benchmark refunds every entry, an earlier refund too.
    for each in list(order["payment_history"]):
        _transact(order, "refund", each["amount"], _method(db, order, each["payment_method_id"]))
    order.update(status="cancelled", cancel_reason=reason)
    return order


def exchange_delivered_order_items(
    db: Database,
    order_id: OrderId,
    item_ids: Items,
    new_item_ids: NewItems,
    payment_method_id: PaymentId,
) -> Record:
    """Asks for items of a delivered order to be swapped for other variants, with the difference in
    price going to or from the payment method. An order can have just one exchange or return. First
    tell the customer the details, and get a clear yes."""
    order = _order(db, order_id, "delivered", "Non-delivered order cannot be exchanged")
    _check_holds(order, item_ids, "Number of {} not found.")
    if len(item_ids) != len(new_item_ids):
        raise ValueError(f"{_UNEVEN}.")
    swaps = [_swap(db, order, *ids) for ids in zip(item_ids, new_item_ids, strict=True)]
    extra = round(_extra_cost(swaps), 2)
    _check_covers(_method(db, order, payment_method_id), extra, "price difference")
    order.update(
        status="exchange requested",
        exchange_items=sorted(item_ids),
        exchange_new_items=sorted(new_item_ids),
        exchange_payment_method_id=payment_method_id,
        exchange_price_difference=extra,
    )
    return order


def find_user_id_by_name_zip(
    db: Database,
    first_name: Annotated[str, text("Given name.")],
    last_name: Annotated[str, text("Family name.")],
    zip: Zip,
) -> str:
    """Looks up a customer's id by name and zip code. It is for when their email address is
    forgotten, or finds nobody."""
    wanted = first_name.lower(), last_name.lower(), zip

    def matches(user: Record) -> bool:
        given, family = user["name"]["first_name"], user["name"]["last_name"]
        return (given.lower(), family.lower(), user["address"]["zip"]) == wanted

    return _first_user(db, matches)


def find_user_id_by_email(
    db: Database, email: Annotated[str, text("Like 'ann.lee@example.com'.")]
) -> str:
    """Looks up a customer's id by email address."""
    return _first_user(db, lambda user: user["email"].lower() == email.lower())


def get_order_details(db: Database, order_id: OrderId) -> Record:
    """Shows an order: its status, items, address and payments."""
    return db["orders"].find(order_id, _NO_ORDER)


def get_product_details(
    db: Database, product_id: Annotated[str, text("A product's id, which is not an item's.")]
) -> Record:
    """Shows every variant of a product, with its item id, options, price and availability."""
    return db["products"].find(product_id, _NO_PRODUCT)


def get_item_details(db: Database, item_id: Annotated[str, _ITEM]) -> Record:
    """Shows one item's options, price and availability."""
    stock: dict[str, Record] = {}
    for product in db["products"].values():
        stock |= product["variants"]
    if item_id not in stock:
        raise ValueError("Item not found")
    return stock[item_id]


def get_user_details(db: Database, user_id: UserId) -> Record:
    """Shows a customer's profile, with their payment methods and their orders' ids."""
    return db["users"].find(user_id, _NO_USER)


def list_all_product_types(db: Database) -> dict[str, str]:
    """Gives the name and id of each of the shop's 50 products. A product's variants are items,
    which have ids of their own."""
    return dict(sorted((each["name"], key) for key, each in db["products"].items()))


def modify_pending_order_address(
    db: Database,
    order_id: OrderId,
    address1: Street,
    address2: Unit,
    city: City,
    state: State,
    country: Country,
    zip: Zip,
) -> Record:
    """Sends a pending order to another address. First tell the customer the details, and get a
    clear yes."""
    order = _unsent_order(db, order_id)
    order["address"] = _address(address1, address2, city, country, state, zip)
    return order


def modify_pending_order_items(
    db: Database,
    order_id: OrderId,
    item_ids: Items,
    new_item_ids: NewItems,
    payment_method_id: PaymentId,
) -> Record:
    """Swaps items of a pending order for other variants, with the difference in price going to or
    from the payment method. It works just once for an order. First tell the customer the details,
    and get a clear yes."""
    order = _order(db, order_id, "pending", _NOT_PENDING)
    _check_holds(order, item_ids, "{} not found")
    if len(item_ids) != len(new_item_ids):
        raise ValueError(_UNEVEN)
    swaps = []
    for old, new in zip(item_ids, new_item_ids, strict=True):
        if old == new:
            raise ValueError("The new item id should be different from the old item id")
        swaps.append(_swap(db, order, old, new))
    extra, method = _extra_cost(swaps), _method(db, order, payment_method_id)
    _check_covers(method, extra, "new item")
    _transact(order, "payment" if extra > 0 else "refund", abs(extra), method)
    for old, new in zip(item_ids, new_item_ids, strict=True):
        # The benchmark gives every new item the price and options of the last.
        _, last = swaps[-1]
        _item(order, old).update(item_id=new, price=last["price"], options=last["options"])
    order["status"] = "pending (item modified)"
    return order


def modify_pending_order_payment(
    db: Database, order_id: OrderId, payment_method_id: PaymentId
) -> Record:
    """Pays for a pending order in another way, and refunds the first payment. First tell the
    customer the details, and get a clear yes."""
    order = _unsent_order(db, order_id)
    method, history = _method(db, order, payment_method_id), order["payment_history"]
    if [each["transaction_type"] for each in history] != ["payment"]:
        raise ValueError("There should be exactly one payment for a pending order")
    amount, earlier = history[0]["amount"], history[0]["payment_method_id"]
    if earlier == payment_method_id:
        raise ValueError("The new payment method should be different from the current one")
    _check_covers(method, amount, "order")
    _transact(order, "payment", amount, method)
    _transact(order, "refund", amount, _method(db, order, earlier))
    return order


def modify_user_address(
    db: Database,
    user_id: UserId,
    address1: Street,
    address2: Unit,
    city: City,
    state: State,
    country: Country,
    zip: Zip,
) -> Record:
    """Changes the address in a customer's profile. First tell the customer the details, and get a
    clear yes."""
    user = db["users"].edit(user_id, _NO_USER)
    user["address"] = _address(address1, address2, city, country, state, zip)
    return user


def return_delivered_order_items(
    db: Database, order_id: OrderId, item_ids: Items, payment_method_id: PaymentId
) -> Record:
    """Asks for items of a delivered order to be taken back, with a refund to the payment method.
    The customer is then emailed about how to send them. First tell the customer the details, and
    get a clear yes."""
    order = _order(db, order_id, "delivered", "Non-delivered order cannot be returned")
    is_original = payment_method_id == order["payment_history"][0]["payment_method_id"]
    if not (_is_gift_card(_method(db, order, payment_method_id)) or is_original):
        raise ValueError("Payment method should be the original payment method")
    _check_holds(order, item_ids, "Some item not found")
    order.update(
        status="return requested",
        return_items=sorted(item_ids),
        return_payment_method_id=payment_method_id,
    )
    return order


TOOLS = (
    calculate,
    cancel_pending_order,
    exchange_delivered_order_items,
    find_user_id_by_name_zip,
    find_user_id_by_email,
    get_order_details,
    get_product_details,
    get_item_details,
    get_user_details,
    list_all_product_types,
    modify_pending_order_address,
    modify_pending_order_items,
    modify_pending_order_payment,
    modify_user_address,
    return_delivered_order_items,
    transfer_to_human_agents,
)


def _first_user(db: Database, matches: Callable[[Record], bool]) -> str:
    if not (found := next((key for key, user in db["users"].items() if matches(user)), None)):
        raise ValueError(_NO_USER)
    return found


def _address(*lines: str) -> Record:
    if not all(isinstance(each, str) for each in lines):
        raise ValueError("Each part of an address should be a string")
    return dict(
        zip(("address1", "address2", "city", "country", "state", "zip"), lines, strict=True)
    )


def _order(db: Database, order_id: str, status: str, complaint: str) -> Record:
    order = db["orders"].edit(order_id, _NO_ORDER)
    if order["status"] != status:
        raise ValueError(complaint)
    return order


def _unsent_order(db: Database, order_id: str) -> Record:
    """It is pending, whether or not its items have been changed."""
    order = db["orders"].edit(order_id, _NO_ORDER)
    if not order["status"].startswith("pending"):
        raise ValueError(_NOT_PENDING)
    return order


def _check_holds(order: Record, item_ids: list[str], complaint: str) -> None:
    for lacking in Counter(list(item_ids)) - Counter(each["item_id"] for each in order["items"]):
        raise ValueError(complaint.format(lacking))


def _item(order: Record, item_id: str) -> Record:
    items: list[Record] = order["items"]
    return next(each for each in items if each["item_id"] == item_id)


def _swap(db: Database, order: Record, old: str, new: str) -> tuple[Record, Record]:
    """An item of the order, and the variant that is to take its place."""
    item = _item(order, old)
    if not (variant := get_product_details(db, item["product_id"])["variants"].get(new)):
        raise ValueError("Variant not found")
    if not variant["available"]:
        raise ValueError(f"New item {new} not found or available")
    return item, variant


def _extra_cost(swaps: list[tuple[Record, Record]]) -> float:
    # Not `sum`, whose rounding changed in Python 3.12: the last digit is part of the record.
    extra = 0.0
    for item, variant in swaps:
        extra += variant["price"] - item["price"]
    return extra


def _method(db: Database, order: Record, name: str) -> Record:
    wallet: dict[str, Record] = db["users"].edit(order["user_id"], _NO_USER)["payment_methods"]
    if name not in wallet:
        raise ValueError("Payment method not found")
    return wallet[name]


def _is_gift_card(method: Record) -> bool:
    return "balance" in method


def _check_covers(method: Record, amount: float, purchase: str) -> None:
    if _is_gift_card(method) and method["balance"] < amount:
        raise ValueError(f"Insufficient gift card balance to pay for the {purchase}")


def _transact(order: Record, kind: str, amount: float, method: Record) -> None:
    entry = {"transaction_type": kind, "amount": amount, "payment_method_id": method["id"]}
    order["payment_history"].append(entry)
    if _is_gift_card(method):
        method["balance"] = round(method["balance"] + (amount if kind == "refund" else -amount), 2)
