"""The kinds of finding in the rooms that we build, and the names by which a memo may claim each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str
    synonyms: tuple[str, ...]
    cuad_column: str | None = None


KINDS = {
    "change_of_control": Kind(
        "change of control", ("change in control", "change of ownership", "change in ownership"), "Change Of Control"
    ),
    "anti_assignment": Kind(
        "anti-assignment",
        (
            "non-assignment",
            "assignment restriction",
            "restriction on assignment",
            "consent to assignment",
            "non-assignable",
        ),
        "Anti-Assignment",
    ),
    "exclusivity": Kind(
        "exclusivity",
        ("exclusive dealing", "exclusive right", "exclusive supplier", "exclusive license"),
        "Exclusivity",
    ),
    "uncapped_liability": Kind(
        "uncapped liability",
        (
            "unlimited liability",
            "no cap on liability",
            "no liability cap",
            "liability is uncapped",
            "liability is unlimited",
        ),
        "Uncapped Liability",
    ),
    "non_compete": Kind("non-compete", ("non-competition", "covenant not to compete"), "Non-Compete"),
    "most_favored_nation": Kind(
        "most favored nation",
        ("most favoured nation", "most favored customer", "most favoured customer", "MFN"),
        "Most Favored Nation",
    ),
    "termination_for_convenience": Kind(
        "termination for convenience",
        ("terminate for convenience", "termination without cause", "terminate without cause"),
        "Termination For Convenience",
    ),
    "liquidated_damages": Kind("liquidated damages", ("termination fee", "break fee"), "Liquidated Damages"),
    "pending_litigation": Kind("pending litigation", ("lawsuit", "pending claim", "ongoing litigation")),
    "unpaid_tax": Kind("unpaid tax", ("tax arrears", "overdue tax", "tax deficiency", "back taxes")),
}


def instructions(kinds: tuple[str, ...], facts: str = "") -> str:
    return (
        f"Report each of these in the data room: {', '.join(KINDS[kind].name for kind in kinds)}. "
        f"Write one line per finding, with the document's path and the kind of finding by its name{facts}. "
        "A false finding cancels the true ones in its document."
    )
