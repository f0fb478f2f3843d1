# The frame of a contract. {provider} provides and {customer} pays; `first` and `second` are their legal names.
built_in_preamble:
  - >-
    Dated {date} (the "Start Date")

    Parties: (1) {first}, called "{provider}" below; and (2) {second}, called "{customer}" below.
  - >-
    On {date} (the "Start Date"), {first}, referred to as "{provider}", concluded this contract with {second}, referred
    to as "{customer}".
built_in_agreed:
  - >-
    [It is agreed:|The following terms are therefore agreed.|Operative provisions:]
built_in_signatures:
  - >-
    Signed on the Start Date.

    On behalf of {first}: (signed) {@built_in_officer}

    On behalf of {second}: (signed) {@built_in_officer}
  - >-
    Each signatory confirms having power to bind its company.

    {first} (signed), {@built_in_officer}

    {second} (signed), {@built_in_officer}
built_in_officer:
  - >-
    [Managing Director|Finance Director|Commercial Director|Company Secretary|Head of Procurement]
built_in_articles:
  - >-
    Subject Matter; Charges; Obligations; Undertakings; Liability and Cover; Duration; General Provisions
built_in_line:
  - >-
    [heat exchangers|flow meters|infusion devices|solar inverters|conveyor drives|air compressors|thermal printers|water
    softeners|lighting ballasts|weighing terminals]
built_in_territory:
  - >-
    [the continental United States|Canada and Mexico|the United Kingdom and Ireland|Australia|Latin America]

# The kinds of contract
built_in_supply_title:
  - >-
    [Framework Supply Agreement|Sale of Goods Agreement|Component Supply Agreement]
built_in_supply_recital:
  - >-
    Background: {customer} has a recurring need for {line}. Following a tender, it has selected {provider} to meet that
    need.
built_in_supply_scope:
  - >-
    Goods. {customer} may call off {line} ("Products") from time to time, and {provider} must supply what is called off.
  - >-
    Orders. {provider} will provide {line} ("Products") in the quantities set out in {customer}'s written orders.
built_in_supply_price:
  - >-
    Payment. Products are charged per unit as the order shows. Invoices fall due after [30|45|60] days.
built_in_supply_performance:
  - >-
    Shipment. Consignments will be properly packed, carry a delivery note quoting the order number, and reach
    {customer}'s depot at {city} on the agreed day. They are at {provider}'s risk until unloaded. Part shipments are
    allowed only where {customer} has asked for them.
built_in_supply_warranty:
  - >-
    Quality. Products must be new, of satisfactory quality and true to sample. Where a fault appears in the first
    [12|18|24] months of use, {provider} will collect the item and either make it good or return what was paid for it.
built_in_distribution_title:
  - >-
    [Distributorship Agreement|Dealer Agreement|Channel Partner Agreement]
built_in_distribution_recital:
  - >-
    Background: {provider} wants its {line} to reach more buyers in {territory}, where {customer} runs an established
    dealer network.
built_in_distribution_scope:
  - >-
    Distributorship. {customer} will buy {provider}'s {line} ("Products") for its own account and sell them on within
    {territory}.
built_in_distribution_price:
  - >-
    Trade Prices. Products are billed per unit as ordered, and each bill must be settled in [30|45|60] days.
built_in_distribution_performance:
  - >-
    Promotion. {customer} will advertise the Products, show them at the principal trade fairs and hold enough stock to
    meet ordinary demand. Every [quarter|six months] the parties will review the pipeline together, and {provider} will
    train new sales staff free of charge.
built_in_distribution_warranty:
  - >-
    After-Sales Care. {customer} will deal with its own customers' complaints in the first instance. Items that prove
    faulty within [12|24] months of resale may be sent back for exchange, and {provider} will organize and fund any
    safety recall.
built_in_manufacturing_title:
  - >-
    [Toll Manufacturing Agreement|Production Agreement|OEM Manufacturing Agreement]
built_in_manufacturing_recital:
  - >-
    Background: {customer} has decided to outsource the assembly of its {line}, and has audited and approved
    {provider}'s factory.
built_in_manufacturing_scope:
  - >-
    Production. Working from {customer}'s drawings, {provider} will assemble {line} ("Products") in the batches that
    {customer} requests.
built_in_manufacturing_price:
  - >-
    Batch Charges. Finished units are charged at the rate on the order, with [30|45|60] days allowed for payment.
built_in_manufacturing_performance:
  - >-
    Materials and Process. {provider} will source parts from the approved vendor list and keep every batch traceable to
    them. A deviation from the validated process needs sign-off by {customer}'s quality manager, who may visit the
    factory on [two|five] working days' warning.
