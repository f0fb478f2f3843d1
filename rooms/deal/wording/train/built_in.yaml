# The frame of a contract. {provider} provides and {customer} pays; `first` and `second` are their legal names.
built_in_preamble:
  - >-
    This {title} (this "Agreement") is [made|entered into] as of {date} (the "Effective Date") between {first}
    ("{provider}") and {second} ("{customer}").
  - >-
    {first} ("{provider}") and {second} ("{customer}") enter into this {title} (this "Agreement") effective {date} (the
    "Effective Date").
built_in_agreed:
  - >-
    [NOW, THEREFORE, for good and valuable consideration, the|In consideration of the mutual promises below, the|The]
    parties agree as follows:
built_in_signatures:
  - >-
    IN WITNESS WHEREOF, the parties have executed this Agreement.

    {first}, by: /s/ its {@built_in_officer}

    {second}, by: /s/ its {@built_in_officer}
  - >-
    Executed by the duly authorized officers of the parties.

    For {first}: /s/ {@built_in_officer}

    For {second}: /s/ {@built_in_officer}
built_in_officer:
  - >-
    [President|Chief Executive Officer|Chief Financial Officer|Vice President, Operations|General Counsel]
built_in_articles:
  - >-
    Scope; Prices and Payment; Performance; Covenants; Allocation of Risk; Term and Termination; Miscellaneous
built_in_line:
  - >-
    [industrial pumps|pressure sensors|optical modules|sealed battery packs|filtration units|motor
    controllers|cold-chain containers|precision valves|barcode scanners|laboratory analyzers]
built_in_territory:
  - >-
    [the United States|the United States and Canada|North America|the European Union|Japan and South Korea]

# The kinds of contract
built_in_supply_title:
  - >-
    [Supply Agreement|Master Supply Agreement|Product Purchase Agreement]
built_in_supply_recital:
  - >-
    WHEREAS, {provider} makes and sells {line}, and {customer} wishes to secure a dependable source of them for its
    operations;
built_in_supply_scope:
  - >-
    Supply. {provider} shall sell to {customer} the {line} [and spare parts |]that {customer} orders by written purchase
    order (the "Products").
  - >-
    Purchase and Sale. During the term, {provider} shall fill {customer}'s purchase orders for {line} (the "Products").
built_in_supply_price:
  - >-
    Prices. {customer} shall pay the unit price in the applicable order form within [30|45|60] days after the invoice
    date.
