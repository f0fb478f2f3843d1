"""The papers of a deal that belong to no single issue: its own agreement and schedules, and routine business."""

from collections import Counter
from collections.abc import Sequence

from rootstill.rooms.deal.deal import Deal, Engagement
from rootstill.rooms.deal.money_patterns import order_form, product_of
from rootstill.rooms.deal.papers import Dollars, Paper, Row
from rootstill.rooms.deal.terms import Contract

SHARED_PAPERS = 6
CONTRACT_SHARE = 0.35
"""The share of a room's documents that are contracts, if there are enough."""
MOST_USES = 4
"""How often one room may hold a contract that concerns no issue, each time with another counterparty."""
LOOKALIKE_SHARE = 0.25


def add_other_contracts(deal: Deal, contracts: Sequence[Contract], size: int) -> list[Engagement]:
    """Add contracts that concern no issue. None is worth enough to need a consent."""
    uses, added = Counter(it.contract.name for it in deal.engagements), []
    pool = [
        contract
        for use in range(MOST_USES)
        for contract in deal.rng.sample(contracts, len(contracts))
        if use >= uses[contract.name]
    ]
    for contract in pool[: max(0, round(CONTRACT_SHARE * size) - len(deal.engagements))]:
        if (space := size - SHARED_PAPERS - len(deal.papers)) > 0:
            added.append(deal.engage(contract, deal.usual_years(contract), may_rename=space > 1))
    return added


def add_routine_papers(deal: Deal, others: Sequence[Engagement], matters: Sequence[Engagement], count: int) -> None:
    """Add papers that report nothing amiss. Some are of the kinds that issues rest on."""
    rng, movers = deal.rng, [it for it in others if deal.is_in_force(it.contract, 0)]
    live = [*movers, *matters]
    routine = {
        kind: it for kind, it in deal.writer.templates.items() if it.routine == "company" or (it.routine and live)
    }
    for kind in rng.choices(list(routine), [template.weight for template in routine.values()], k=count):
        date, slots = deal.before_signing(50, 360), rng.choice(live).slots if live else {}
        if not live or rng.random() > LOOKALIKE_SHARE:
            deal.write(kind, date, **slots)
        elif movers and rng.random() < 0.4:
            old, new = deal.names.address(), deal.names.address()
            deal.write("address_change", date, old_address=old, new_address=new, **movers.pop().slots)
        else:
            customer = deal.names.company()
            slots = {"party": customer.name, "party_short": customer.short, "agreement": "standard terms of sale"}
            order_form(deal, slots, product_of(deal), Dollars(rng.randrange(90, 1100)), rng.randrange(200, 4000), date)


def add_shared_papers(deal: Deal) -> dict[str, Paper]:
    """Add the purchase agreement, the minutes and the schedules, and return them by kind."""
    rng, rows = deal.rng, deal.rows
    for _ in range(3 + len(deal.engagements) // 20):  # So that a row alone is no sign of an issue.
        patent, invention = deal.names.number(9_000_000, 11_000_000), deal.writer.text("invention", deal.signing)
        rows["patents"].append((f"US {patent:,}", invention, deal.target.name, "None"))
        purpose, amount = deal.writer.text("reserve_purpose", deal.signing), Dollars(rng.randrange(200, 9000) * 50)
        rows["reserves"].append((deal.names.company().spelled(rng), purpose, amount))
    rows["contracts"] = [
        (*deal.listed(it), it.value) for it in deal.engagements if it.term or deal.is_in_force(it.contract, 0)
    ]
    restrictive = (it for it in deal.engagements if it.contract.is_restrictive and it.names not in rows["omitted"])
    rows["covenants"] = list(map(deal.listed, restrictive))

    def table(name: str) -> list[Row]:
        return sorted(rows[name], key=lambda row: str(row[0]).casefold()) or [("None",)]

    price = Dollars(round(sum(it.value for it in deal.engagements) * rng.uniform(1.5, 3), -5))
    terms = {"signing": deal.signing, "closing": deal.closing, "price": price}
    papers = {
        "purchase_agreement": deal.write("purchase_agreement", deal.signing, threshold=deal.threshold, **terms),
        "deal_minutes": deal.write("deal_minutes", deal.before_signing(1, 5), bidder=deal.bidder.name, **terms),
        "disclosure_schedule": deal.write("disclosure_schedule", deal.signing, table("covenants"), table("breaches")),
        "contract_schedule": deal.write("contract_schedule", deal.before_signing(2, 14), table("contracts")),
        "reserves": deal.write("reserves", deal.before_signing(10, 40), table("reserves")),
        "patent_schedule": deal.write("patent_schedule", deal.before_signing(2, 14), table("patents")),
    }
    assert len(papers) == SHARED_PAPERS
    return papers