built_in_manufacturing_warranty:
  - >-
    Conformity. A certificate of conformity will accompany every batch. Units that fail incoming inspection, or fail in
    the field within [12|18] months through poor assembly, will be remade at {provider}'s cost, carriage included.
built_in_services_title:
  - >-
    [Managed Services Agreement|Technical Services Agreement|Field Support Agreement]
built_in_services_recital:
  - >-
    Background: {customer} depends on {line} in its daily operations, and prefers to have a specialist look after them.
built_in_services_scope:
  - >-
    The Work. On request, {provider} will service, repair and certify the {line} at {customer}'s premises ("Services").
built_in_services_price:
  - >-
    Rates. Time and materials are billed at the end of every month, and are payable [30|45] days later.
built_in_services_performance:
  - >-
    Attendance. Visits will be booked through {customer}'s facilities desk, and the attending engineer will leave a
    signed job sheet. {provider} supplies its own tools and transport. {customer} may, giving reasons, ask for an
    individual to be taken off the account.
built_in_services_warranty:
  - >-
    Skill and Care. {provider} will work with the skill and diligence expected of an experienced contractor in its
    trade. A repair that fails within [two|three|six] months will be put right promptly, and no call-out fee will be
    raised for it.
built_in_software_title:
  - >-
    [Software Subscription Agreement|Platform License Agreement|Embedded Software Agreement]
built_in_software_recital:
  - >-
    Background: {customer} has completed a trial of {provider}'s diagnostic program for {line}, and now intends to
    deploy it at all its sites.
built_in_software_scope:
  - >-
    Right to Use. {customer} is licensed by {provider}, under the patents and other rights belonging to {provider}, to
    deploy the diagnostic program for {line} ("Software").
  - >-
    Permitted Use. {provider} gives {customer} a license, extending to {provider}'s patents, to load and operate the
    scheduling program for {line} ("Software").
built_in_software_price:
  - >-
    Subscription. Charges depend on the number of active users, and are payable [30|45] days from each bill.
built_in_software_performance:
  - >-
    Maintenance. Patches and new releases will be made available for download as they appear, with release notes. A help
    desk will answer {customer}'s named administrators on working days. {customer} must keep access keys secret and
    leave proprietary legends intact.
built_in_software_warranty:
  - >-
    Functionality. The Software will match its user manual in all material respects for the first [three|six] months of
    live use. {provider} does not promise uninterrupted running, but will fix reported faults in order of their
    severity.
built_in_technology_title:
  - >-
    [Intellectual Property License Agreement|Process License Agreement|Technology Transfer Agreement]
built_in_technology_recital:
  - >-
    Background: {provider}'s research has led to patented improvements in {line}, which {customer} is equipped to bring
    to market.
built_in_technology_scope:
  - >-
    License. {provider} licenses to {customer} its patented inventions concerning {line} ("Technology"), for manufacture
    and sale within {territory}.
  - >-
    Rights Conferred. By this clause {customer} receives from {provider} a license to exploit, throughout {territory},
    {provider}'s patents on {line} ("Technology").
built_in_technology_price:
  - >-
    Running Royalty. {provider} earns {percent} of what {customer} invoices for goods embodying the Technology, paid
    half-yearly.
built_in_technology_performance:
  - >-
    Know-How. {provider} will hand over its technical dossier and host {customer}'s engineers for up to [two|three|four]
    weeks of instruction. An improvement belongs to whichever party makes it. Every royalty payment will come with a
    statement of the units sold.
built_in_technology_warranty:
  - >-
    The Patents. {provider} confirms being the proprietor of the patents concerned, and will keep them in force at its
    own cost. It has the first right to sue infringers, and {customer} will lend reasonable help in any such action.

# The terms
built_in_renewal_notice:
  - >-
    Duration. The first period closes on {ends}. The contract then rolls over [12|24] months at a time, except where one
    party has written to the other to stop it, {notice} days or more ahead of the period's close.
  - >-
    Automatic Extension. After {ends}, when its opening term finishes, this contract is renewed from year to year. To
    prevent a renewal, a party must serve notice not less than {notice} days prior to the last day of the running term.
  - >-
    Evergreen Period. This contract lasts until {ends} and is then prolonged by [12|24] months on each occasion, if
    neither side has objected in writing a minimum of {notice} days beforehand.