built_in_supply_performance:
  - >-
    Delivery. {provider} shall deliver the Products [FCA its plant|DAP {customer}'s warehouse] in {city} within
    [20|30|45] days after accepting an order. Title and risk of loss pass on delivery. {provider} shall promptly report
    any expected delay, and shall expedite a late shipment at its own expense.
built_in_supply_warranty:
  - >-
    Product Warranty. {provider} warrants that for [12|18|24] months after delivery the Products will conform to their
    specifications and be free from defects in materials and workmanship. {provider} shall, at its option, repair,
    replace or credit any Product that does not.
built_in_distribution_title:
  - >-
    [Distribution Agreement|Distributor Agreement|Reseller Agreement]
built_in_distribution_recital:
  - >-
    WHEREAS, {provider} markets a line of {line}, and {customer} has the sales force and facilities to resell them in
    {territory};
built_in_distribution_scope:
  - >-
    Appointment. {provider} appoints {customer} to market and resell its {line} (the "Products") in {territory}, and
    {customer} accepts.
built_in_distribution_price:
  - >-
    Transfer Prices. {customer} shall pay the unit price in each order form, net [30|45|60] days, and may set its own
    resale prices.
built_in_distribution_performance:
  - >-
    Sales Efforts. {customer} shall use commercially reasonable efforts to promote the Products, shall keep trained
    sales and service staff, and shall send {provider} a report of sales and inventory within [10|15|20] days after each
    [month|quarter]. {provider} shall furnish catalogs and samples at cost.
built_in_distribution_warranty:
  - >-
    End-User Warranty. {customer} shall pass {provider}'s standard [12|24]-month warranty through to end users, and
    shall make no other promise on {provider}'s behalf. {provider} shall reimburse the reasonable cost of parts and
    freight for each valid warranty return.
built_in_manufacturing_title:
  - >-
    [Manufacturing Agreement|Contract Manufacturing Agreement|Manufacturing and Supply Agreement]
built_in_manufacturing_recital:
  - >-
    WHEREAS, {customer} has designed certain {line}, and {provider} operates a plant that is qualified to build them in
    commercial quantities;
built_in_manufacturing_scope:
  - >-
    Manufacture. {provider} shall build, test and package {line} to {customer}'s specifications (the "Products") as
    {customer} orders them.
built_in_manufacturing_price:
  - >-
    Unit Prices. Each order form states a unit price that covers materials and labor, payable [30|45|60] days after
    shipment.
built_in_manufacturing_performance:
  - >-
    Engineering Changes. {provider} shall not alter the design, components or place of manufacture of a Product without
    an engineering change order signed by {customer}. {provider} shall quote the effect of a requested change on cost
    and schedule within [five|ten] business days. Tooling paid for by {customer} remains its property.
built_in_manufacturing_warranty:
  - >-
    Workmanship. {provider} warrants each Product against faulty workmanship for [12|18|24] months from shipment.
    {customer} may reject a nonconforming lot within [15|30] days after receipt, and {provider} shall rework or replace
    it and provide a root cause analysis.
built_in_services_title:
  - >-
    [Master Services Agreement|Services Agreement|Maintenance Services Agreement]
built_in_services_recital:
  - >-
    WHEREAS, {customer} operates {line} at several sites, and {provider} is in the business of installing and
    maintaining such equipment;
built_in_services_scope:
  - >-
    Engagement. {provider} shall install, inspect and maintain {customer}'s {line} as described in each work order (the
    "Services").
built_in_services_price:
  - >-
    Fees. {provider} shall invoice monthly in arrears at the rates in the work order, and {customer} shall pay within
    [30|45] days.
built_in_services_performance:
  - >-
    Personnel. {provider} shall staff the Services with suitably trained personnel, who shall observe {customer}'s
    safety and security rules while on site. Each party shall name a project manager, and the project managers shall
    meet [monthly|quarterly] to review progress and open items.
built_in_services_warranty:
  - >-
    Standard of Care. {provider} warrants that the Services will be performed in a professional and workmanlike manner.
    If {customer} reports a deficiency within [30|60|90] days after performance, {provider} shall perform the affected
    Services again without charge.
built_in_software_title:
  - >-
    [Software License Agreement|Software License and Support Agreement|Enterprise License Agreement]
built_in_software_recital:
  - >-
    WHEREAS, {provider} has developed patented software that monitors and controls {line}, and {customer} wishes to use
    it in its business;
built_in_software_scope:
  - >-
    License Grant. {provider} hereby grants to {customer} a license, under {provider}'s patents and copyrights, to
    install and use its control software for {line} (the "Software").
  - >-
    License. Under the patents and copyrights that it owns, {provider} licenses {customer} to run and make backup copies
    of its monitoring software for {line} (the "Software").
built_in_software_price:
  - >-
    License Fees. {customer} shall pay the fee for each installation [annually|quarterly] in advance, within [30|45]
    days after invoice.
built_in_software_performance:
  - >-
    Support. {provider} shall provide telephone and email support during business hours, and shall deliver each update
    that it releases generally. It shall support a superseded version for [12|18] months. {customer} shall not decompile
    or reverse engineer the Software except as the law allows.
built_in_software_warranty:
  - >-
    Software Warranty. {provider} warrants that for [90|120|180] days after installation the Software will operate
    substantially as its documentation describes, and that it contains no malicious code. {provider} shall correct any
    reproducible error or refund the fee for the affected installation.
built_in_technology_title:
  - >-
    [Technology License Agreement|Patent License Agreement|Patent and Know-How License Agreement]
built_in_technology_recital:
  - >-
    WHEREAS, {provider} holds patents and know-how relating to {line}, and {customer} wishes to develop and sell
    products that practice them;
