"""The airline's tools."""

from typing import Annotated

from holist.scenarios.families.tau.arithmetic import calculate
from holist.scenarios.families.tau.database import Database, Record
from holist.scenarios.families.tau.toolbox import fields, list_of, number, one_of, text

_NOW = "2024-05-15T15:00:00"
_BAG_FEE, _INSURANCE_FEE = 50, 30
# Fixed, so that a new record has the same id as the reference's.
_RESERVATION_IDS = ("HATHAT", "HATHAU", "HATHAV")
_CERTIFICATE_IDS = ("certificate_3221322", "certificate_3221323", "certificate_3221324")
_NO_USER, _NO_RESERVATION = "user not found", "reservation not found"
_AIRPORTS = {
    "SFO": "San Francisco",
    "JFK": "New York",
    "LAX": "Los Angeles",
    "ORD": "Chicago",
    "DFW": "Dallas",
    "DEN": "Denver",
    "SEA": "Seattle",
    "ATL": "Atlanta",
    "MIA": "Miami",
    "BOS": "Boston",
    "PHX": "Phoenix",
    "IAH": "Houston",
    "LAS": "Las Vegas",
    "MCO": "Orlando",
    "EWR": "Newark",
    "CLT": "Charlotte",
    "MSP": "Minneapolis",
    "DTW": "Detroit",
    "PHL": "Philadelphia",
    "LGA": "LaGuardia",
}

_DAY = text("As YYYY-MM-DD.")
_PAYMENT_ID = text("One of the customer's saved payment methods, like 'gift_card_1234567'.")
_LEG = fields(flight_number=text("Like 'HAT123'."), date=_DAY)
_PASSENGER = fields(
    first_name=text("Given name."), last_name=text("Family name."), dob=text("Born on, YYYY-MM-DD.")
)
_PAYMENT = fields(payment_id=_PAYMENT_ID, amount=number("Dollars to take from it."))

UserId = Annotated[str, text("The customer's id, like 'ann_lee_1234'.")]
ReservationId = Annotated[str, text("Six letters and digits, like 'AB12CD'.")]
PaymentId = Annotated[str, _PAYMENT_ID]
Airport = Annotated[str, text("An airport's three-letter code, like 'BOS'.")]
Day = Annotated[str, _DAY]
Cabin = Annotated[str, one_of("basic_economy", "economy", "business")]
Legs = Annotated[list[Record], list_of(_LEG, "Every flight of the trip, in order.")]
Passengers = Annotated[list[Record], list_of(_PASSENGER, "Everyone who travels.")]
Bags = Annotated[int, number("All the reservation's checked bags, free or not.", "integer")]
PaidBags = Annotated[int, number("How many of those are beyond the free allowance.", "integer")]


def book_reservation(
    db: Database,
    user_id: UserId,
    origin: Airport,
    destination: Airport,
    flight_type: Annotated[str, one_of("one_way", "round_trip")],
    cabin: Cabin,
    flights: Legs,
    passengers: Passengers,
    payment_methods: Annotated[list[Record], list_of(_PAYMENT, "How the price is to be paid.")],
    total_baggages: Bags,
    nonfree_baggages: PaidBags,
    insurance: Annotated[str, one_of("yes", "no")],
) -> Record:
    """Makes a new reservation, and takes the payment for it."""
    user = db["users"].edit(user_id, _NO_USER)
    legs = [_priced(db, leg, cabin, len(passengers)) for leg in flights]
    each_pays = _fare(legs) + (_INSURANCE_FEE if insurance == "yes" else 0)
    price = each_pays * len(passengers) + _BAG_FEE * nonfree_baggages
    _pay_in_parts(user["payment_methods"], payment_methods, price)
    unused = (each for each in _RESERVATION_IDS if each not in db["reservations"])
    reservation_id = next(unused, _RESERVATION_IDS[-1])
    user["reservations"].append(reservation_id)
    db["reservations"][reservation_id] = {
        "reservation_id": reservation_id,
        "user_id": user_id,
        "origin": origin,
        "destination": destination,
        "flight_type": flight_type,
        "cabin": cabin,
        "flights": legs,
        "passengers": passengers,
        "payment_history": payment_methods,
        "created_at": _NOW,
        "total_baggages": total_baggages,
        "nonfree_baggages": nonfree_baggages,
        "insurance": insurance,
    }
    return db["reservations"][reservation_id]


