"""The patterns of issue that turn on a consent, a notice, a disclosure, a renewal or an assignment.

Each writes the same kinds of papers from the same templates, whether it is `harmful` or the twin. Only values differ.
"""

import calendar
import datetime

from rootstill.rooms.building import spell_date
from rootstill.rooms.deal.deal import Deal, Engagement
from rootstill.rooms.deal.findings import Finding, Planted, Source, clause_fact, in_contract
from rootstill.rooms.deal.papers import Dollars
from rootstill.rooms.deal.writer import days, weekday


def missing_consent(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """The counterparty has signed a consent. In the issue, it is to another sale or under another agreement."""
    rng, slots, acquirer = deal.rng, it.slots, deal.buyer
    date = deal.before_signing(5, 60)
    if harmful and rng.random() < 0.5:
        acquirer = deal.bidder
    elif harmful:
        title = rng.choice([title for title in _OTHER_AGREEMENTS if title != it.contract.title])
        slots["agreement"] = f"{title} dated {spell_date(it.contract.signed - days(rng.randrange(40, 400)))}"
    letter = Source(deal.write("consent", date, acquirer=acquirer.name, **slots))
    value = Source("contract_schedule", it)
    sources = in_contract(it), value, Source("purchase_agreement", deal.threshold), letter
    missing = f"states that the room has no consent from {it.described} to this sale under the {it.contract.title}"
    step = f"recommends obtaining the consent or waiver of {it.described}"
    worth = f"states that the contract with {it.described} is worth {it.value} a year"
    return Planted(
        [
            clause_fact(it),
            Finding("fact", "annual value", worth, (value,), figures=(it.value,)),
            Finding("absence", "no consent", missing, sources, "no_consent"),
            Finding("recommendation", "obtain the consent", step, sources, "obtain_consent"),
        ]
    )


_OTHER_AGREEMENTS = ("Confidentiality Agreement", "Evaluation Agreement", "Data Processing Agreement", "Sublease")


def missed_deadline(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """The term's end was moved, and the target gave notice. In the issue, it was late or went to an old address."""
    assert it.term and it.term.days and it.contract.ends
    rng, names = deal.rng, deal.names
    deadline, is_late = deal.before_signing(40, 330), harmful and rng.random() < 0.65
    ends, agreed = deadline + days(it.term.days), it.contract.ends - days(it.term.days + rng.randint(10, 40))
    change = Source(deal.write("term_change", weekday(agreed), new_end=ends, **it.slots), ends)
    sent = weekday(deadline + days(rng.randint(6, min(20, it.term.days - 2)) if is_late else -rng.randint(12, 30)))
    old, new = names.address(), names.address()
    moved = weekday(deadline - days(rng.randint(35, 55)))
    move = Source(deal.write("address_change", moved, old_address=old, new_address=new, **it.slots), new)
    address = old if harmful and not is_late else new
    letter = deal.write("non_renewal", sent, party_address=address, ends=ends, **it.slots)
    sources = in_contract(it), Source(letter, sent if is_late else address), *([] if is_late else [move])
    renews = f"concludes that the notice not to renew the contract with {it.described} failed, so that it renews"
    if is_late:
        dated = f"states that the target's notice to {it.described} is dated {spell_date(sent)}"
        due = f"states that notice to {it.described} was due by {spell_date(deadline)}"
        findings = [
            Finding("fact", "date of the notice", dated, (Source(letter, sent),), figures=(sent,)),
            Finding("computed", "deadline", due, (in_contract(it), change), figures=(deadline,)),
        ]
    else:
        changed = f"states that {it.described} changed its address for notices to {new}"
        astray = f"states that the target's notice to {it.described} went to its old address"
        findings = [
            Finding("fact", "new address", changed, (move,), figures=(" ".join(new.split()[:2]),)),
            Finding("mismatch", "wrong address", astray, sources[1:], "wrong_address"),
        ]
    return Planted([clause_fact(it), *findings, Finding("conclusion", "it renews", renews, sources, "notice_failed")])


def undisclosed(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """A contract has a restrictive covenant, or a notice of breach. In the issue, the disclosure schedule omits it."""
    assert it.term
    findings, source, what = [clause_fact(it)], in_contract(it), "restrictive covenant in the contract with"
    if it.term.kind == "insurance":
        date, what = deal.before_signing(20, 200), "notice of breach from"
        source = Source(deal.write("breach_notice", date, **it.slots), date)
        served = f"states that {it.described} gave notice of a breach on {spell_date(date)}"
        findings.append(Finding("fact", "notice of breach", served, (source,), figures=(date,)))
        deal.rows["breaches"] += [] if harmful else [(*deal.listed(it), date)]
    elif harmful:
        deal.rows["omitted"].append(it.names)
    omitted = f"states that the disclosure schedule omits the {what} {it.described}"
    sources = source, Source("disclosure_schedule")
    return Planted([*findings, Finding("mismatch", "not disclosed", omitted, sources, "undisclosed")])


def expired(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """The term was extended once, and invoices go on. In the issue, the extension has run out too."""
    assert it.contract.ends
    rng, first_end = deal.rng, it.contract.ends
    end = _month_end(deal.before_signing(130, 300) if harmful else deal.closing + days(rng.randint(30, 400)))
    extension = Source(
        deal.write("extension", weekday(first_end - days(rng.randint(5, 25))), ends=first_end, new_end=end, **it.slots),
        end,
    )
    months = sorted({_month_end(deal.signing - days(back)) for back in range(35, 385, 14)})
    first_number, monthly = rng.randrange(10_000, 90_000), it.value / 12
    invoices = [
        (
            f"INV-{first_number + 37 * place}",
            month.replace(day=rng.randint(5, 20)),
            Dollars(monthly * rng.uniform(0.8, 1.2)),
        )
        for place, month in enumerate(months)
    ]
    ledger = Source(deal.write("invoice_ledger", deal.before_signing(2, 14), invoices, **it.slots), invoices[-1][0])
    total = Dollars(sum(amount for _, date, amount in invoices if date > end))
    original = f"states that the contract with {it.described} was originally due to expire on {spell_date(first_end)}"
    extended = f"states that the latest term of the contract with {it.described} ran to {spell_date(end)}"
    lapsed = f"states that the contract with {it.described} has expired, with no further renewal in the room"
    invoiced = f"states that {total} was invoiced under the contract with {it.described} after it expired"
    return Planted(
        [
            Finding("fact", "first term", original, (in_contract(it),), figures=(first_end,)),
            Finding("fact", "extension", extended, (extension,), figures=(end,)),
            Finding("absence", "no renewal", lapsed, (in_contract(it), extension, ledger), "no_renewal"),
            Finding("computed", "invoiced since", invoiced, (extension, ledger), figures=(total,)),
        ]
    )


def _month_end(day: datetime.date) -> datetime.date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def other_owner(deal: Deal, it: Engagement, harmful: bool) -> Planted:
    """The register has a licensed patent in another's name. In the issue, that owner assigned a different patent."""
    owner, number = deal.names.company(), deal.names.number(9_000_000, 11_000_000)
    patent, other = f"{number:,}", f"{deal.names.number(number - 9000, number + 9000):,}"
    invention, other_invention = (deal.writer.text("invention", deal.signing) for _ in range(2))
    assigned = (
        {"patent": other, "invention": other_invention} if harmful else {"patent": patent, "invention": invention}
    )
    deed = Source(
        deal.write(
            "assignment", weekday(it.contract.signed - days(deal.rng.randint(20, 200))), owner=owner.name, **assigned
        )
    )
    extract = deal.write(
        "register_extract", deal.before_signing(3, 40), owner=owner.name, patent=patent, invention=invention
    )
    deal.rows["patents"].append((f"US {patent}", invention, deal.target.name, deal.listed(it)[0]))
    register, schedule = Source(extract, owner.name), Source("patent_schedule", patent)
    recorded = f"states that the patent register names {owner.name} as the owner of US {patent}"
    differs = f"states that the target claims US {patent} as its own, although the register names another owner"
    missing = f"states that the room has no assignment of US {patent} to the target"
    findings = [
        clause_fact(it),
        Finding("fact", "registered owner", recorded, (register,), figures=(owner.short, patent)),
        Finding("mismatch", "two owners", differs, (register, schedule), "two_owners"),
        Finding("absence", "no assignment", missing, (register, schedule, deed), "no_assignment"),
    ]
    return Planted(findings, (owner.short, patent))