built_in_technology_scope:
  - >-
    Grant of Rights. {provider} hereby grants to {customer} a royalty-bearing license under {provider}'s patents and
    know-how relating to {line} (the "Technology") to make, use and sell products in {territory}.
  - >-
    Patent License. {provider} grants {customer} the right and license to practice, in {territory}, the patents that
    {provider} owns covering {line} (the "Technology").
built_in_technology_price:
  - >-
    Royalties. {customer} shall pay {percent} of its net sales of licensed products within [30|45|60] days after each
    quarter.
built_in_technology_performance:
  - >-
    Technology Transfer. Within [30|60] days after the Effective Date, {provider} shall deliver the drawings and process
    documents needed to practice the Technology, and shall provide up to [10|20|30] days of engineering assistance.
    {customer} shall mark licensed products with the applicable patent numbers.
built_in_technology_warranty:
  - >-
    Title and Maintenance. {provider} represents that it owns the licensed patents and has received no written challenge
    to their validity. {provider} shall pay the maintenance fees as they fall due, and each party shall tell the other
    of any suspected infringement.

# The terms
built_in_renewal_notice:
  - >-
    Term and Renewal. The initial term ends on {ends}. This Agreement then renews automatically for successive
    [one|two]-year terms unless either party gives written notice of non-renewal at least {notice} days before the
    current term ends.
  - >-
    Term. This Agreement runs through {ends}, and shall automatically extend for further periods of [one year|two years]
    unless a party notifies the other in writing, no later than {notice} days before the end of the then-current period,
    that it will not renew.
  - >-
    Renewal. Unless either party delivers written notice of non-renewal {notice} or more days before the initial term
    expires on {ends}, this Agreement shall renew for [one year|two years], and thereafter in the same manner.
built_in_expiry:
  - >-
    Term. This Agreement begins on the Effective Date and expires on {ends}. It may be extended only by an amendment
    signed by both parties.
  - >-
    Expiration. Unless terminated earlier, this Agreement shall terminate on {ends}, and shall not renew automatically.
  - >-
    Duration. The term of this Agreement shall end on {ends}, unless the parties agree in a signed writing to extend it.
built_in_change_of_control:
  - >-
    Change of Control. {bound} shall not undergo a change of control, whether by merger or by sale of a majority of its
    voting stock, without the prior written consent of {free}, failing which {free} may terminate this Agreement.
  - >-
    Change in Ownership. If a third party acquires control of {bound} without {free}'s prior written consent, {free} may
    terminate this Agreement on [10|30] days' notice.
  - >-
    Sale of {bound}. {bound} shall obtain the written consent of {free} before closing any transaction that transfers
    more than 50% of its voting securities, directly or indirectly.
built_in_anti_assignment:
  - >-
    Assignment. {bound} may not assign this Agreement without the prior written consent of {free}. A merger or a sale of
    a majority of {bound}'s stock is deemed an assignment.
  - >-
    No Assignment. Any transfer of this Agreement by {bound}, including by operation of law or through an acquisition of
    {bound}, is void unless {free} has first consented in writing.
  - >-
    Transfer. Without {free}'s written consent, {bound} shall not assign or delegate any right or duty hereunder,
    whether voluntarily, by merger or by a sale of its equity.
built_in_most_favored_nation:
  - >-
    Most Favored Customer. If {provider} sells a Product to any other customer at a lower unit price than {customer}
    pays, {provider} shall extend that price to {customer} and refund the difference.
  - >-
    Price Protection. {provider} warrants that no other customer buying the same or smaller quantities pays less for a
    Product than {customer}, and shall credit {customer} with any excess charged.
  - >-
    Best Price. The price charged to {customer} for a Product shall at no time exceed the lowest price that {provider}
    charges another purchaser for it. Any overcharge shall be repaid.
built_in_sole_source:
  - >-
    Exclusivity. {customer} shall obtain all of its requirements for the {goods} exclusively from {provider} during the
    term.
  - >-
    Sole Source. During the term {provider} shall be {customer}'s exclusive provider of the {goods}, and {customer}
    shall not procure their equivalent from any third party.
