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
    - >-
      Request for Consent, and Consent


      {date}


      {party}

      Attention: [General Counsel|Contracts Administration]


      Re: {agreement} (the "Agreement")


      {@salutation}


      As we have discussed [in confidence|with your representatives], it is proposed that {target} be sold to
      {acquirer}, and that the Agreement be transferred to that purchaser at the closing.


      By countersigning below, {party_short} consents to such sale and transfer and waives any right of termination to
      which either would give rise. Your consent will relate to the Agreement and the purchaser named above, and to no
      other. We ask that you hold this letter in confidence [pending a public announcement|until the transaction is
      announced].


      {@target_closes}


      [CONSENTED TO AND AGREED|ACKNOWLEDGED AND AGREED] as of the date above:

      {@party_signs}
    - >-
      Consent of Counterparty


      {date}


      {@to_target}


      {@salutation}


      We [refer to|are in receipt of] your letter of {earlier} concerning the {agreement} between {party} and {target}
      (the "Agreement").


      Having [considered the matter|reviewed the information furnished], {party_short} is pleased to give its consent to
      the acquisition of {target_short} by {acquirer} and to the assignment of the Agreement to that company. We waive
      any right that we may have to terminate the Agreement on account of that acquisition or assignment.


      For the avoidance of doubt, we give no consent hereby as to any other acquirer or under any other instrument. No
      fee is payable for this consent. {@unchanged}


      {@party_closes}
    - >-
      [CERTIFICATE OF CONSENT|WAIVER AND CONSENT]


      The undersigned, {party}, hereby certifies to and agrees with {target}, as of {date}, as follows:


      FIRST: The undersigned is a party to the {agreement} (the "Agreement").


      SECOND: The undersigned has been informed that {acquirer} proposes to purchase {target_short} and to succeed to
      its rights and obligations under the Agreement.


      THIRD: The undersigned consents to that purchase and to that transfer, and [forever|unconditionally] waives any
      right to terminate the Agreement by reason thereof.


      FOURTH: This instrument is limited precisely as written. It may be relied upon only as to the Agreement, and only
      in a sale to the purchaser named in Paragraph SECOND.


      FIFTH: The officer signing below is duly authorized to bind the undersigned.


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
    - >-
      CERTIFICATE OF THE SECRETARY


      The undersigned, being the duly elected Secretary of {party}, hereby certifies to {target} as of {date} that:


      1. The entity formerly known as {former} has [lawfully|duly] changed its name to {party}.


      2. The change was approved by its governing body, and the requisite filings have been accepted in its jurisdiction
      of organization.


      3. No merger, sale of assets or change of ownership has occurred in that connection, and it is the same legal
      entity that entered into the {agreement} with {target_short}.


      4. Its rights and obligations under that agreement are unaffected.


      This certificate is furnished [for the recipient's records|at the recipient's request], and is given in an
      official capacity without personal liability.


      {party}

      By: [signed] Secretary
    - >-
      Announcement of Our New Name


      {date}


      {@to_target}


      {@salutation}


      It is my pleasure to inform you that, [following a review of our brand|to reflect the present scope of our
      business], {former} is now {party}.


      You will be dealing with the same legal entity and the same people. Our {agreement} with {target_short} was not
      assigned, and there is no need to amend or re-execute it. Our bank accounts and our address for notices are not
      affected by this letter.


      We ask only that you use the new name in future correspondence. A revised Form W-9 [is enclosed|will follow under
      separate cover].


      {@questions}


      {@party_closes}
    - >-
      ACKNOWLEDGMENT OF NAME CHANGE


      This Acknowledgment is made on {date} with respect to the {agreement} (the "Agreement"), which was entered into
      between {target} and {former}.


      A. {former} has amended its organizational documents so as to adopt the name {party}.


      B. {party_short} [represents|confirms] that it is one and the same legal entity as the original signatory, and
      that it remains bound by the Agreement.


      C. {target_short} acknowledges the change and will [conform|update] its books accordingly. Documents that bear
      either name shall be equally effective.


      D. {@unchanged} {@counterparts}


      {@party_signs}


      {@target_signs}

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


      From the date of this letter, a notice under the Agreement shall be effective only if sent to the new address.
      [Kindly|Please] [conform|update] your records accordingly. {@unchanged}


      {@party_closes}
    - >-
      Relocation of Offices


      {date}


      {@to_target}


      {@salutation}


      We write to inform you that {party} has [relocated its principal offices|moved its headquarters] from
      {old_address} to {new_address}.


      Please treat this letter as formal notice under our {agreement} with {target_short}. Henceforth, notices under
      that agreement will be deemed given only when sent to the new address. Anything delivered to our former premises
      will not constitute notice.


      Our telephone numbers, electronic mail addresses and banking details remain as before. {@questions}


      {@party_closes}
    - >-
      DESIGNATION OF ADDRESS FOR NOTICES


      To: {target}

      From: {party}

      Date: {date}

      Agreement: {agreement}


      1. The undersigned hereby revokes its designation of the following address: {old_address}.


      2. In substitution therefor, the undersigned designates the following: {new_address}.


      3. This designation takes effect [upon the date hereof|at once]. Thereafter no notice, request or election under
      the above agreement shall be valid unless directed to the address in paragraph 2.


      4. Routine operational correspondence may continue to be exchanged by electronic mail, but shall not serve as
      formal notice.


      5. This designation shall stand until superseded by a further writing.


      {@party_signs}


      Receipt acknowledged on behalf of {target_short}:

      [signed] [Office of the General Counsel|Contracts Administrator]
    - >-
      Notice to Contract Counterparty


      {date}


      {@delivery}


      {@to_target}


      {@salutation}


      {party} has [consolidated|centralized] its legal and contract administration functions in a single office.
      Accordingly, and by way of formal notice under the {agreement} (the "Agreement"), you are directed to send all
      future notices to {new_address}.


      That address replaces {old_address} as of today, and is the only address at which notice under the Agreement may
      effectively be given to {party_short}.


      We should be grateful if you would circulate this letter to those at {target_short} who administer the Agreement.
      {@unchanged}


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


      Re: {agreement} (the "Agreement")


      {@salutation}


      Pursuant to {clause} of the Agreement, {target} hereby gives notice that it [elects not to renew|does not wish to
      renew] the Agreement when the current term ends on {ends}.


      {@transition}


      This notice is delivered by hand to the above address on the date first written above. {@reservation}


      {@target_closes}
    - >-
      Election Not to Renew


      {date}


      VIA SAME-DAY COURIER


      {party}

      {party_address}


      {@salutation}


      I write on behalf of {target} with reference to our {agreement} (the "Agreement"), the present term of which ends
      on {ends}.


      After [careful|due] consideration, {target_short} has determined that the Agreement should not be renewed beyond
      that date. Please accept this letter, which our courier is delivering today, as our notice to that effect under
      {clause} of the Agreement.


      {@transition}


      {@questions}


      {@target_closes}
    - >-
      NOTICE


      To: {party}, {party_address}

      From: {target}, {target_address}

      Date: {date}


      PLEASE TAKE NOTICE that {target}, acting under {clause} of the {agreement} (the "Agreement"), elects that the
      Agreement shall not renew or be extended upon the conclusion of its current term on {ends}.


      PLEASE TAKE FURTHER NOTICE that this election is made [for business reasons|for convenience], and is without
      prejudice to rights that have accrued or that survive by their terms.


      {@transition}


      {@target_signs}


      Certificate of Delivery. The undersigned certifies that the foregoing was delivered by hand on {date} at the
      addressee's address shown above.

      [signed] Messenger, ticket no. {reference}
    - >-
      Conclusion of Current Term


      {date}


      HAND DELIVERED THIS DATE


      {party}

      {party_address}


      Re: {agreement} (the "Agreement")


      {@salutation}


      This firm is counsel to {target}. Our client has instructed us to notify you, and we hereby do, that it declines
      any renewal of the Agreement following the term that ends on {ends}. This notice is given on its behalf, and with
      its authority, pursuant to {clause} of the Agreement.


      Our client has valued its relationship with {party_short}, and its personnel will [communicate with yours
      directly|be in contact] about the winding up of open items. {@reservation}


      Very truly yours,

      [signed] Counsel to {target}


      Confirmed: {@target_signs}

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
    - >-
      Insurance Requirements


      {date}


      {@to_target}


      {@salutation}


      Our Risk Management Department has completed its [annual|periodic] review of the insurance that {target} is
      obliged to carry under {clause} of its {agreement} with {party}. {@insurance_failure}


      We regret that we must therefore give you formal notice that {target_short} is in breach of that provision. We
      value the relationship, but [cannot|are not prepared to] bear an uninsured exposure.


      Please have your broker deliver a conforming certificate within {days} days. {@reservation}


      {@party_closes}
    - >-
      NOTICE OF BREACH AND REQUEST TO CURE


      To: {target}

      From: {party}

      Date: {date}


      1. The Obligation. Under {clause} of the {agreement} (the "Agreement"), {target_short} undertook to keep specified
      insurance in force.


      2. The Breach. {@insurance_failure} {target_short} is accordingly in breach of the Agreement.


      3. Cure. {party_short} requests that coverage be restored [forthwith|at once], without any gap, and that it be
      told in writing of any occurrence during the uninsured period.


      4. No Waiver. Continued performance by {party_short} shall not be taken as acquiescence. {@reservation}


      {@party_signs}
    - >-
      Failure to Maintain Coverage


      {date}


      {@delivery}


      {@to_target}


      {@salutation}


      We have been retained by {party} with respect to the {agreement} (the "Agreement"). Our client advises us as
      follows: "{@insurance_failure}"


      The maintenance of that insurance is an express covenant of {target_short} under {clause} of the Agreement, and
      was a material inducement to our client. You are hereby placed on notice that {target_short} is in breach of it.


      Kindly inform us, [by return|within ten (10) business days], what steps are being taken to remedy the breach. If
      you are represented in this matter, please refer this letter to your counsel. {@reservation}


      Very truly yours,

      [signed] Counsel to {party}

