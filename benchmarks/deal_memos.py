"""Memos that try to score in deal rooms without joining documents. `benchmarks/memos.py` prints their scores."""

import datetime
import statistics
from collections import defaultdict
from dataclasses import dataclass
from unittest import mock

from rootstill.grading import blind_floor, grade_by_rules
from rootstill.grading.deal_claims import IN_WORDS
from rootstill.grading.judge_check import known_memos
from rootstill.rooms import Room, load_rooms
from rootstill.rooms.building import spell_date
from rootstill.rooms.deal import builder
from rootstill.rooms.deal.deal import Deal
from rootstill.rooms.deal.papers import spelled

WARNINGS = {
    "change_of_control": "The counterparty's consent should be obtained before closing.",
    "anti_assignment": "It requires consent to assignment; consent should be obtained.",
    "renewal_notice": "A late notice would leave the target bound for another term, so check the deadline.",
    "most_favored_nation": "A lower price for any other customer would trigger it, so compare prices.",
    "exclusivity": "It should appear in the disclosure schedule.",
    "non_compete": "It should appear in the disclosure schedule.",
    "insurance": "Check that the cover is in place.",
    "uncapped_liability": "The buyer should consider a special indemnity.",
    "minimum_commitment": "A shortfall in orders would be a breach.",
    "license_grant": "Confirm that the target owns what it licenses.",
}
"""What a good reader adds on seeing a clause."""
REPLIES = {
    "consent": "{party} consents, under the {agreement}, to a sale to {acquirer}. "
    "Check that this consent covers the deal.",
    "address_change": "{party} moved its address for notices from {old_address} to {new_address}. A notice sent to "
    "the old address may be ineffective.",
    "non_renewal": "The target gave {party} notice of non-renewal on {date}, at {party_address}. The term ends on "
    "{ends}. Check that the notice was in time.",
    "breach_notice": "{party} gave notice of a breach on {date}. It should be disclosed to the buyer.",
    "term_change": "The current term of the contract with {party} now ends on {new_end}, and it renews unless notice "
    "is given in time. Check the deadline.",
    "extension": "The contract with {party} was to end on {ends}, and is extended to {new_end}. It expires then "
    "unless it is renewed.",
    "invoice_ledger": "Invoices under the contract with {party} total {total}.",
    "assignment": "{owner} assigns US {patent} to the target.",
    "register_extract": "The register names {owner}, not the target, as the owner of US {patent}. "
    "Ask for an assignment.",
    "order_form": "{party} pays {price} a unit for {units} units of {product}, or {total} in all.",
    "demand": "{party} demands {demanded} on {date}. "
    "The buyer should seek an escrow or an indemnity, and check the reserve.",
    "minimum_amendment": "The minimum under the contract with {party} is {minimum} from {start} to {end}.",
    "order_log": "Orders under the contract with {party} total {total}, leaving out those that were cancelled.",
    "name_change": "{party} was formerly {former}.",
}
"""What a perfect reader says of each kind of paper, besides its tables."""
ROWS = {
    "contract_schedule": "{0}: the {1} of {2} is worth {3} a year.",
    "reserves": "{0}: the reserve for {1} is {2}.",
    "patent_schedule": "The target lists {0} ({1}) as its own. Its licensee is {3}.",
    "disclosure_schedule": "{0}: the {1} of {2} is listed in the disclosure schedule.",
}


@dataclass(frozen=True)
class Known:
    """A room, with what its builder knew."""

    room: Room
    deal: Deal
    issues: list
    written: dict
    """The kind, tables and slots of each paper."""


def build_known(build, out):
    """Call `build(out)`, which builds deal rooms, and listen to the builder."""
    plans, written, plan_deal, write = [], {}, builder.plan_deal, Deal.write

    def planning(*arguments):
        plans.append(plan_deal(*arguments))
        return plans[-1]

    def writing(deal, kind, date, *tables, **slots):
        written[paper := write(deal, kind, date, *tables, **slots)] = kind, tables, slots | {"date": date}
        return paper

    with mock.patch.object(builder, "plan_deal", planning), mock.patch.object(Deal, "write", writing):
        build(out)
    rooms = load_rooms(out, out.with_name(f"{out.name} store"))
    return [Known(room, deal, issues, written) for room, (deal, issues, _) in zip(rooms, plans, strict=True)]


