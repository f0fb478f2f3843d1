# The papers on which issues and their twins rest. None may say whether its values are right.
# In a folded text (>-), one blank line breaks the line and two start a paragraph.

consent:
  folder: Contracts/Correspondence
  labels: [Letter, Consent, Countersigned Letter]
  forms: [docx, pdf]
  texts:
    - >-
      [CONSENT AND WAIVER|CONSENT TO CHANGE OF CONTROL AND ASSIGNMENT]


      {date}


      Reference is made to the {agreement} (the "Agreement") between {party} ("Counterparty") and {target} (the
      "Company"). The Company has [advised|informed] Counterparty of the proposed sale of all of its equity to
      {acquirer} (the "Purchaser") and the related transfer of the Agreement to the Purchaser (together, the
      "Transaction").


      1. Counterparty hereby [irrevocably |]consents to the Transaction, and waives any right to terminate the
      Agreement, and any right to further notice, that would [otherwise |]arise by reason of it.


      2. This consent [is given solely with respect to|extends only to] the Agreement and the Purchaser. It does not
      apply to any other contract or to a transaction with any other person.


      3. {@unchanged}


      {@party_signs}

name_change:
  folder: Contracts/Correspondence
  labels: [Letter, Notice]
  forms: [docx, pdf]
  texts:
    - >-
      [NOTICE OF CHANGE OF NAME|Notice of Name Change]


      {date}


      {@to_target}


      Re: {agreement}


      {@salutation}


      Please be advised that {former} has changed its name to {party}, [effective as of the date hereof|by an amendment
      to its organizational documents duly filed].


      The change is one of name only. We remain the same legal entity, with the same ownership and taxpayer
      identification number, and the above agreement continues to bind us without amendment. References in it to our
      former name should [henceforth|from now on] be read as references to our new name.


      {@questions}


      {@party_closes}

address_change:
  folder: Contracts/Correspondence
  labels: [Letter, Notice]
  forms: [docx, pdf]
  texts:
    - >-
      [NOTICE OF CHANGE OF ADDRESS|Notice of New Address for Notices]


      {date}


      {@delivery}


      {@to_target}


      Re: {agreement} (the "Agreement")


      {@salutation}


      {party} hereby gives [formal|written] notice that its address for notices under the Agreement, heretofore
      {old_address}, is changed with immediate effect to:


      {new_address}

      Attention: [General Counsel|Legal Department|Corporate Secretary]


      From the date of this letter, a notice under the Agreement shall be effective only if sent to the new address.
      [Kindly|Please] [conform|update] your records accordingly. {@unchanged}


      {@party_closes}

non_renewal:
  folder: Contracts/Correspondence
  labels: [Letter, Notice]
  forms: [docx, pdf]
  texts:
    - >-
      NOTICE OF NON-RENEWAL


      {date}


      BY HAND DELIVERY


      {party}

      {party_address}

      Attention: [General Counsel|Legal Department]


      Re: {agreement} (the "Agreement")


      {@salutation}


      Pursuant to {clause} of the Agreement, {target} hereby gives notice that it [elects not to renew|does not wish to
      renew] the Agreement when the current term ends on {ends}.


      {@transition}


      This notice is delivered by hand to the above address on the date first written above. {@reservation}


      {@target_closes}

breach_notice:
  folder: Legal/Correspondence
  labels: [Letter, Notice]
  forms: [docx, pdf]
  texts:
    - >-
      NOTICE OF [BREACH|DEFAULT]


      {date}


      {@delivery}


      {@to_target}


      Re: {agreement} (the "Agreement")


      {@salutation}


      {party} hereby notifies {target} that it is in breach of {clause} of the Agreement, which requires it to maintain
      insurance. {@insurance_failure}


      We [require|must ask] that {target_short} [promptly|without delay] cure this breach by placing the required
      coverage and furnishing evidence of it to the undersigned.


      {@reservation}


      {@party_closes}

demand:
  folder: Legal/Correspondence
  labels: [Letter, Notice, Counsel Letter]
  forms: [docx, pdf]
  texts:
    - >-
      DEMAND FOR PAYMENT


      {date}


      {@delivery}


      {@to_target}


      Re: {agreement} (the "Agreement")


      {@salutation}


      This firm represents {party} in connection with the Agreement. {grievance}


      Our client hereby demands that {target} pay {demanded} within {days} days of the date of this letter. We [direct
      your attention to|refer you to] {clause} of the Agreement, under which no cap on liability applies to a claim of
      this nature.


      {@preservation}


      {@reservation}


      Very truly yours,

      [signed] Counsel to {party}

