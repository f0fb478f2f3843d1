"""The `mini` preset: documents of four sentences and one figure, which a 135M model can read."""

import random

from rootstill.rooms.building import Draft, criteria_for, spell_amount
from rootstill.rooms.task import Built, Check

_NAMES = ("Alder", "Birch", "Cedar", "Delta", "Ember", "Falcon", "Granite", "Harbor", "Iris", "Juniper", "Kestrel")
_TRADES = ("Foods", "Freight", "Labs", "Energy", "Optics", "Mills", "Marine", "Metals", "Media", "Textiles")
_STATES = ("Ohio", "Texas", "Delaware", "Oregon", "Nevada", "Georgia", "Vermont", "Utah")
_FINDINGS = {
    "supply": "The Company must pay {party} a fee of {amount} if it is sold.",
    "claim": "{party} claims {amount} in damages for late delivery.",
    "lease": "The Company owes {party} {amount} in unpaid rent.",
    "loan": "A loan of {amount} from {party} falls due on a sale.",
    "license": "The Company owes {party} {amount} in royalties.",
}
_FILLER = (
    "Notices must be sent in writing.",
    "Its terms are confidential.",
    "Each party keeps a signed copy.",
    "Changes need the consent of both parties.",
)


def mini_room(rng: random.Random, size: int) -> Draft:
    def company() -> str:
        return f"{rng.choice(_NAMES)} {rng.choice(_TRADES)}"

    documents, checks = {}, []
    for number in range(1, size + 1):
        topic, party, amount = rng.choice(list(_FINDINGS)), company(), rng.randrange(12, 990) * 1000
        rest = [f"It is governed by the law of {rng.choice(_STATES)}.", rng.choice(_FILLER)]
        rest.insert(rng.randrange(3), _FINDINGS[topic].format(party=party, amount=spell_amount(amount)))
        path = f"{topic}-{number:02d}.txt"
        documents[path] = " ".join([f"This document is between the Company and {party}.", *rest]) + "\n"
        checks.append(Check(document=path, amounts=(amount,)))
    request = "Report the amount at stake in each document, and cite the document."
    return Draft(f"Acquisition of {company()}", request, documents, criteria_for(checks, documents), Built())
