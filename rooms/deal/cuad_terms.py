"""The contracts of CUAD, with terms from its lawyers' labels."""

import datetime
import difflib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rootstill.core.privacy import mask_above, mask_within
from rootstill.core.progress import note
from rootstill.core.records import Split
from rootstill.rooms import cuad_data
from rootstill.rooms.cuad import contracts_for
from rootstill.rooms.cuad_data import is_cuad, plain_name, quoted_passages
from rootstill.rooms.deal.builder import Pool
from rootstill.rooms.deal.built_in import built_in_contracts
from rootstill.rooms.deal.locating import usable_contract
from rootstill.rooms.deal.mentions import PartyNames, is_role, words_of
from rootstill.rooms.deal.terms import Contract, Party

__all__ = ["cuad_pool", "is_cuad"]
CREDIT = f"{cuad_data.CREDIT} The parties' names and the dates were changed."
COLUMNS = {
    "change_of_control": "Change Of Control",
    "anti_assignment": "Anti-Assignment",
    "renewal": "Renewal Term",
    "renewal_notice": "Notice Period To Terminate Renewal",
    "most_favored_nation": "Most Favored Nation",
    "exclusivity": "Exclusivity",
    "non_compete": "Non-Compete",
    "insurance": "Insurance",
    "uncapped_liability": "Uncapped Liability",
    "minimum_commitment": "Minimum Commitment",
    "expiry": "Expiration Date",
    "license_grant": "License Grant",
}
LEAST_FOR_STAND_INS = 10
_REMARK = re.compile(r"(?s),?\s+(?:together with|including|collectively|and (?:all of )?its|on behalf of)\s.*")
_QUOTED = re.compile(r"[\"\u201c\u201d]\s*([^\"\u201c\u201d()]*?\w[^\"\u201c\u201d()]*?)[\s,]*[\"\u201c\u201d]")


def cuad_pool(cuad_dir: Path, split: Split, out: Path, tuning: bool = False) -> Pool:
    """Return one split's contracts. The sides are those of `rooms cuad`, and share no contract, filer or near copy."""
    dropped, labelled = Counter[str](), contracts_for(cuad_dir, split, tuning)
    contracts = [contract for it in labelled if (contract := _usable(it, dropped))]
    note(
        f"rooms: kept {len(contracts)} of the {len(labelled)} contracts on CUAD's {split} side, with "
        f"{sum(len(it.terms) for it in contracts)} terms"
        + f"; dropped {', '.join(f'{count} {what}' for what, count in dropped.most_common())}"
        * bool(dropped)
    )
    contracts += _stand_ins(contracts, split, seed=int(tuning))
    return Pool(contracts, str(cuad_dir), CREDIT, mask_within(cuad_dir) | mask_above(cuad_dir, out))


def _stand_ins(contracts: Sequence[Contract], split: Split, seed: int) -> list[Contract]:
    """Return built-in contracts with a best-price clause, if none of these has one. CUAD has very few."""
    kind = "most_favored_nation"
    if len(contracts) < LEAST_FOR_STAND_INS or any(term.kind == kind for it in contracts for term in it.terms):
        return []
    note("rooms: none has a usable best-price clause, so a few built-in contracts stand in for that pattern")
    own = (
        (it, tuple(term for term in it.terms if term.kind == kind)) for it in built_in_contracts(split, seed, 60, 8000)
    )
    return [it.model_copy(update={"terms": terms}) for it, terms in own if terms][:4]


def _usable(labelled: cuad_data.Contract, dropped: Counter[str]) -> Contract | None:
    cell = labelled.cell
    filer = re.sub(r"(?:inc|corp|ltd|llc|co|plc|holdings|group)+$", "", labelled.filer)
    contract = usable_contract(
        labelled.name,
        labelled.text,
        cell("Document Name-Answer"),
        _parties(cell("Parties-Answer"), quoted_passages(cell("Parties")), labelled.text),
        _date(cell("Agreement Date-Answer")) or _date(cell("Effective Date-Answer")),
        _date(cell("Expiration Date-Answer")),
        {kind: quoted_passages(cell(column)) for kind, column in COLUMNS.items()},
        dropped,
    )
    if contract and _would_keep_name(contract, filer):
        dropped["contracts whose filer is named but is no party"] += 1
        return None
    return contract


def _would_keep_name(contract: Contract, company: str) -> bool:
    """Tell whether a company, such as a party's parent, would still be named once the parties are renamed."""
    if len(company) < 4:
        return False
    spelled = company[0].upper() + "".join(f"[ .-]?[{letter}{letter.upper()}]" for letter in company[1:])
    names = PartyNames(contract.text, contract.parties)
    return any(not any(names.mentions(it)) for it in set(re.findall(rf"{spelled}(?:co)?\b", contract.text)))


def _date(answer: str) -> datetime.date | None:
    """Read a date such as 3/13/14. One with blanks, as 03/[]/1999, is none."""
    for form in ("%m/%d/%y", "%m/%d/%Y"):
        try:
            return datetime.datetime.strptime(answer.strip(), form).date()
        except ValueError:
            continue
    return None


def _parties(answer: str, quoted: Sequence[str], text: str) -> list[Party]:
    """Read a list such as `Acme, Inc. ("Acme" or "Seller"); Bolt LLC ("Buyer")`.

    The list was typed by hand, so a name that is not in the text is spelled as in the `quoted` passage most like it.
    """
    parties = []
    for entry in answer.split(";"):
        name = re.split(r"\(\s*(?:[a-z][\w ,]*)?[\"\u201c\u201d]|[\"\u201c]", entry)[0].strip(" (,\n")
        aliases = [
            alias
            for it in _QUOTED.findall(entry)
            for alias in re.split(r" or |a\.k\.a\. ", it)
            if alias.lower().strip(".") not in ("", "party", "parties")
        ]
        is_remark = re.search(r"(?i)collectively|individually|\bpart(?:y|ies)\b", entry) and not aliases
        if words_of(name) and not is_role(name) and not is_remark:
            name, *others = re.split(
                r"(?i),?\s+\(?(?:[dfa]/?[bk]/?a|formerly(?: known as)?|doing business as)\s+", name
            )
            name = _REMARK.sub("", name)
            if acronym := re.fullmatch(r"(.+?)\s*\((\w+)\)", name):
                name, others = acronym[1], [*others, acronym[2]]
            spellings = {plain_name(it): it.strip(" ,") for it in quoted}
            if name not in text and (closest := difflib.get_close_matches(plain_name(name), spellings, 1, 0.9)):
                name = spellings[closest[0]]
            parties.append(Party(name=" ".join(name.split()), aliases=(*others, *aliases)))
    return parties