built_in_sole_outlet:
  - >-
    Exclusivity. {customer}'s rights are exclusive in {territory}, and {provider} shall not grant any third party rights
    to the {goods} there during the term.
  - >-
    Exclusive Territory. {provider} shall not, directly or through others, offer the {goods} in {territory} to anyone
    but {customer}.
built_in_non_compete:
  - >-
    Non-Competition. During the term and for [12|18|24] months afterward, {bound} shall not engage in any business in
    {territory} that competes with {free}'s business in {line}.
  - >-
    Competing Activities. Neither {bound} nor its affiliates shall own, operate or assist a business that competes with
    {free} in the field of {line} while this Agreement is in effect.
  - >-
    Covenant Not to Compete. {bound} agrees not to compete with {free} for customers of {line} in {territory} until [one
    year|two years] after this Agreement ends.
built_in_insurance:
  - >-
    Insurance. {bound} shall maintain commercial general liability insurance of at least $[2|3|5],000,000 per
    occurrence, naming {free} as an additional insured.
  - >-
    Required Coverage. Throughout the term, {bound} shall carry liability insurance with limits of not less than
    $[1|2|5],000,000, and shall furnish certificates to {free} on request.
  - >-
    Insurance. {bound} shall keep in force, with insurers rated A- or better, general and umbrella liability policies
    totaling $[4|5|10],000,000 or more.
built_in_uncapped_liability:
  - >-
    Limitation of Liability. Each party's liability is limited to the amounts paid in the preceding 12 months, except
    that {bound}'s liability for breach of confidentiality is unlimited.
  - >-
    Liability. Damages under this Agreement are capped at $[250|500|750],000, but no cap applies to {bound}'s liability
    for infringement of intellectual property rights.
  - >-
    Exclusions from Cap. Neither party is liable for more than one year's charges, save that nothing in this Agreement
    limits {bound}'s duty to indemnify {free} against third-party claims.
  - >-
    Liability Cap. Recovery is limited to $[250|500],000 in total. That limit does not apply to the gross negligence or
    willful misconduct of {bound}.
built_in_minimum_commitment:
  - >-
    Minimum Purchases. {customer} shall purchase at least $[60|75|90|120],000 of {goods} in each contract year, and
    shall pay {provider} any shortfall. Cancelled orders do not count.
  - >-
    Volume Commitment. {customer} commits to fulfilled orders for {goods} of not less than $[50|80|100|125],000 a year.
    If it orders less, {provider} may invoice the difference.
  - >-
    Annual Minimum. If {customer}'s orders for {goods} in a contract year, net of cancellations, total less than
    $[70|85|110],000, {customer} shall pay the balance within 30 days.

# Harmless clauses that look like terms
built_in_free_assignment:
  - >-
    Assignment. Either party may assign this Agreement to an affiliate or to a successor to its business without
    consent. A change of control of a party does not affect this Agreement.
  - >-
    Successors. This Agreement is freely assignable and binds successors. No consent or notice is required for a merger
    or a sale of either party.
built_in_non_exclusive:
  - >-
    Non-Exclusivity. This Agreement is non-exclusive. Each party remains free to deal with others, including competitors
    of the other party.
  - >-
    No Restriction. Nothing herein grants exclusive rights or prevents either party from developing, buying or selling
    competing products or services.
built_in_capped_liability:
  - >-
    Limitation of Liability. Each party's total liability for all claims of every kind, including indemnities, shall not
    exceed [the amounts paid in the preceding 12 months|$250,000|$500,000]. Neither party is liable for lost profits or
    consequential damages.
built_in_no_minimum:
  - >-
    Forecasts. {customer} shall provide a rolling [six|twelve]-month forecast for planning only. Forecasts are not
    binding, and {customer} has no minimum purchase obligation.
built_in_own_prices:
  - >-
    Other Customers. {provider} may charge other customers different prices, and {customer} has no right to any discount
    given to them.

# Ordinary clauses
built_in_law:
  - >-
    Governing Law. This Agreement is governed by the laws of the State of [Delaware|New York|Illinois|Texas|Ohio].