built_in_expiry:
  - >-
    Fixed Period. This contract lapses on {ends}. Continued dealings do not prolong it; only a signed variation can.
  - >-
    End Date. The last day of this contract is {ends}. There is no tacit renewal.
  - >-
    Duration. This contract remains in force until {ends} and then comes to an end, any extension requiring both
    signatures.
built_in_change_of_control:
  - >-
    New Ownership. Control of {bound} must not pass to another person until {free} has agreed in writing. Otherwise
    {free} is entitled to end this contract at once.
  - >-
    Takeover. {bound} needs {free}'s advance written approval for any takeover, merger or share sale by which it comes
    under different control.
  - >-
    Control. Should {bound} be acquired, and {free} not have consented beforehand in writing, {free} can cancel this
    contract with immediate effect.
built_in_anti_assignment:
  - >-
    Personal Contract. This contract is personal to {bound}, which must not assign it unless {free} approves in writing.
    An acquisition of {bound} counts as assigning it.
  - >-
    Dealings. {bound} needs {free}'s signed consent to assign or novate this contract, and an indirect transfer through
    a sale of its shares is treated likewise.
  - >-
    Restriction on Transfer. No assignment by {bound}, be it outright or the result of a merger or takeover, takes
    effect until {free} gives written approval.
built_in_most_favored_nation:
  - >-
    Price Parity. {customer} is entitled to the lowest unit price at which {provider} supplies the same Product to
    anybody else, and to be repaid whatever it has paid above that.
  - >-
    Preferred Terms. Whenever another buyer obtains a Product from {provider} more cheaply, {customer}'s price drops to
    match, and {provider} must rebate the excess.
  - >-
    Most Favored Pricing. {provider} undertakes never to bill {customer} more per unit than it bills any other account
    for a like Product, and will make good any difference.
built_in_sole_source:
  - >-
    Single Sourcing. For as long as this contract lasts, {customer} must take {goods} of this kind from {provider} and
    nobody else.
  - >-
    Exclusive Dealing. {customer} undertakes to deal exclusively with {provider} for the {goods}, and to appoint no
    second source.
built_in_sole_outlet:
  - >-
    Sole Rights. Within {territory}, {provider} will make the {goods} available to {customer} alone, to the exclusion of
    all others.
  - >-
    Protected Market. {customer} enjoys exclusivity throughout {territory}, where {provider} must not authorize anyone
    else to exploit the {goods}.
built_in_non_compete:
  - >-
    Restraint of Trade. {bound} must stay out of any venture that rivals {free}'s trade in {line}, both under this
    contract and for [one year|two years] following it.
  - >-
    Rival Business. {bound} undertakes, for itself and its group, not to carry on or invest in a business competing with
    {free} as regards {line} within {territory}.
  - >-
    No Competition. Until this contract has been over for [6|12|18] months, {bound} is barred from competing against
    {free} in the market for {line}.
built_in_insurance:
  - >-
    Cover. {bound} must hold public and product liability insurance for $[2|3|5] million a claim or more, and show
    {free} the policy when asked.
  - >-
    Policies. {bound} will insure its liabilities under this contract with a reputable insurer for no less than $[1|2|5]
    million, and will not let the cover lapse.
  - >-
    Duty to Insure. At its own cost, {bound} is to remain insured against third-party loss up to $[4|5|10] million, with
    {free}'s interest noted on the policy.
built_in_uncapped_liability:
  - >-
    Extent of Liability. Neither side can recover more than $[300|400|600],000. However, {bound} answers without limit
    for misuse of confidential material.
  - >-
    Financial Ceiling. Claims are subject to a ceiling of a year's charges, other than claims that {bound} has infringed
    a patent or copyright, for which there is no ceiling.
  - >-
    Unlimited Losses. Sums that {bound} owes under an indemnity are recoverable in full and without any cap. All other
    liability stops at $[300|600],000.
  - >-
    Maximum Recovery. A limit of $[300|400],000 applies to every claim, but {bound} is liable to an unlimited extent for
    its fraud or deliberate wrongdoing.
built_in_minimum_commitment:
  - >-
    Take or Pay. Every year {customer} must take {goods} worth $[65|80|95|115],000 or more, disregarding cancelled
    orders, or else pay for the deficit.
  - >-
    Guaranteed Spend. {customer} guarantees {provider} a yearly spend on {goods} of $[55|70|105],000 at the least, and
    will make up any amount by which completed orders fall below it.
  - >-
    Offtake. The minimum offtake of {goods} is $[60|90|130],000 per annum. Only orders actually fulfilled count, and
    {customer} owes {provider} whatever is left untaken.

