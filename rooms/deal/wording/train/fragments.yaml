# Phrases and paragraphs that papers share.
# In a folded text (>-), one blank line breaks the line and two start a paragraph.

invention:
  - >-
    [Method and Apparatus|System and Method|Apparatus|Method|Automated System] for
    [Calibrating|Monitoring|Testing|Cooling|Aligning|Inspecting] [Optical Sensors|Battery Modules|Rotary
    Actuators|Circuit Assemblies|Flow Meters]
  - >-
    [Adaptive|Distributed|Low-Latency|Fault-Tolerant|Secure] [Routing|Indexing|Compression|Synchronization] of
    [Telemetry Data|Media Streams|Transaction Records|Inventory Data]
  - >-
    [Self-Sealing|Modular|Pressure-Balanced|Thermally Stable] [Valve|Coupling|Enclosure|Cartridge] with [Integrated
    Sensor|Replaceable Liner|Locking Collar]

product:
  - >-
    [Meridian|Sentinel|Keystone|Vantage|Summit|Harbor|Pinnacle|Liberty] [Control Module|Sensor Array|Gateway
    Appliance|Power Supply|Handheld Reader|Filter Assembly|Display Terminal|Test Kit]

reserve_purpose:
  - "[Commercial claim|Contract claim|Disputed amount|Asserted claim|Pending matter|Contract dispute]"
  - "[Loss contingency|Accrued claim|Legal contingency|Claim under review|Commercial dispute|Settlement accrual]"

claim_of_confidentiality:
  - >-
    {target_short} disclosed confidential [pricing|technical|financial] information of {party_short} to a third party
    without authorization, in violation of its obligations of confidence.
  - >-
    Personnel of {target_short} placed confidential [specifications|business plans|customer lists] of {party_short} on a
    publicly accessible server, from which they were [repeatedly |]downloaded.
  - >-
    {target_short} used confidential information of {party_short} for a project of its own, and shared that information
    with [an outside consultant|a subcontractor] bound by no duty of confidence.

claim_of_infringement:
  - >-
    Materials furnished by {target_short} infringe the [copyrights|patent rights|trademark rights] of a third party,
    whose claim {party_short} has been obliged to defend and settle.
  - >-
    {target_short} has reproduced and distributed proprietary [designs|documentation|software] of {party_short} without
    a license, thereby infringing its intellectual property rights.
  - >-
    {party_short} has had to withdraw and replace [materials|deliverables] received from {target_short} because they
    infringe the intellectual property rights of another.

claim_of_indemnity:
  - >-
    {party_short} has paid to defend and settle a third-party claim arising from the acts of {target_short}, which has
    [refused|failed] to indemnify it.
  - >-
    A third party sued {party_short} for losses caused by the [personnel|subcontractors] of {target_short}. The defense
    was duly tendered, and {target_short} declined to assume it.
  - >-
    {party_short} has satisfied a judgment resulting from the performance of {target_short}, and its request for
    indemnification has gone unanswered.

claim_of_misconduct:
  - >-
    Employees of {target_short} knowingly submitted inaccurate [reports|records] to {party_short}, which relied upon
    them to its detriment.
  - >-
    {target_short} acted with gross negligence in disregarding repeated written warnings, with the result that
    [property|equipment|data] of {party_short} was destroyed.
  - >-
    {target_short} willfully suspended its performance without cause, and {party_short} was compelled to make substitute
    arrangements at its own expense.

officer:
  - "[President|Chief Executive Officer|Chief Financial Officer|General Counsel|Chief Operating Officer]"
  - "[Senior |Executive |]Vice President[ and General Counsel|, Commercial Affairs|, Operations| and Secretary]"

salutation:
  - "Ladies and Gentlemen:"
  - "Dear Sir or Madam:"

closing_phrase:
  - "[Very truly yours|Sincerely|Sincerely yours|Respectfully],"

party_signs:
  - >-
    {party}

    By: [signed] {@officer}

target_signs:
  - >-
    {target}

    By: [signed] {@officer}

party_closes:
  - >-
    {@closing_phrase}

    {@party_signs}

target_closes:
  - >-
    {@closing_phrase}

    {@target_signs}

to_target:
  - >-
    {target}

    {target_address}

    Attention: [General Counsel|Legal Department|President|Corporate Secretary]

delivery:
  - "[VIA|BY] [OVERNIGHT COURIER|HAND DELIVERY|COURIER AND ELECTRONIC MAIL]"

testimonium:
  - >-
    IN WITNESS WHEREOF, the parties have caused this instrument to be executed by their duly authorized officers as of
    the date first written above.
  - >-
    IN WITNESS WHEREOF, the undersigned have duly executed and delivered this instrument as of the day and year first
    above written.

adjournment:
  - >-
    There being no further business, the meeting was[, upon motion duly made,|] adjourned.

    [signed] Secretary
  - >-
    No other business having come before the meeting, it was [thereupon |]adjourned.

    [signed] Secretary of the Meeting