built_in_taxes:
  - >-
    Taxes. Amounts payable exclude sales, use and similar taxes, which {customer} shall pay unless it furnishes an
    exemption certificate. Each party bears the taxes on its own income, property and payroll.
  - >-
    Taxes. {provider} shall state separately on each invoice any tax that it must collect by law. If {customer} must
    withhold tax from a payment, it shall remit the amount to the proper authority and send {provider} the receipt.
built_in_late_payment:
  - >-
    Late Payments. Undisputed amounts that are past due bear interest at [1%|1.25%|1.5%] per month or the highest lawful
    rate, if lower. {customer} may withhold an amount that it disputes in good faith if it explains the dispute in
    writing before the due date and pays the remainder.
built_in_records:
  - >-
    Books and Records. Each party shall keep accurate records of the transactions under this Agreement for
    [two|three|five] years. On [15|30] days' notice and no more than once a year, the other party may have an
    independent accountant examine them during business hours. Any error found shall be corrected by prompt payment or
    credit.
built_in_compliance:
  - >-
    Compliance with Laws. Each party shall comply with the laws that apply to its performance, including those on export
    control, sanctions and bribery, and shall hold the permits that its business requires. Neither party shall offer
    anything of value to a public official in connection with this Agreement.
built_in_authority:
  - >-
    Authority. Each party represents that it is duly organized and in good standing, that it has taken all corporate
    action needed to enter into this Agreement, and that doing so does not violate its charter or any order of a court.
built_in_confidentiality:
  - >-
    Confidentiality. Each party shall hold the other's non-public business and technical information in confidence, use
    it only for this Agreement, and disclose it only to employees and advisers who need to know it. This duty does not
    cover information that is public or independently developed, and lasts for [three|five] years after disclosure.
  - >-
    Confidential Information. The recipient of information marked or reasonably understood as confidential shall protect
    it with at least reasonable care, and shall return or destroy it on request. If disclosure is compelled by law, the
    recipient shall give the discloser prompt warning and disclose no more than is required.
built_in_security:
  - >-
    Data Security. Each party shall maintain administrative, physical and technical safeguards for the data that it
    receives from the other. It shall report any unauthorized access within [48|72] hours after discovery, and shall
    cooperate in investigating and containing the incident.
built_in_publicity:
  - >-
    Publicity. Neither party shall issue a press release about this Agreement or use the other's trademarks in
    advertising without approval of the text, except for disclosures that securities laws require.
built_in_indemnity:
  - >-
    Indemnification. Each party shall defend and indemnify the other against third-party claims to the extent caused by
    its negligence or its breach of this Agreement. The indemnified party shall give prompt notice of the claim, allow
    the indemnifying party to control the defense, and cooperate at that party's expense.
built_in_force_majeure:
  - >-
    Force Majeure. Neither party is in default for a delay, other than in payment, that is caused by fire, flood, war,
    epidemic, governmental action or another event beyond its reasonable control. The affected party shall give prompt
    notice and resume performance as soon as practicable.
built_in_termination:
  - >-
    Termination for Cause. Either party may terminate this Agreement if the other commits a material breach and fails to
    cure it within [30|45|60] days after written notice describing the breach.
  - >-
    Default. If a party materially defaults and does not remedy the default within [30|60] days after notice, or becomes
    the subject of a bankruptcy proceeding, the other may terminate by written notice.
built_in_survival:
  - >-
    Effect of Termination. When this Agreement ends, each party shall return the other's property and pay all amounts
    then accrued. Provisions that by their nature should survive, including those on payment and disputes, remain in
    effect.
built_in_notices:
  - >-
    Notices. Notices must be in writing and sent by courier or certified mail to the address that the recipient has most
    recently designated in writing. A notice sent to any other address is ineffective.
built_in_disputes:
  - >-
    Disputes. The parties shall first refer any dispute to their senior executives for [20|30] days. A dispute that
    remains unresolved shall be [finally settled by a single arbitrator sitting|brought only in the state or federal
    courts] in {city}. Either party may seek an injunction at any time.
built_in_relationship:
  - >-
    Independent Contractors. The parties are independent contractors. This Agreement creates no partnership, agency or
    employment relationship, and confers no rights on third parties.
