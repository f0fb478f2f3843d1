"""The harmless text of generated rooms, and their folders."""

from rootstill.rooms.kinds import KINDS
from rootstill.rooms.synthetic.wording import Templates

_CONTRACT = tuple(key for key, kind in KINDS.items() if kind.cuad_column)
_LENDING = ("change_of_control", "uncapped_liability")
_PREMISES = ("anti_assignment", "liquidated_damages", "change_of_control")

# category: (its folders, the titles of its documents, the kinds of finding that they can hold)
CATEGORIES: dict[str, tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]] = {
    "01 Corporate": (("Board", "Shareholders", "Subsidiaries"), ("Minutes", "Resolution"), ("change_of_control",)),
    "02 Customers": (("Key Accounts", "Distributors", "Public Sector"), ("Sales Agreement", "Order Terms"), _CONTRACT),
    "03 Suppliers": (("Materials", "Services", "Freight"), ("Supply Agreement", "Framework Terms"), _CONTRACT),
    "04 Financing": (("Loans", "Guarantees"), ("Credit Agreement", "Facility Letter"), _LENDING),
    "05 Accounts": (("Annual", "Management", "Budgets"), ("Ledger Extract", "Reconciliation"), ("unpaid_tax",)),
    "06 Tax": (("Returns", "Audits"), ("Revenue Notice", "Filing Summary"), ("unpaid_tax",)),
    "07 Real Estate": (("Leases", "Entrepôts"), ("Lease", "Storage Agreement"), _PREMISES),
    "08 Intellectual Property": (("Licences", "Patents"), ("Licence", "Development Agreement"), _CONTRACT),
    "09 Employment": (("Executives", "Benefits"), ("Service Contract", "Plan Summary"), ("pending_litigation",)),
    "10 Disputes": (("Counsel", "Correspondence"), ("Counsel Letter", "Status Report"), ("pending_litigation",)),
    "11 Insurance": (("Policies", "Renewals"), ("Policy Schedule", "Broker Note"), _LENDING),
    "12 Regulatory": (("Permits", "Inspections"), ("Permit", "Compliance Review"), ("pending_litigation",)),
    "13 Technology": (("Software", "Hosting"), ("Subscription", "Support Agreement"), _CONTRACT),
    "14 Environment": (("Surveys", "Waste"), ("Site Survey", "Disposal Contract"), ("uncapped_liability",)),
    "15 Partnerships": (("Joint Ventures", "Agents"), ("Cooperation Agreement", "Agency Terms"), _CONTRACT),
}
REGIONS = ("Americas", "Europe", "Asia Pacific")

SLOTS = {
    "start": "Ald Bel Cor Dun Esk Fen Gal Hal Ith Jor Kel Lor Mar Nor Oss Pel Quar Ros Sel Tor Ulm Ver Wex Yar",
    "end": "brook vale mont wick stead gate ridge holm field crest mere ford",
    "trade": "Logistics Foods Systems Energy Optics Marine Metals Media Textiles Packaging Robotics Chemicals",
    "goods": "valves coatings sensors cartons resins bearings cables filters pumps panels gaskets motors lenses",
    "place": "Ohio Texas Delaware Oregon Nevada Georgia Ontario Bavaria Ireland Singapore Québec Portugal",
    "officer": "treasurer controller secretary auditor engineer buyer director planner inspector",
    "record": "logbook timetable catalogue inventory forecast checklist manifest drawing certificate",
    "period": "week fortnight month quarter half-year year",
}