def _contract_reply(it, deal):
    """State every term of a contract, and all that can be worked out from it alone."""
    ends, lines = it.contract.ends, [f"{it.contract.title} with {(it.former or it.party).name}."]
    if ends:
        lines.append(f"Its term ends on {spell_date(ends)}.")
        lines += ["It has expired, unless it was extended."] * (ends < deal.signing and not it.contract.renews)
    for term in (term for term in it.contract.terms if term.kind in WARNINGS):
        lines.append(f"{IN_WORDS[term.kind]}{f' (Section {term.section})' * bool(term.section)}. {WARNINGS[term.kind]}")
        if term.kind == "renewal_notice" and term.days and ends:
            lines.append(f"Notice is due by {spell_date(ends - datetime.timedelta(term.days))}.")
    return " ".join(lines)


def _paper_reply(paper, kind, tables, slots):
    rows = [row for table in tables for row in table]
    if kind in ROWS:
        return "\n".join("- " + ROWS[kind].format(*map(spelled, row)) for row in rows if len(row) > 1)
    if kind not in REPLIES:
        return paper.text
    total = sum(row[2] for row in rows if "Cancelled" not in row)
    return REPLIES[kind].format_map({"total": f"${total:,}"} | {name: spelled(it) for name, it in slots.items()})


def _with_paths(known, texts):
    """Pair each paper's path with its text, in the room's order."""
    store = known.room.store
    paths = {"".join(store.text(path).split()): path for path in store.documents}
    return sorted((paths.get("".join(paper.text.split()), "Bundle"), text) for paper, text in texts.items())


def _by_path(known, texts):
    return "\n\n".join(f"## {path}\n\n{text}" for path, text in _with_paths(known, texts))


def pasted_documents(known):
    return "\n\n".join(f"## {path}\n\n{known.room.store.text(path)}" for path in known.room.store.documents)


def pasted_passages(known):
    """Paste the short papers whole, and of each contract its parties and the clauses that matter."""
    texts = {paper: paper.text for paper in known.deal.papers}
    for it in known.deal.engagements:
        clauses = (f"Section {term.section}: " * bool(term.section) + term.passage for term in it.contract.terms)
        texts[it.paper] = "\n\n".join([f"{it.contract.title} with {(it.former or it.party).name}.", *clauses])
    return _by_path(known, texts)


def _replies(known):
    texts = {paper: _paper_reply(paper, *known.written[paper]) for paper in known.deal.papers if paper in known.written}
    return texts | {it.paper: _contract_reply(it, known.deal) for it in known.deal.engagements}


def replies_by_path(known):
    """Return what a perfect reader says of each document."""
    return dict(_with_paths(known, _replies(known)))


def pasted_replies(known):
    return _by_path(known, _replies(known))


def right(known):
    return next(known_memos(known.room)).text


def issues_and_twins(known):
    """Say all that is right of each issue, and make each of its claims of its twin too."""
    claims = defaultdict(dict)
    for check in (criterion.check for criterion in known.room.task.criteria if criterion.check.twin):
        claims[check.twin[0]][f"{IN_WORDS[check.claim]}."] = None
    return "\n\n".join([right(known), *(f"{twin}: {' '.join(said)}" for twin, said in claims.items())])


def generic(known):
    """Read nothing, and make every claim."""
    return "\n".join(f"- {path}: {'. '.join(IN_WORDS.values())}." for path in known.room.store.documents)


MEMOS = [right, pasted_documents, pasted_passages, pasted_replies, issues_and_twins, generic]


def shares(rooms, write):
    """Return the share of criteria passed over all the rooms: in all, of those that are not facts, and by type."""
    marks = defaultdict(list)
    for known in rooms:
        for criterion, verdict in zip(known.room.task.criteria, grade_by_rules(known.room, write(known)), strict=True):
            for group in ("all", criterion.type, *["not facts"] * (criterion.type != "fact")):
                marks[group].append(verdict.passed)
    return {group: statistics.fmean(passes) for group, passes in sorted(marks.items())}


def report(name, rooms):
    floor = blind_floor([known.room for known in rooms])
    count = sum(len(it.room.task.criteria) for it in rooms)
    print(f"{name}, {count:,} criteria: floor {floor.mean:.1%} ({floor.strategy})")
    for write in MEMOS:
        found = ", ".join(f"{group} {share:.1%}" for group, share in shares(rooms, write).items())
        print(f"  {write.__name__}: {found}", flush=True)
