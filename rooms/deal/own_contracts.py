"""The user's own contracts: from what the author says of each document to the contracts of a split."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rootstill.core.hashing import derive_seed, digest
from rootstill.core.records import Split
from rootstill.rooms.cuad import HELD_OUT_ONE_IN
from rootstill.rooms.cuad_data import plain_name
from rootstill.rooms.deal.author_prompt import CLAUSES, Description
from rootstill.rooms.deal.locating import usable_contract
from rootstill.rooms.deal.terms import Contract


def contract_of(text: str, parts: Sequence[Description], dropped: Counter[str]) -> Contract | None:
    """Join the descriptions of a document's parts, and keep what its text bears out. `dropped` counts the rest."""
    if not parts[0].is_contract:
        dropped["documents that are no contracts"] += 1
        return None
    passages = defaultdict(list)
    for kind, passage in dict.fromkeys(clause for part in parts for clause in part.clauses):
        if kind in CLAUSES:
            passages[kind].append(passage)
        else:
            dropped["passages of an unknown kind"] += 1
    return usable_contract(
        f"contract-{digest(text)[:16]}",
        text,
        next((part.title for part in parts if part.title), ""),
        next((part.parties for part in parts if len(part.parties) >= 2), ()),
        next((part.signed for part in parts if part.signed), None),
        next((part.ends for part in parts if part.ends), None),
        passages,
        dropped,
    )


def sides_of(contracts: Sequence[Contract], tuning: bool = False) -> dict[Split, list[Contract]]:
    """Deal families of contracts into folds by a hash of their text. Fold 0 is held out, or for tuning fold 1.

    A family that has most of the contracts is trained on.
    """
    training = 2 if tuning else 1  # All the folds from this one on count as one.
    sides: dict[Split, list[Contract]] = {"train": [], "eval": []}
    for family in families_of(contracts):
        fold = derive_seed("contracts", family[0].name) % HELD_OUT_ONE_IN
        if fold >= training or 2 * len(family) > len(contracts):
            sides["train"] += family
        elif fold == training - 1:
            sides["eval"] += family
    return sides


def families_of(contracts: Sequence[Contract]) -> list[list[Contract]]:
    """Group near copies, and contracts with the same title and parties. All are in the order of their names."""
    from rootstill.rooms.near_copies import first_copies  # numpy loads only where text is compared.

    contracts = sorted(contracts, key=lambda contract: contract.name)
    first, forms = first_copies(it.text.encode(errors="replace") for it in contracts), dict[object, int]()

    def find(index: int) -> int:
        while first[index] != index:
            index = first[index]
        return index

    for index, contract in enumerate(contracts):
        form = plain_name(contract.title), frozenset(party.name.casefold() for party in contract.parties)
        low, high = sorted((find(index), find(forms.setdefault(form, index))))
        first[high] = low
    families = defaultdict(list)
    for index, contract in enumerate(contracts):
        families[find(index)].append(contract)
    return list(families.values())