unchanged:
  - "Except as expressly set forth herein, the terms of the Agreement [remain unchanged|are unaffected]."
  - "Nothing herein shall be construed to [modify|alter] any other provision of the Agreement."
  - >-
    All other terms and conditions of the Agreement [shall continue without modification|are hereby ratified and
    confirmed].

counterparts:
  - "This instrument may be executed in counterparts, each of which shall be deemed an original."
  - "Signatures delivered by electronic transmission shall be as effective as originals."
  - "The law that governs the Agreement shall govern this instrument as well."

questions:
  - >-
    Should you have any questions [regarding the foregoing|concerning this letter], please do not hesitate to contact
    the undersigned.
  - "[Kindly|Please] direct any inquiries to the undersigned, and retain this letter with your [records|files]."
  - >-
    We [appreciate|thank you for] your attention to this matter, and would be pleased to furnish any further
    information.

reservation:
  - >-
    Nothing contained in or omitted from this notice waives any right or remedy, all of which are expressly reserved.
  - "All rights and remedies, whether under the Agreement, at law or in equity, are [hereby|expressly] reserved."
  - "This notice is given without prejudice to any other right under the Agreement or applicable law."

transition:
  - >-
    We will continue to perform our obligations through that date, and our [operations|contracts] staff will be in touch
    to arrange an orderly transition.
  - >-
    This decision follows a [periodic|general] review of our commercial arrangements. We thank {party_short} for its
    cooperation, and ask that it name a representative with whom we may settle the final accounts.
  - >-
    We propose that the parties confer [shortly|at an early date] concerning the return of each other's property and
    confidential information.

insurance_failure:
  - >-
    The required liability coverage has lapsed, and no certificate of replacement coverage has been furnished despite
    our request of {earlier}.
  - >-
    On {earlier} we were informed by the carrier that the policy procured for this purpose had been cancelled, and we
    have seen no evidence that it was reinstated.
  - >-
    The certificate furnished to us on {earlier} shows that the required coverage has not been kept in force, and our
    requests for a conforming certificate have gone unanswered.

preservation:
  - >-
    You are requested to preserve all documents and electronically stored information relating to this matter, and to
    suspend any practice of routine deletion.
  - >-
    We suggest that you forward this letter to your counsel and your insurers, and that you take immediate steps to
    preserve all relevant records.
  - >-
    Absent payment, proceedings may be commenced without further notice, in which interest, costs and attorneys' fees
    will also be sought.

shipping:
  - >-
    Delivery shall be made F.O.B. destination, to the purchaser's facility in {city}, within [sixty (60)|ninety
    (90)|forty-five (45)] days after the date of this order.
  - >-
    The goods shall be shipped by common carrier, freight prepaid, to {city}, in [one or more lots|equal monthly lots]
    over the next [three|four|six] months.

payment:
  - "Payment is due net thirty (30) days from the date of invoice."
  - "Invoices shall be rendered upon shipment and paid within thirty (30) days by [wire transfer|ACH transfer]."

no_liens:
  - >-
    No security interest, lien or other encumbrance [appears of record against|has been recorded against] the patent.
  - >-
    The records [disclose|reflect] no security interest in the patent, and no reexamination or post-grant proceeding.

search_caveat:
  - >-
    This report reflects only instruments recorded and indexed as of the date of the search. It does not address
    unrecorded instruments, and is not an opinion on title, validity or enforceability.
  - >-
    Recordation is a ministerial act, and the Office does not pass upon the effect of a document. Instruments that were
    not submitted for recording are outside the scope of this search.
  - >-
    Our search was confined to the public index. While we have used reasonable care, we do not insure title, and we
    express no view on any document held outside the public record.

further_assurances:
  - >-
    Assignor shall execute such further instruments as Assignee may reasonably request to [perfect|confirm] the rights
    conveyed.
  - >-
    Assignor covenants that it has full right to convey the interest assigned, and that it has made no conflicting
    grant.
  - >-
    Assignor shall deliver its prosecution files to Assignee upon request, and shall cooperate, at Assignee's expense,
    in any proceeding concerning the rights conveyed.

project:
  - >-
    the [replacement|upgrade] of the [headquarters telephone system|conference room equipment|warehouse lighting|data
    center cooling units|visitor access system]
  - "the [renovation|refurnishing] of the [employee cafeteria|training center|reception area|second-floor offices]"
  - "the implementation of a new [expense reporting|payroll|document management|budgeting] system"

mail_to_legal:
  - >-
    From: [Director of Operations|Operations Manager|Operations], {target_short}

    To: Legal Department

    Sent: {date}

mail_closing:
  - >-
    [Regards|Best regards|Many thanks|Kind regards],

    Operations
  - >-
    [Thank you|With thanks],

    Operations Department, {target_short}
  - >-
    Regards,

    Operations

    This message is intended only for its addressee and may be confidential. If you have received it in error, please
    notify the sender and delete it.

original:
  - "-----Original Message-----"

order_scope:
  - The item ordered is a product within the meaning of the {agreement}, and is priced under it.