built_in_severability:
  - >-
    Severability and Waiver. If a court holds any provision unenforceable, the rest shall continue in full force. A
    waiver is effective only if written and signed, and a failure to enforce a right on one occasion does not waive it
    on another.
built_in_entire_agreement:
  - >-
    Entire Agreement. This Agreement, with any schedules, is the parties' entire agreement on its subject and supersedes
    all earlier proposals. It may be amended only in a writing signed by both parties, and may be executed in
    counterparts.

# Schedules: a title, paragraphs, and the head of a table. Each cell of a row must suit any other.
built_in_schedule:
  - >-
    SCHEDULE
built_in_prices_schedule:
  - >-
    Price List for Parts and Accessories (Quotation {reference})

    The prices below apply to deliveries to {address}. They are in US dollars and include standard packing. Lead times
    run from acceptance of the order.

    Item | Description | Packing | Price | Lead time
built_in_prices_row:
  - >-
    {@built_in_part}, {@built_in_material}, size {count} | [Each|Box of 10|Box of 25|Carton of 50|Tray of 12] |
    ${count2}[0|2|5|8].[00|25|50|75] | {days} days
built_in_part:
  - >-
    [Mounting bracket|Inlet manifold|Drive coupling|Sensor housing|Cover plate|Retaining ring|Terminal enclosure|Guide
    rail|Bearing carrier|Adapter flange|Heat shield|Base frame|Cable gland|Spacer sleeve]
built_in_material:
  - >-
    [stainless steel|anodized aluminum|zinc-plated steel|brass|glass-filled nylon|powder-coated steel|polycarbonate]
built_in_specifications_schedule:
  - >-
    Specifications, Drawing Set {reference}

    Each characteristic below shall be verified by the stated method on units bound for {city}. Test records shall
    identify the lot, the instrument and the operator, and be kept for [three|five|seven] years.

    Ref. | Component | Requirement | Verification
built_in_specifications_row:
  - >-
    {@built_in_part} | [Shall withstand {count}00 thermal cycles without cracking or loss of seal|Shall show no
    corrosion after {count}0 hours of salt spray|Shall remain within 0.0{count} mm of the drawing on all mating
    surfaces|Shall bear a static load of {count}0 N without permanent deformation|Shall operate at {count} degrees
    Celsius above ambient for {days} hours|Shall carry a lot code that is legible after {count} solvent wipes] | [Bench
    test|Laboratory report|Inspection by the quality engineer|Witnessed test] [on the first article|on each lot|on
    {count2} samples a quarter|after any process change]
built_in_work_schedule:
  - >-
    Statement of Work {reference}

    This statement covers the site at {address}. {provider} shall complete the tasks below, and {customer} shall provide
    access, power and a site contact. {customer} shall accept each deliverable, or list its deficiencies, within
    [five|ten] business days.

    Task | Activity | Deliverable | Lead | Effort
built_in_work_row:
  - >-
    [Survey|Configure|Calibrate|Document|Test|Upgrade|Commission|Inspect] the [monitoring stations|control
    panels|network links|backup units|operator consoles|metering points|alarm circuits] in [building|bay|line|zone]
    {count} [during a planned shutdown|without interrupting production|together with site staff|outside business hours]
    | [Signed checklist|Test report|As-built drawings|Written findings|Updated procedure|Training record] | [Project
    manager|Field engineer|Senior technician|Systems analyst] | {count2} hours
built_in_levels_schedule:
  - >-
    Service Levels, Support Plan {reference}

    {provider} shall respond to requests from {address} within the times below, measured from when a ticket is opened.
    Scheduled maintenance is excluded. Results shall be reported [monthly|quarterly].

    Ref. | Event | Response | Coverage | Escalation
built_in_levels_row:
  - >-
    [Outage of|Degraded output from|Repeated alarms from|Configuration request for|Technical question about|Data error
    in] the [primary controller|reporting interface|test station|remote gateway|standby unit|data logger] in area
    {count} | [Acknowledge|Begin diagnosis|Provide a workaround|Send a status report] within {count2} hours | [Business
    days|Every day|Weekdays, 7 a.m. to 7 p.m.] | [Support lead|Account manager|Duty engineer|Director of service] after
    {count3} more hours
