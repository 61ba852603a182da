"""The help desk of an imaginary kitchen shop. The tools and their data are model-written."""

import holist

PRODUCTS = {
    "kettle": {"price": 35, "in_stock": 12, "colour": "silver", "maker": "Norvik"},
    "toaster": {"price": 48, "in_stock": 0, "colour": "red", "maker": "Bellamy"},
    "blender": {"price": 89, "in_stock": 7, "colour": "black", "maker": "Quarzo"},
    "teapot": {"price": 22, "in_stock": 31, "colour": "blue", "maker": "Halden"},
    "wok": {"price": 41, "in_stock": 5, "colour": "grey", "maker": "Tessaro"},
    "grinder": {"price": 64, "in_stock": 18, "colour": "white", "maker": "Ombra"},
}
ORDER_FIELDS = ("email", "product", "quantity", "status", "courier", "city")
ORDERS = {
    1041: ("ana@example.com", "kettle", 1, "shipped", "Swiftpost", "Leeds"),
    1042: ("tom@example.com", "blender", 2, "delivered", "Parcelfox", "Bristol"),
    1043: ("mei@example.com", "teapot", 4, "delayed", "Redvan", "Cardiff"),
    1044: ("omar@example.com", "wok", 3, "returned", "Swiftpost", "Glasgow"),
    1045: ("eva@example.com", "grinder", 1, "shipped", "Bluecart", "York"),
    1046: ("raj@example.com", "toaster", 2, "delivered", "Redvan", "Belfast"),
    1047: ("lin@example.com", "kettle", 2, "packing", "Parcelfox", "Dundee"),
    1048: ("joe@example.com", "teapot", 3, "packing", "Bluecart", "Exeter"),
    1049: ("ida@example.com", "grinder", 2, "packing", "Redvan", "Derby"),
}


@holist.tool
def find_order(email: str) -> dict:
    """Finds the number of a customer's order from their email address."""
    for number, (owner, *_) in ORDERS.items():
        if owner == email.strip().lower():
            return {"order_number": number}
    raise LookupError(f"No order has the email {email}.")


@holist.tool
def get_order(order_number: int, state: dict) -> dict:
    """Gives an order's product, quantity, status, courier and city."""
    if order_number not in ORDERS:
        raise LookupError(f"There is no order {order_number}.")
    order = dict(zip(ORDER_FIELDS, ORDERS[order_number], strict=True))
    return order | {"status": "cancelled"} if order_number in state.get("cancelled", []) else order


@holist.tool
def get_product(name: str) -> dict:
    """Gives a product's price in pounds, its stock, its colour and its maker."""
    if (key := name.strip().lower().removesuffix("s")) not in PRODUCTS:
        raise LookupError(f"There is no product {name}. There are: {', '.join(PRODUCTS)}.")
    return PRODUCTS[key]


@holist.tool
def cancel_order(order_number: int, state: dict) -> dict:
    """Cancels an order that has not been sent, and gives the refund in pounds."""
    order = get_order(order_number, state)
    if order["status"] not in ("packing", "cancelled"):
        raise ValueError(f"Order {order_number} has been sent, so it cannot be cancelled.")
    state["cancelled"] = sorted({*state.get("cancelled", []), order_number})
    return {"refund": PRODUCTS[order["product"]]["price"] * order["quantity"]}