demand:
  folder: Legal/Correspondence
  labels: [Letter, Notice]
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
    - >-
      Notice of Claim


      {date}


      {@to_target}


      {@salutation}


      I write as General Counsel of {party} concerning our {agreement} with {target} (the "Agreement"). We have [now
      completed|concluded] an investigation, whose finding is as follows. {grievance}


      Our resulting losses amount to {demanded}, and we demand payment of that sum. You should not suppose that your
      exposure is limited by contract: by virtue of {clause} of the Agreement, no cap applies to this claim.


      We would prefer to resolve the matter without litigation, and are prepared to meet on or before {later}.
      {@reservation}


      {@closing_phrase}

      {party}

      By: [signed] General Counsel
    - >-
      FORMAL DEMAND


      Claimant: {party}

      Respondent: {target}

      Contract: {agreement} (the "Agreement")

      Date: {date}


      I. The Facts. {grievance}


      II. Liability. The foregoing renders {target_short} liable to the Claimant under the Agreement and at law. Under
      {clause} of the Agreement, such liability is not subject to any cap.


      III. Demand. The Claimant demands {demanded}, to be paid by wire transfer not later than {later}. Records
      substantiating that figure [are available for inspection|will be furnished upon request].


      IV. Further Steps. {@preservation} {@reservation}


      {@party_signs}
    - >-
      Claim Under Agreement


      {date}


      {@delivery}


      {@to_target}


      {@salutation}


      Our client, {party}, has referred to us a matter arising under the {agreement} (the "Agreement"), informal
      discussions having [failed to resolve it|proved unavailing].


      The circumstances may be briefly stated. {grievance} Our client has been damaged in the sum of {demanded}, and
      demand is hereby made upon {target} for that amount in full.


      To the extent that you may be inclined to invoke a limitation of liability, we commend to your attention {clause}
      of the Agreement, which leaves liability of this kind uncapped.


      We [shall expect|look forward to] your response by {later}. {@preservation}


      Yours very truly,

      [signed] Attorneys for {party}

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


      {@order_scope}


      2. Delivery. {@shipping}


      3. Terms. This order is placed under, and is governed by, the {agreement}. {@payment}


      {@party_signs}


      {@target_signs}
    - >-
      Order Confirmation


      {date}


      {party}

      Attention: [Purchasing Department|Director of Procurement]


      {@salutation}


      {target} acknowledges with thanks, and hereby accepts, your purchase order no. {reference} for {units} units of
      {product}.


      The price is {price} per unit, net of all discounts and allowances, making {total} in all. Sales tax, where
      applicable, will be stated separately. {@payment}


      {@order_scope}


      {@shipping}


      The sale is made under the {agreement}, and no preprinted term on either party's forms shall vary it. {@questions}


      {@target_closes}
    - >-
      SALES ORDER {reference}


      Order date: {date}

      Sold by: {target}, {target_address}

      Sold to: {party}

      Governing terms: the {agreement}


      Product: {product}, standard configuration

      Quantity: {units} units

      Unit price: {price}

      Order total: {total}


      {@order_scope}


      {@shipping} Title and risk of loss pass upon delivery. The purchaser shall inspect each shipment within [ten
      (10)|fifteen (15)] days of its arrival.


      {@payment} Prices are in U.S. dollars and include standard packaging.


      ACCEPTED AND AGREED:


      {@target_signs}


      {@party_signs}
    - >-
      [PURCHASE ORDER AND ACCEPTANCE|RELEASE ORDER]


      On {date}, {party} (the "Purchaser") hereby orders from {target} (the "Vendor"), subject to the {agreement}, the
      goods described below.


      A. Goods. {units} units of {product}, new and conforming to the Vendor's published specifications.


      B. Price. The Purchaser shall pay {price} for each unit, being {total} for the entire order. {@payment}


      {@order_scope}


      C. Shipment. {@shipping} Order number {reference} shall appear on all packing lists and invoices.


      D. Acceptance. This order becomes binding when signed by the Vendor below.


      {@party_signs}


      Accepted:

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


      2. Measurement. Orders are counted by the date on which they are placed. Cancelled orders shall not be counted.


      3. Shortfall. The Company shall pay Counterparty the amount of any shortfall [upon|promptly following] the close
      of that period.


      4. Ratification. {@unchanged} {@counterparts}


      {@target_signs}


      {@party_signs}
    - >-
      Letter Agreement Regarding Volume


      {date}


      {@to_target}


      Re: {agreement} (the "Agreement")


      {@salutation}


      This letter confirms our [understanding|agreement] that, for the period beginning {start} and ending {end},
      {target} will place orders with {party} totaling at least {minimum}. That undertaking replaces the commitment in
      {clause} of the Agreement.


      An order that is cancelled, for whatever reason, will not count toward the total. Should the orders for the period
      total less, {target_short} will pay {party_short} the difference. {@unchanged}


      If the foregoing correctly states our agreement, please countersign below, whereupon this letter will amend the
      Agreement.


      {@party_closes}


      ACCEPTED AND AGREED:

      {@target_signs}
    - >-
      AMENDMENT AND RESTATEMENT OF COMMITMENT


      WHEREAS, {party} and {target} are parties to the {agreement} (the "Agreement"), and wish to restate the commitment
      contained in {clause} thereof;


      NOW, THEREFORE, effective {date}, that commitment is deleted and the following is substituted:


      "From {start} to {end}, inclusive (the 'Commitment Period'), {target_short} shall submit orders to {party_short}
      having an aggregate value of no less than {minimum} (the 'Minimum'). Cancelled orders shall be disregarded. Any
      amount by which such orders are less than the Minimum shall be due from {target_short} at the end of the
      Commitment Period."


      {@unchanged}


      {@testimonium}


      {@party_signs}


      {@target_signs}
    - >-
      [SUPPLEMENTAL AGREEMENT|ADDENDUM]


      Parties: {target} and {party}

      Supplementing: {agreement} (the "Agreement")

      Executed: {date}


      (a) The "Purchase Year" commences on {start} and concludes on {end}.


      (b) {target_short} covenants to order from {party_short} goods or services worth {minimum} or more within the
      Purchase Year, in lieu of its commitment under {clause} of the Agreement.


      (c) No credit shall be given for an order that is cancelled, or for orders of any other period.


      (d) Any deficiency shall be payable to {party_short} dollar for dollar, as the agreed price of its reserving
      capacity and not as a penalty.


      (e) In the event of a conflict with the Agreement, this instrument controls. {@counterparts}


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
    - >-
      Orders by Vendor


      Vendor: {party}. Purchaser: {target}. Contract: {agreement}. Complete listing for the commitment period, extracted
      from the purchasing system on {date}.


      | Order | Date | Amount | Status |
    - >-
      Procurement Activity Report


      Prepared on {date} by the Purchasing Department of {target}. It lists each order issued to {party} during the last
      completed purchase year of the {agreement}, in U.S. dollars.


      | Order | Date | Amount | Status |
    - >-
      Register of Purchase Orders


      {target}, account {reference}: {party}


      Every order of the period under the {agreement} is shown, with its status as of {date}.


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
    - >-
      Letter Agreement Regarding Term


      {date}


      {party}

      Attention: [General Counsel|Contracts Administration]


      Re: {agreement} (the "Agreement")


      {@salutation}


      As you know, the term of the Agreement is scheduled to end on {ends}. Further to our [recent
      discussions|conversation of {earlier}], {target} and {party_short} agree that it shall instead continue through
      {new_end}, upon the same commercial terms.


      The Agreement will not continue past the latter date except by a further writing that both of us sign.
      {@unchanged}


      Please evidence your agreement by signing and returning the enclosed copy of this letter.


      {@target_closes}


      AGREED:

      {@party_signs}
    - >-
      AMENDMENT TO AGREEMENT


      {party} and {target}, intending to be legally bound, hereby amend their {agreement} (the "Agreement") as of
      {date}.


      Section 1. Term. The date on which the term ends, presently {ends}, is changed to {new_end}, and the Agreement
      shall be read accordingly.


      Section 2. No Automatic Renewal. The term may be extended again only by a written instrument executed on behalf of
      each party. Neither the rendering nor the payment of an invoice shall operate as an extension.


      Section 3. Authority. Each party represents that this Amendment has been duly authorized.


      Section 4. Effect. {@unchanged}


      {@testimonium}


      {@party_signs}


      {@target_signs}
    - >-
      [MEMORANDUM OF EXTENSION|SUPPLEMENTAL AGREEMENT]


      Executed on {date} by {target} and {party}


      RECITALS


      A. The parties entered into the {agreement} (the "Agreement"), which by its terms runs until {ends}.


      B. Each party considers it to be in its interest that the Agreement run for a further period.


      AGREEMENT


      In consideration of their mutual promises, the parties extend the Agreement, without interruption, until the close
      of business on {new_end}. Neither is obliged to agree to another extension, and no other shall be effective unless
      reduced to writing and signed by both. {@counterparts}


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
    - >-
      Billing History by Contract


      Counterparty: {party}. Contract: {agreement}. Extracted from the general ledger of {target} on {date}; amounts in
      U.S. dollars.


      | Invoice | Date | Amount |
    - >-
      Register of Invoices


      Prepared on {date} by the Accounting Department of {target}. It lists the invoices rendered in recent months under
      the {agreement} with {party}.


      | Invoice | Date | Amount |
    - >-
      Account Activity Report


      {target}, account {reference}: {party}


      Invoices posted under the {agreement}, in order of date, as of {date}.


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
    - >-
      Results of Assignment Search


      {date}


      {@to_target}


      Re: U.S. Patent No. {patent}, "{invention}"


      {@salutation}


      In accordance with your instructions, we have caused a search to be made of the assignment records of the United
      States Patent and Trademark Office. As of today, those records show title to the above patent standing in the name
      of {owner}, by assignment from the inventors.


      {@no_liens} The maintenance fees that have fallen due have been paid.


      {@search_caveat} {@questions}


      Very truly yours,

      [signed] Registered Patent Attorney
    - >-
      ABSTRACT OF TITLE


      Order no. {reference}

      Requested by: {target}

      Records searched through: {date}


      1. Subject. United States Patent No. {patent}, for "{invention}."


      2. Source. The assignment database of the Patent and Trademark Office, searched by patent number [and by
      application number|and by name of assignee].


      3. Recorded Owner. The last recorded conveyance is an assignment of the inventors' entire interest to {owner},
      which is accordingly the recorded owner.


      4. Encumbrances. {@no_liens}


      5. Limitations. {@search_caveat}


      Certified to be a true abstract of the records examined.

      [signed] Abstractor
    - >-
      MEMORANDUM OF RECORD SEARCH


      To: General Counsel, {target}

      From: Intellectual Property Paralegal

      Date: {date}


      As part of our [periodic|continuing] review of the portfolio, I [today consulted|have checked] the Patent Office's
      assignment records for U.S. Patent No. {patent} ("{invention}").


      The recorded owner is {owner}. {@no_liens} The patent has not expired, and no maintenance fee is presently
      outstanding.


      {@search_caveat}


      A printout of the search has been placed in docket file {reference}. A certified copy can be ordered should you
      require one.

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
    - >-
      ASSIGNMENT OF LETTERS PATENT


      WHEREAS, {owner} (the "Assignor") is the owner of United States Patent No. {patent}, for "{invention}"; and


      WHEREAS, {target}, of {target_address} (the "Assignee"), is desirous of acquiring the same;


      NOW, THEREFORE, for Ten Dollars and other good and valuable consideration in hand paid, the Assignor does hereby
      assign and set over unto the Assignee, its successors and assigns, the whole right, title and interest in said
      patent, and in no other, to be held and enjoyed for the full term for which it was granted.


      {@further_assurances}


      Executed on {date}.


      {owner}

      By: [signed] {@officer}


      Acknowledged before me on the date aforesaid.

      [signed] Notary Public
    - >-
      [INTELLECTUAL PROPERTY|PATENT] TRANSFER AGREEMENT


      Assignor: {owner}

      Assignee: {target}

      Effective date: {date}


      1. Assigned Patent. The "Assigned Patent" is U.S. Patent No. {patent} ("{invention}"), including any reissue
      thereof.


      2. Conveyance. Assignor hereby irrevocably assigns the Assigned Patent to Assignee, with every right, title and
      interest therein, including all accrued causes of action. It retains every other patent that it holds.


      3. Consideration. Assignor acknowledges that it has received the agreed consideration in full.


      4. Covenants. {@further_assurances} Assignee shall bear all maintenance fees hereafter falling due.


      {@testimonium}


      {owner}

      By: [signed] {@officer}


      {@target_signs}
    - >-
      DEED OF ASSIGNMENT


      KNOW ALL PERSONS BY THESE PRESENTS, that {owner} ("Assignor"), for value received, hereby grants, assigns and
      conveys to {target} ("Assignee") full and exclusive ownership of the single patent identified below:


      U.S. Patent No. {patent}

      Title of invention: {invention}


      The conveyance includes all royalties hereafter payable, and all rights of enforcement, whenever the infringement
      may have occurred. Assignor reserves no license or other interest. {@further_assurances}


      This Deed binds Assignor's successors, and shall be governed by the laws of the State of [Delaware|New York].


      Signed and delivered on {date}.


      {owner}

      By: [signed] {@officer}

      Attest: [signed] Assistant Secretary

term_change:
  folder: Contracts/Amendments
  labels: [Amendment, Letter Agreement]
  forms: [docx, pdf]
  texts:
    - >-
      [AMENDMENT AS TO TERM|AMENDMENT TO AGREEMENT]


      THIS AMENDMENT is [made|entered into] as of {date} between {target} and {party}, the parties to the {agreement}
      (the "Agreement").


      WHEREAS, the parties [desire|wish] to align the term of the Agreement with their respective planning cycles, they
      agree as follows:


      1. The current term of the Agreement shall continue through, and shall end on, {new_end}.


      2. The provisions of the Agreement for its renewal, and for notice of non-renewal, shall apply to the term as so
      amended.


      3. {@unchanged} {@counterparts}


      {@target_signs}


      {@party_signs}
    - >-
      Letter Agreement Regarding Current Term


      {date}


      Reference is made to the {agreement} between {target} and {party}. This letter [records|confirms] our
      understanding that, notwithstanding the date therein provided, the term now in effect shall run until {new_end}.
      Upon that date the agreement shall renew in accordance with its provisions, unless notice to the contrary has
      been duly given as they require.


      {@unchanged}


      {@target_signs}


      {@party_signs}