PLAIN: Templates = {
    "train": (
        "The {officer} of {company} shall send {party} {record} {reference} within {days} days after each {period}.",
        "Invoice {reference} for {amount} was [paid in full|settled by transfer] on {date}.",
        "Deliveries of {goods} under order {reference} [are made|go] to the site in {place} once every {period}.",
        "{party} maintains insurance of {amount} under policy {reference}, which was renewed on {date}.",
        "The {record} numbered {reference} was [reviewed|read] by the {officer} on {date}, with nothing to report.",
        "Notices quoting {reference} take effect {days} days after they are posted to the {officer} in {place}.",
        "Each {period}, the parties compare the {record} with order {reference} and correct any clerical error.",
        "The budget for {goods} in {place} was [approved|confirmed] at {amount} on {date}.",
        "{company} keeps the {record} for {days} months in its archive in {place}, under the number {reference}.",
        "Samples of {goods} from batch {reference} met the specification when they were tested on {date}.",
        "The {officer} may inspect lot {reference} of {goods} in {place} on {days} days' notice.",
        "A credit of {amount} for returned {goods} was agreed with {party} and closed on {date}.",
        "The voting shares listed in {record} {reference} were recounted on {date}, and no holder had changed.",
        "{company} may buy {goods} from anyone, and placed {amount} of such orders in {place} up to {date}.",
        "The revenue office of {place} confirmed on {date} that return {reference} was correct and fully paid.",
        "A new ceiling was fitted in the {place} warehouse on {date}, at an agreed fixed sum of {amount}.",
    ),
    "eval": (
        "Once a {period}, {record} {reference} [travels|is forwarded] from {party} to the {officer} for information.",
        "On {date} the bank [cleared|processed] payment {reference}, a routine {amount}.",
        "Trucks bring {goods} to {place} every {period}, following route plan {reference}.",
        "Cover worth {amount} has been in force since {date}, as certificate {reference} attests.",
        "Having [checked|examined] {record} {reference} on {date}, the {officer} signed it off.",
        "Correspondence about file {reference} gets an answer from the {officer} inside {days} days.",
        "Typing mistakes in {record} {reference} are put right at the meeting held every {period}.",
        "Spending on {goods} came to {amount} by {date}, [in line with|just under] plan.",
        "Box {reference} in the {place} depot holds {days} old copies of the {record}.",
        "The laboratory passed consignment {reference} of {goods} on {date}.",
        "Visitors to bay {reference} in {place} book with the {officer} {days} days ahead.",
        "Surplus {goods} went back to {party} on {date}, against a refund of {amount} that has arrived.",
        "The board of {company} met on {date} and reappointed its {officer}, at a fee of {amount}.",
        "A second vendor of {goods} was freely added on {date}, under account {reference}.",
        "VAT of {amount} collected in {place} reached the treasury punctually on {date}.",
        "A retired judge spoke at the {amount} staff dinner held on {date}.",
    ),
}
# Like the findings, these have no figures and bind the parties, so that a sentence's shape gives nothing away.
ROUTINE: Templates = {
    "train": (
        "{company} shall [pack|label] the {goods} as the {officer} of {party} reasonably [asks|suggests].",
        "{party} may [copy|consult] the {record} kept in {place}, if it gives the {officer} fair warning.",
        "Neither {company} nor {party} is at fault when a storm in {place} [delays|diverts] the {goods}.",
        "If the {officer} is [away|ill], {company} will name a deputy to [sign|keep] the {record}.",
        "{company} grants {party} access to its loading dock in {place} [once|twice] a {period}.",
        "Any question about the {record} goes first to the {officer} of {party} in {place}.",
        "{company} warrants that the {goods} sent to {place} are [new|clean] and as described in the {record}.",
        "Should the {record} be [lost|torn], {party} shall print another for the {officer}.",
    ),
    "eval": (
        "Unless told otherwise, {company} [stores|stacks] the {goods} of {party} indoors in {place}.",
        "{party} is [free|entitled] to send its {officer} to the review held in {place} every {period}.",
        "{company} [undertakes|promises] to keep the {record} legible for the {officer} of {party}.",
        "Whenever the {officer} changes, {party} [tells|informs] the office of {company} in {place}.",
        "Only the {officer} is [allowed|permitted] to edit the {record} that lists the {goods}.",
        "Smoking near the {goods} in {place} is forbidden to staff of {company} and of {party} alike.",
        "{company} will [return|recycle] empty crates to {party} at the close of a {period}.",
        "A simple [call|note] from the {officer} of {party} moves a delivery of {goods} to the next {period}.",
    ),
}
UNSIGNED: Templates = {
    "train": ("{paper} {reference} was only ever a draft, and nobody signed it.",),
    "eval": ("Talks about {paper} {reference} came to nothing, so no such paper exists.",),
}
# `{term}` is any name of a kind of finding, so that searching for those names finds mostly these.
LOOKALIKES: Templates = {
    "train": (
        "Staff attended a general course about {term} on {date}, which cost {amount}.",
        "The glossary in {record} {reference} explains the phrase {term}, which does not apply here.",
        "An article about {term} at an unrelated firm, involving {amount}, was circulated on {date}.",
    ),
    "eval": (
        "The library bought handbooks covering {term} for {amount} on {date}.",
        "Blank questionnaire {reference} has a box headed {term}, and it is irrelevant to {company}.",
        "A seminar on {date} used an invented {amount} example to teach {term}.",
    ),
}