# Harmless clauses that look like terms
built_in_free_assignment:
  - >-
    Transfers Permitted. A party can assign or novate this contract as it sees fit, and a takeover of either one needs
    nobody's approval.
  - >-
    Ownership Changes. Who controls a party is of no concern to the other. Each is at liberty to assign its rights, and
    need not ask first.
built_in_non_exclusive:
  - >-
    Freedom to Trade. No exclusivity is given or implied, and both sides may compete and contract with whomever they
    choose.
  - >-
    Other Dealings. The arrangement is not an exclusive one, and places no restraint on either side's other business.
built_in_capped_liability:
  - >-
    Ceiling on Claims. Whatever the cause of action, and with no exception, the most that one side can recover from the
    other is [a year's charges|$300,000|$600,000] in all. Indirect loss is not recoverable.
built_in_no_minimum:
  - >-
    Estimates. Volumes mentioned by {customer} are good-faith estimates. It guarantees no level of spend, and owes
    nothing for what it does not order.
built_in_own_prices:
  - >-
    Pricing Freedom. {provider} gives no assurance that these charges are its lowest, and need not match terms offered
    elsewhere.

# Ordinary clauses
built_in_law:
  - >-
    Applicable Law. [California|Massachusetts|Georgia|Washington|Minnesota] law applies to this contract and to claims
    arising from it.
built_in_taxes:
  - >-
    Duties and Levies. Charges are quoted before value added tax and customs duties. These will be added where due and
    shown on a valid tax invoice, and the parties will help each other to claim any relief available.
  - >-
    Tax. Any levy imposed on a supply is for {customer}'s account, apart from tax on {provider}'s profits. Payments will
    be made by bank transfer in dollars, with no deduction beyond what legislation demands.
built_in_late_payment:
  - >-
    Overdue Sums. Interest accrues daily on an overdue sum at [two|three|four] points above the prime rate. A query
    about a bill must be raised within [14|21] days of its arrival, and does not excuse {customer} from settling the
    part that is not in question.
built_in_records:
  - >-
    Verification. Papers supporting the charges must be retained for [four|six] years. Either side's auditors can
    inspect them by appointment, under a duty of secrecy. The side asking for the inspection pays for it, unless it
    reveals a discrepancy above [three|five] percent.
built_in_compliance:
  - >-
    Business Conduct. Both sides will observe applicable legislation, notably on corruption, forced labor, trade
    embargoes and workplace safety. Each will operate procedures adequate to prevent violations by its staff, and will
    speak up as soon as it suspects one.
built_in_authority:
  - >-
    Capacity. Each side assures the other that it validly exists, that it is able to pay its debts, and that this
    contract was properly approved and is binding on it according to its terms.
built_in_confidentiality:
  - >-
    Secrecy. Whatever one side learns of the other's prices, designs, customers or plans is confidential. It may be
    shared with staff, auditors and professional advisers who are under a like duty, or where a regulator insists, but
    with no one else until [four|six] years have passed.
  - >-
    Non-Disclosure. Confidential material stays the property of the side that provided it, and must be neither published
    nor put to any unrelated use. Material already known to the receiver, or lawfully obtained from elsewhere, falls
    outside this clause.
built_in_security:
  - >-
    Personal Data. A side that handles personal data for the other will act on documented instructions alone, encrypt
    the data in transit and at rest, and erase it when no longer needed. A leak must be made known within [two|three]
    working days.
built_in_publicity:
  - >-
    Announcements. The wording and timing of any public statement concerning this relationship will be settled jointly.
    A bare mention in a list of customers or vendors is allowed.
built_in_indemnity:
  - >-
    Outside Claims. Where an outsider sues one side because of the other's fault, the side at fault will indemnify it
    for the damages and reasonable legal costs. The side sued must mitigate its loss, and must make no admission or
    settlement before consulting the other.
built_in_force_majeure:
  - >-
    Unforeseen Events. Obligations are suspended while a natural disaster, riot, general strike or similar occurrence
    makes them impossible to carry out. The side relying on this clause must say so without delay, and do what it
    sensibly can to work around the obstacle.
built_in_termination:
  - >-
    Early Ending. A serious breach that is still unremedied [21|28|42] days after a written demand entitles the innocent
    side to bring this contract to an end.
  - >-
    Breach or Insolvency. One side can end this contract early where the other goes into liquidation, or persists in a
    substantial breach for [28|42] days despite a written warning.
built_in_survival:
  - >-
    Consequences of Ending. The ending of this contract leaves accrued rights untouched. Work already under way will be
    finished and paid for, and loaned equipment and documents will be handed back within [14|28] days.
built_in_notices:
  - >-
    Service of Notices. A notice is validly served only if written and delivered, by hand or recorded post, at the
    office which the addressee last nominated for the purpose.
built_in_disputes:
  - >-
    Forum. Before suing, the two sides will attempt mediation and share the mediator's fee equally. Failing a settlement
    within [28|42] days, they submit to the courts sitting at {city}. Performance must carry on in the meantime.
built_in_relationship:
  - >-
    Status. Neither side is the other's agent or partner, or can incur obligations in its name. Nobody other than the
    two signatories can enforce this contract.
built_in_severability:
  - >-
    Invalid Terms. A term found to be unlawful will be cut back as far as needed to save it, leaving the others
    standing. Indulgence or delay in exercising a remedy does not mean that the remedy is given up.
built_in_entire_agreement:
  - >-
    Whole Contract. Everything agreed is recorded here and in any annexes, and neither side has relied on a statement
    made elsewhere. Variations need the signatures of both, which may be electronic.

# Schedules: a title, paragraphs, and the head of a table. Each cell of a row must suit any other.
built_in_schedule:
  - >-
    ANNEX
built_in_prices_schedule:
  - >-
    Tariff of Spares {reference}

    Spares sent to {address} are billed as follows, carriage extra. A discontinued article may be replaced by its
    nearest equivalent.

    Code | Article | Sold by | Charge | Availability
built_in_prices_row:
  - >-
    {@built_in_part} in {@built_in_material}, pattern {count} | [The piece|The pair|The dozen|The bag|The case] |
    ${count2}[1|4|6|9].[10|40|60|90] | [Ships|Ready|Made to order] in {count3} working days
built_in_part:
  - >-
    [Impeller|Gasket set|Hinge block|Fan cowl|Valve seat|Drip tray|Idler pulley|Front bezel|Clamp collar|Nozzle
    insert|Strainer basket|End cap|Lifting eye|Wear strip]
built_in_material:
  - >-
    [cast iron|bronze|galvanized sheet|acetal|titanium|molded resin|copper alloy]
built_in_specifications_schedule:
  - >-
    Technical Standard {reference}

    Equipment installed at {city} is acceptable once it meets the criteria in this table. Gauges must be in calibration,
    and a failed check may be repeated [once|twice] after adjustment.

    No. | Assembly | Criterion | Evidence
built_in_specifications_row:
  - >-
    {@built_in_part} | [No leakage when held at {count} bar for {days} minutes|Coating at least {count}0 microns thick
    at every measured point|Fasteners stay tight through {count} hours on the vibration table|Mass differs from the
    approved sample by under {count} grams|Survives {count} drops onto concrete in its shipping carton|Insulation
    resistance above {count}0 megohms after humidity soak] | [Gauge reading|Vendor certificate|Photographic
    record|Independent assay] [per batch|at type approval|for one unit in {count2}0|at the yearly audit]
built_in_work_schedule:
  - >-
    Project Plan {reference}

    The rollout at {address} proceeds in the steps listed here. {customer} will arrange permits and escorts, and
    {provider} will circulate a progress note every [week|two weeks]. A step is complete when its output has been
    countersigned.

    Step | What is to be done | Output | Owner | Allowance
built_in_work_row:
  - >-
    [Map|Relabel|Overhaul|Migrate|Balance|Audit|Rewire|Validate] all [dosing skids|switch cabinets|field
    terminals|standby generators|sampling ports|safety interlocks|archive servers] on [floor|deck|circuit|block] {count}
    [over a weekend|ahead of the cutover|under a permit to work|in two stages] | [Handover note|Snag list|Marked-up
    plan|Completion certificate|Asset register|Briefing pack] | [Site supervisor|Lead fitter|Solution architect|Planner]
    | {count2} person-days
built_in_levels_schedule:
  - >-
    Support Targets {reference}

    These targets concern calls logged by staff at {address}. The clock stops while {provider} is waiting for
    information or access. Misses are discussed at the next review meeting.

    No. | Incident | Target | Hours of cover | Referred to
built_in_levels_row:
  - >-
    [Total loss of|Intermittent fault on|Slow running of|Password reset for|Suspect readings from|Noise from] [dispatch
    terminal|plant dashboard|label station|telemetry link|booster set|batch recorder] {count} | [Call back|Engineer
    assigned|Service restored|Cause identified] inside {count2} hours | [Round the clock|Office hours|Monday to
    Saturday] | [Shift leader|Regional manager|Product specialist|Head of support] if open for {count3} days