order_form:
  folder: Contracts/Orders
  labels: [Order Form, Order, Confirmation]
  forms: [docx, pdf]
  texts:
    - >-
      ORDER FORM NO. {reference}


      Date: {date}

      Seller: {target}

      Customer: {party}


      1. Order. Seller agrees to sell, and Customer agrees to purchase, {units} units of {product} at a price of {price}
      per unit, for a total of {total}, exclusive of taxes.


      2. Delivery. {@shipping}


      3. Terms. This order is placed under, and is governed by, the {agreement}. {@payment}


      {@party_signs}


      {@target_signs}

minimum_amendment:
  folder: Contracts/Amendments
  labels: [Amendment, Letter Agreement]
  forms: [docx, pdf]
  texts:
    - >-
      AMENDMENT TO AGREEMENT


      THIS AMENDMENT is made as of {date} between {target} (the "Company") and {party} ("Counterparty"), and amends
      their {agreement} (the "Agreement").


      1. Minimum Commitment. In place of the commitment set forth in {clause} of the Agreement, the Company shall place
      orders with Counterparty of not less than {minimum} in the aggregate during the period from {start} through {end}.


      2. Measurement. Orders are counted by the date on which they are placed. Canceled orders shall not be counted.


      3. Shortfall. The Company shall pay Counterparty the amount of any shortfall [upon|promptly following] the close
      of that period.


      4. Ratification. {@unchanged} {@counterparts}


      {@target_signs}


      {@party_signs}

order_log:
  folder: Finance/Ledgers
  labels: [Report, Ledger, Export]
  forms: [xlsx]
  texts:
    - >-
      Purchase Order Log


      All orders placed by {target} with {party} under the {agreement} for the [most recent contract year|latest
      twelve-month measurement period]. Report run on {date}.


      | Order | Date | Amount | Status |

extension:
  folder: Contracts/Amendments
  labels: [Amendment, Letter Agreement]
  forms: [docx, pdf]
  texts:
    - >-
      [EXTENSION AGREEMENT|AMENDMENT EXTENDING TERM]


      THIS AMENDMENT is [made|entered into] as of {date} by and between {target} and {party}, the parties to the
      {agreement} (the "Agreement").


      WHEREAS, the term of the Agreement is due to end on {ends}, and the parties [desire|wish] to continue it; NOW,
      THEREFORE, for good and valuable consideration, they agree as follows:


      1. The term of the Agreement is hereby extended to {new_end}.


      2. Any further extension shall require a writing signed by both parties, and none shall be implied from their
      conduct.


      3. {@unchanged} {@counterparts}


      {@target_signs}


      {@party_signs}

invoice_ledger:
  folder: Finance/Ledgers
  labels: [Report, Ledger, Export]
  forms: [xlsx]
  texts:
    - >-
      Invoice Ledger


      {target}: invoices issued under the {agreement} with {party}. Report run on {date}.


      | Invoice | Date | Amount |

register_extract:
  folder: Intellectual Property
  labels: [Report, Search Report, Record]
  forms: [docx, pdf]
  texts:
    - >-
      PATENT TITLE SEARCH REPORT


      Prepared for: Legal Department, {target}

      Date of search: {date}

      Our reference: {reference}


      At your request, we have [searched|examined] the assignment records of the United States Patent and Trademark
      Office for the following patent:


      U.S. Patent No. {patent}

      Title: {invention}

      Owner of record: {owner}

      Status: in force; maintenance fees current


      {@no_liens}


      {@search_caveat}


      [signed] [Senior Title Examiner|Manager, Search Services]

assignment:
  folder: Intellectual Property
  labels: [Assignment, Agreement, Record]
  forms: [docx, pdf]
  texts:
    - >-
      PATENT ASSIGNMENT


      THIS ASSIGNMENT is made as of {date} by {owner} ("Assignor") in favor of {target} ("Assignee").


      For good and valuable consideration, the receipt and sufficiency of which are hereby acknowledged, Assignor hereby
      sells, assigns and transfers to Assignee its entire right, title and interest in and to U.S. Patent No. {patent},
      entitled "{invention}" (the "Patent"), together with the right to sue and recover for past, present and future
      infringement.


      This instrument conveys the Patent alone, and no other patent of Assignor. {@further_assurances}


      IN WITNESS WHEREOF, Assignor has caused this Assignment to be executed by its duly authorized officer.


      {owner}

      By: [signed] {@officer}
