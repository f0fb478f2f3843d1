"""The sentences of generated rooms. Each slot is filled afresh wherever a sentence is used."""

NAME_STARTS = "Ald Bel Cor Dun Esk Fen Gal Hal Ith Jor Kel Lor Mar Nor Oss Pel Quar Ros Sel Tor Ulm Ver Wex Yar".split()  # noqa: SIM905
NAME_ENDS = "brook vale mont wick stead gate ridge holm field crest mere ford".split()  # noqa: SIM905
TRADES = "Logistics Foods Systems Energy Optics Marine Metals Media Textiles Packaging Robotics Chemicals".split()  # noqa: SIM905

SLOTS = {
    "goods": ("valves", "coatings", "sensors", "cartons", "resins", "bearings", "cables", "filters", "pumps", "panels"),
    "place": ("Ohio", "Texas", "Delaware", "Oregon", "Nevada", "Georgia", "Ontario", "Bavaria", "Ireland", "Singapore"),
    "officer": ("finance director", "general counsel", "plant manager", "controller", "head of sales", "secretary"),
    "record": ("inspection log", "delivery schedule", "price list", "audit file", "safety report", "asset register"),
    "period": ("week", "month", "quarter", "half-year", "year"),
}

CONTRACT_KINDS = (
    "change_of_control",
    "anti_assignment",
    "exclusivity",
    "uncapped_liability",
    "non_compete",
    "most_favored_nation",
    "termination_for_convenience",
    "liquidated_damages",
)

# folder: (titles, the kinds of finding that its documents can hold)
CATEGORIES = {
    "01 Corporate": (("Board Minutes", "Shareholder Resolution"), ()),
    "02 Contracts/Customers": (("Sales Agreement", "Distribution Agreement"), CONTRACT_KINDS),
    "02 Contracts/Suppliers": (("Supply Agreement", "Services Agreement"), CONTRACT_KINDS),
    "03 Finance": (("Credit Agreement", "Guarantee"), ("change_of_control", "uncapped_liability")),
    "04 Property": (("Lease", "Storage Agreement"), ("anti_assignment", "liquidated_damages")),
    "05 Legal": (("Counsel Letter", "Status Report"), ("pending_litigation",)),
    "06 Tax": (("Revenue Notice", "Filing Summary"), ("unpaid_tax",)),
}

FINDINGS = {
    "change_of_control": (
        "Upon a change of control of {company} before {date}, {party} may end this agreement and recover {amount}.",
        "If most voting shares of {company} pass to a new holder before {date}, {amount} falls due at once.",
    ),
    "anti_assignment": (
        "Until {date}, {company} may not assign this agreement without the consent of {party}, which costs {amount}.",
        "Any transfer of these rights by {company} before {date} is void, and forfeits the deposit of {amount}.",
    ),
    "exclusivity": (
        "{company} grants {party} exclusivity for {goods} until {date}, on orders worth {amount} a year.",
        "Until {date}, {company} shall buy {goods} from {party} and from no one else, to a yearly value of {amount}.",
    ),
    "uncapped_liability": (
        "{company} accepts unlimited liability for defects reported by {date}; those known so far come to {amount}.",
        "No ceiling applies to what {company} must make good for losses arising by {date}, now put at {amount}.",
    ),
    "non_compete": (
        "{company} gives a covenant not to compete in {place} until {date}, for a payment of {amount}.",
        "In return for {amount}, {company} shall stay out of the market for {goods} in {place} until {date}.",
    ),
    "most_favored_nation": (
        "{party} has most favored customer status until {date}, and has accrued rebates of {amount} under it.",
        "Until {date}, any lower price that {company} gives another buyer also goes to {party}, on sales of {amount}.",
    ),
    "termination_for_convenience": (
        "From {date}, {party} may terminate for convenience, which would cancel open orders of {amount}.",
        "{party} may walk away for any reason or none from {date}, leaving {amount} of committed work unbilled.",
    ),
    "liquidated_damages": (
        "If delivery is not complete by {date}, {company} shall pay liquidated damages of {amount}.",
        "Should {company} leave before {date}, it shall pay a fixed sum of {amount} as the agreed measure of the loss.",
    ),
    "pending_litigation": (
        "{party} has filed a lawsuit against {company} for {amount}, and the trial is set for {date}.",
        "A court in {place} will hear on {date} the action in which {party} seeks {amount} from {company}.",
    ),
    "unpaid_tax": (
        "The revenue office of {place} has assessed unpaid tax of {amount} against {company}, payable by {date}.",
        "{company} never remitted {amount} of payroll withholding, and must settle it with {place} by {date}.",
    ),
}

PLAIN = (
    "The {officer} of {company} shall send {party} the {record} within {days} days after the end of each {period}.",
    "Invoice {reference} for {amount} was paid in full on {date}.",
    "Deliveries of {goods} under order {reference} are made to the site in {place} once every {period}.",
    "{party} maintains insurance of {amount} under policy {reference}, which was renewed on {date}.",
    "The {record} numbered {reference} was reviewed by the {officer} on {date}, with nothing to report.",
    "Notices take effect {days} days after they are posted to the {officer} of {party} in {place}.",
    "Each {period}, the parties compare the {record} with purchase order {reference} and correct any clerical error.",
    "The budget for {goods} in {place} was approved at {amount} on {date}.",
    "{company} keeps the {record} for {days} months in its archive in {place}, under the number {reference}.",
    "Samples of {goods} from batch {reference} met the specification when they were tested on {date}.",
    "The {officer} may inspect the stock of {goods} in {place} on {days} days' notice.",
    "A credit of {amount} for returned {goods} was agreed with {party} and closed on {date}.",
)
