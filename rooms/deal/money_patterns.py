"""The patterns of issue that turn on comparing figures of different papers.

Each writes the same kinds of papers from the same templates, whether it is `harmful` or the twin. Only values differ.
"""

import datetime

from rootstill.rooms.deal.deal import Deal, Engagement
from rootstill.rooms.deal.findings import Finding, Planted, Source, clause_fact, in_contract
from rootstill.rooms.deal.papers import Dollars, Paper
from rootstill.rooms.deal.writer import days, weekday

_CLAIMS = {"confiden": "confidentiality", "infring": "infringement", "indemn": "indemnity"}
"""What a demand is about, by a word in the clause that lifts the cap."""


def lower_price(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """Another customer has ordered the same product. In the issue, it pays less."""
    rng, customer, product = deal.rng, deal.names.company(), product_of(deal)
    base = rng.randrange(90, 900)
    low, high = Dollars(base), Dollars(base + rng.randrange(base // 12, base // 4))
    price, other_price = (high, low) if harmful else (low, high)
    units, date = round(it.value / price * rng.uniform(0.5, 0.9)), deal.before_signing(40, 250)
    own = Source(order_form(deal, it.slots, product, price, units, date), price)
    theirs: dict[str, object] = {
        "party": customer.name,
        "party_short": customer.short,
        "agreement": "standard terms of sale",
    }
    other_units, earlier = round(units * rng.uniform(0.4, 0.95)), weekday(date - days(rng.randint(5, 60)))
    other = Source(order_form(deal, theirs, product, other_price, other_units, earlier), other_price)
    excess = Dollars((price - other_price) * units)
    lower = f"states that {customer.name} pays {other_price} a unit"
    triggered = f"concludes that a lower price for another customer triggers the clause of {it.described}"
    owed = f"states that {it.described} was overcharged, or is owed, {excess}"
    findings = [
        clause_fact(it),
        Finding("fact", "another customer's price", lower, (other,), figures=(other_price,)),
        Finding("conclusion", "clause triggered", triggered, (in_contract(it), own, other), "best_price_triggered"),
        Finding("computed", "overcharge", owed, (own, other), figures=(excess,)),
    ]
    return Planted(findings, (customer.short,))


def product_of(deal: Deal) -> str:
    item = f"{deal.rng.choice('ACEKMRTX')}{deal.names.number(10_000, 99_999)}"
    return f"{deal.writer.text('product', deal.signing)} (item {item})"


def order_form(
    deal: Deal, slots: dict[str, object], product: str, price: Dollars, units: int, date: datetime.date
) -> Paper:
    return deal.write(
        "order_form", date, product=product, price=price, units=f"{units:,}", total=Dollars(price * units), **slots
    )


def under_reserved(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """The counterparty demands a sum, and the accounts hold a reserve. In the issue, the reserve is smaller."""
    assert it.term
    rng = deal.rng
    low = Dollars(rng.randrange(2_000, 30_000) * 50)
    demanded = Dollars(round(low * rng.uniform(1.4, 4), -2))
    reserve = low if harmful else Dollars(round(demanded * rng.uniform(1.01, 1.12), -2))
    subject = next((name for word, name in _CLAIMS.items() if word in it.term.passage.lower()), "misconduct")
    date = deal.before_signing(100, 300)
    grievance = deal.writer.text(f"claim_of_{subject}", date, **it.slots)
    letter = Source(deal.write("demand", date, demanded=demanded, grievance=grievance, **it.slots), demanded)
    deal.rows["reserves"].append((deal.listed(it)[0], deal.writer.text("reserve_purpose", date), reserve))
    deal.rows["breaches"].append((*deal.listed(it), date))
    sources, gap = (letter, Source("reserves", reserve)), Dollars(demanded - reserve)
    demands = f"states that {it.described} demands {demanded}"
    short = f"states that the demand of {it.described} exceeds the reserve for it by {gap}"
    too_small = f"concludes that the reserve for the demand of {it.described} is too small"
    step = f"recommends an escrow, an indemnity or a lower price for the demand of {it.described}"
    last = rng.choice(
        [
            Finding("conclusion", "under-reserved", too_small, sources, "under_reserved"),
            Finding("recommendation", "protect the price", step, sources, "protect_price"),
        ]
    )
    fact = Finding("fact", "demand", demands, (letter,), figures=(demanded,))
    return Planted([clause_fact(it), fact, Finding("computed", "shortfall", short, sources, figures=(gap,)), last])


def below_minimum(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """An amendment sets a year's minimum, and a log lists the orders. In the issue, those that stand fall short."""
    rng, end = deal.rng, deal.before_signing(20, 38)
    start, count = end - days(364), rng.randint(12, 20)
    numbers = sorted(rng.sample(range(4_000, 9_000), count))
    dates = sorted(start + days(rng.randrange(365)) for _ in numbers)
    cancelled = rng.sample(numbers, 3)
    orders = [
        (
            f"PO-{number}",
            date,
            Dollars(it.value / (count - 3) * rng.uniform(0.6, 1.4)),
            "Cancelled" if number in cancelled else "Fulfilled",
        )
        for number, date in zip(numbers, dates, strict=True)
    ]
    total = sum(amount for _, _, amount, status in orders if status == "Fulfilled")
    minimum = Dollars(round(total * (rng.uniform(1.06, 1.2) if harmful else rng.uniform(0.8, 0.94)), -3))
    amended = deal.write(
        "minimum_amendment",
        weekday(start - days(rng.randint(3, 13))),
        minimum=minimum,
        start=start,
        end=end,
        **it.slots,
    )
    amendment, log = (
        Source(amended, minimum),
        Source(deal.write("order_log", deal.before_signing(2, 14), orders, **it.slots)),
    )
    gap = Dollars(minimum - total)
    sets = f"states that the minimum under the contract with {it.described} is {minimum}"
    short = f"states that orders fall short of the minimum under the contract with {it.described} by {gap}"
    missed = f"concludes that the target missed its minimum under the contract with {it.described}"
    return Planted(
        [
            clause_fact(it),
            Finding("fact", "minimum", sets, (amendment,), figures=(minimum,)),
            Finding("computed", "shortfall", short, (amendment, log), figures=(gap,)),
            Finding("conclusion", "minimum missed", missed, (amendment, log), "below_minimum"),
        ]
    )