def cancel_reservation(db: Database, reservation_id: ReservationId) -> Record:
    """Cancels all of a reservation, and refunds its payments."""
    reservation = db["reservations"].edit(reservation_id, _NO_RESERVATION)
    paid = reservation["payment_history"]
    paid += [{"payment_id": each["payment_id"], "amount": -each["amount"]} for each in paid]
    reservation["status"] = "cancelled"
    return reservation


def get_reservation_details(db: Database, reservation_id: ReservationId) -> Record:
    """Shows a reservation: its flights, passengers, bags and payments."""
    # The benchmark's own complaint here is of the user.
    return db["reservations"].find(reservation_id, _NO_USER)


def get_user_details(db: Database, user_id: UserId) -> Record:
    """Shows a customer's profile, with their payment methods and their reservations' ids."""
    return db["users"].find(user_id, _NO_USER)


def list_all_airports(_: Database) -> dict[str, str]:
    """Gives the code and the city of every airport that is served."""
    return _AIRPORTS


def search_direct_flight(
    db: Database, origin: Airport, destination: Airport, date: Day
) -> list[Record]:
    """Finds the nonstop flights on a route that can be booked on a day."""
    flights = _on_sale(db, origin, date)
    return [_on(date, each) for each in flights if each["destination"] == destination]


def search_onestop_flight(
    db: Database, origin: Airport, destination: Airport, date: Day
) -> list[list[Record]]:
    """Finds the pairs of connecting flights on a route that can be booked, leaving on a day."""
    pairs = []
    for first in _on_sale(db, origin, date):
        lands = first["scheduled_arrival_time_est"]
        then = f"2024-05-{int(date[-2:]) + 1}" if "+1" in lands else date
        # The benchmark shows the first day's seats and prices for a next day's flight too.
        pairs += [
            [_on(date, first) | {"date": date}, _on(date, second) | {"date": then}]
            for second in _on_sale(db, first["destination"], then)
            if second["destination"] == destination
            and lands <= second["scheduled_departure_time_est"]
        ]
    return pairs


def send_certificate(
    db: Database, user_id: UserId, amount: Annotated[float, number("Its worth in dollars.")]
) -> str:
    """Gives a customer a travel certificate. Take care: it cannot be taken back."""
    wallet = db["users"].edit(user_id, _NO_USER)["payment_methods"]
    if not (name := next((each for each in _CERTIFICATE_IDS if each not in wallet), None)):
        raise ValueError("no more certificates can be sent")
    wallet[name] = {"source": "certificate", "amount": amount, "id": name}
    return f"Certificate {name} added to user {user_id} with amount {amount}."


def think(_: Database, thought: Annotated[str, text("Your reasoning.")]) -> str:
    """A place to reason through something hard. It looks nothing up and changes nothing."""
    return ""


def transfer_to_human_agents(
    _: Database, summary: Annotated[str, text("What the customer needs, in brief.")]
) -> str:
    """Hands the customer over to a person. It is only for when they ask for one, or when the
    policy and your tools cannot settle the matter."""
    return "Transfer successful"


def update_reservation_baggages(
    db: Database,
    reservation_id: ReservationId,
    total_baggages: Bags,
    nonfree_baggages: PaidBags,
    payment_id: PaymentId,
) -> Record:
    """Sets a reservation's numbers of checked bags, and charges for the added ones."""
    reservation = db["reservations"].edit(reservation_id, _NO_RESERVATION)
    added = max(0, nonfree_baggages - reservation["nonfree_baggages"])
    _pay_for_change(db, reservation, payment_id, _BAG_FEE * added)
    reservation.update(total_baggages=total_baggages, nonfree_baggages=nonfree_baggages)
    return reservation


def update_reservation_flights(
    db: Database, reservation_id: ReservationId, cabin: Cabin, flights: Legs, payment_id: PaymentId
) -> Record:
    """Changes a reservation's flights or cabin, and settles the difference in price. List ALL the
    flights that it is to have, those that stay as they are too."""
    reservation = db["reservations"].edit(reservation_id, _NO_RESERVATION)
    seats, held = len(reservation["passengers"]), reservation["flights"]
    # A flight that is kept in the same cabin keeps the price that was paid for it.
    paid = {_flight_and_day(leg): leg for leg in reversed(held) if cabin == reservation["cabin"]}
    legs = [
        _at_price(leg, kept["price"], kept)
        if (kept := paid.get(_flight_and_day(leg)))
        else _priced(db, leg, cabin, seats)
        for leg in flights
    ]
    _pay_for_change(db, reservation, payment_id, (_fare(legs) - _fare(held)) * seats)
    # The benchmark charges for the new cabin, and leaves the old one on the record.
    reservation["flights"] = legs
    return reservation


def update_reservation_passengers(
    db: Database, reservation_id: ReservationId, passengers: Passengers
) -> Record:
    """Replaces the details of a reservation's passengers."""
    reservation = db["reservations"].edit(reservation_id, _NO_RESERVATION)
    if len(passengers) != len(reservation["passengers"]):
        raise ValueError("number of passengers does not match")
    reservation["passengers"] = passengers
    return reservation


TOOLS = (
    book_reservation,
    calculate,
    cancel_reservation,
    get_reservation_details,
    get_user_details,
    list_all_airports,
    search_direct_flight,
    search_onestop_flight,
    send_certificate,
    think,
    transfer_to_human_agents,
    update_reservation_baggages,
    update_reservation_flights,
    update_reservation_passengers,
)


def _on_sale(db: Database, origin: str, date: str) -> list[Record]:
    return [
        each
        for each in db["flights"].values()
        if each["origin"] == origin and each["dates"].get(date, {}).get("status") == "available"
    ]


def _on(date: str, flight: Record) -> Record:
    """The flight with one day's status, seats and prices."""
    merged = flight | flight["dates"][date]
    return {name: value for name, value in merged.items() if name != "dates"}


def _flight_and_day(leg: Record) -> tuple[str, str]:
    return leg["flight_number"], leg["date"]


def _fare(legs: list[Record]) -> float:
    return sum(leg["price"] for leg in legs)


def _at_price(leg: Record, price: float, route: Record) -> Record:
    return leg | {"price": price, "origin": route["origin"], "destination": route["destination"]}


def _priced(db: Database, leg: Record, cabin: str, seats: int) -> Record:
    """Booking a seat leaves as many on sale as before."""
    name, date = _flight_and_day(leg)
    flight = db["flights"].find(name, f"flight {name} not found")
    if not (offer := flight["dates"].get(date)):
        raise ValueError(f"flight {name} not found on date {date}")
    if offer["status"] != "available":
        raise ValueError(f"flight {name} not available on date {date}")
    if offer["available_seats"][cabin] < seats:
        raise ValueError(f"not enough seats on flight {name}")
    return _at_price(leg, offer["prices"][cabin], flight)


def _pay_in_parts(wallet: dict[str, Record], payments: list[Record], price: float) -> None:
    parts = [(each["payment_id"], each["amount"]) for each in payments]
    for name, amount in parts:
        if name not in wallet:
            raise ValueError(f"payment method {name} not found")
        if "amount" in wallet[name] and wallet[name]["amount"] < amount:
            raise ValueError(f"not enough balance in payment method {name}")
    if (paid := sum(amount for _, amount in parts)) != price:
        raise ValueError(f"payment amount does not add up, total price is {price}, but paid {paid}")
    for name, amount in parts:
        match wallet[name]["source"]:
            case "gift_card":
                wallet[name]["amount"] -= amount
            case "certificate":
                del wallet[name]


def _pay_for_change(db: Database, reservation: Record, payment_id: str, price: float) -> None:
    """A price below 0 is a refund."""
    method = db["users"].edit(reservation["user_id"])["payment_methods"].get(payment_id)
    if not method:
        raise ValueError("payment method not found")
    if method["source"] == "certificate":
        raise ValueError("certificate cannot be used to update reservation")
    if method["source"] == "gift_card":
        if method["amount"] < price:
            raise ValueError("gift card balance is not enough")
        method["amount"] -= price
    if price:
        reservation["payment_history"].append({"payment_id": payment_id, "amount": price})
