# The papers that every room has once: the purchase agreement, its minutes and its schedules.
# In a folded text (>-), one blank line breaks the line and two start a paragraph.

purchase_agreement:
  folder: Corporate/Transaction
  labels: [Purchase Agreement, Agreement, Execution Version]
  forms: [docx, pdf]
  texts:
    - >-
      EQUITY PURCHASE AGREEMENT


      THIS EQUITY PURCHASE AGREEMENT (this "Agreement") is [made and entered into|entered into] as of {date}, by and
      among {buyer} ("Buyer"), {seller} ("Seller"), and {target}, having its principal office at {target_address} (the
      "Company").


      WHEREAS, Seller owns all of the issued and outstanding shares or other equity interests of the Company (the
      "Shares"), and desires to sell them to Buyer; NOW, THEREFORE, in consideration of the mutual covenants herein
      contained, and intending to be legally bound, the parties agree as follows:


      ARTICLE I. PURCHASE AND SALE


      1.1 Sale of the Shares. Upon the terms and subject to the conditions hereof, at the Closing Seller shall sell to
      Buyer, and Buyer shall purchase, all of the Shares, free and clear of all liens.


      1.2 Assignment of the Business. At the Closing, immediately following the transfer of the Shares, the Company
      shall assign to Buyer its business and all of its contracts, and Buyer shall assume the obligations thereunder.


      1.3 Purchase Price. The aggregate purchase price is {price}, payable at the Closing by wire transfer of
      immediately available funds.


      1.4 Closing. This Agreement is signed on {signing}. The closing (the "Closing") shall take place by electronic
      exchange of documents at [10:00|9:00|11:00] a.m., Eastern Time, on {closing}, subject to Article IV.


      1.5 Material Contracts. "Material Contract" means each contract of the Company whose annual value, as shown in the
      contract schedule in the Data Room, is {threshold} or more. "Data Room" means the electronic data room maintained
      by Seller for this transaction.


      ARTICLE II. REPRESENTATIONS AND WARRANTIES OF SELLER


      Seller represents and warrants to Buyer, as of the date hereof and as of the Closing, as follows:


      2.1 Organization; Authority. Each of Seller and the Company is duly organized, validly existing and in good
      standing, and has full power and authority to execute, deliver and perform this Agreement.


      2.2 Restrictive Covenants. The Disclosure Schedule lists every contract of the Company that contains an
      exclusivity or non-competition covenant.


      2.3 Notices and Demands. The Disclosure Schedule lists every notice of breach and every written demand that the
      Company has received under any contract.


      2.4 Financial Statements; Reserves. The Company's financial statements have been prepared in accordance with GAAP,
      consistently applied, and its accounts reserve in full for the amount claimed in each written demand made upon it.


      2.5 Patents. The Company is the sole owner of each patent listed in the patent schedule, either as original owner
      or by a written assignment signed by the owner of record, whether or not that assignment has been recorded.


      2.6 Status of Contracts. Each contract under which the Company is performing or invoicing is in full force and
      effect. The Company has met its commitments thereunder, including all minimum purchase and pricing commitments,
      and each notice of non-renewal given by it was validly given.


      2.7 Completeness. True and complete copies of all consents, waivers, amendments, renewals and assignments relating
      to the Company's contracts and patents have been placed in the Data Room.


      2.8 Taxes. The Company has timely filed all material tax returns and has paid all taxes shown as due thereon.


      ARTICLE III. COVENANTS


      3.1 Conduct of Business. Until the Closing, Seller shall cause the Company to conduct its business in the ordinary
      course consistent with past practice, and shall afford Buyer reasonable access to its books and records.


      3.2 Efforts. Seller shall use [reasonable best|commercially reasonable] efforts, at its own expense, to obtain the
      consents described in Section 4.1.


      3.3 No Solicitation. Until the Closing, neither Seller nor the Company shall solicit or entertain any proposal
      from another person to acquire the Company.


      3.4 Publicity. No party shall announce this Agreement without the approval of the others, except as required by
      law.


      ARTICLE IV. CONDITIONS TO CLOSING


      4.1 Required Consents. It is a condition to Buyer's obligation to close that each consent or waiver required under
      a Material Contract by reason of the sale of the Shares to Buyer, or the assignment of that contract to Buyer,
      shall have been obtained in a writing signed by the counterparty. No consent need be obtained under a contract
      that is not a Material Contract.


      4.2 Other Conditions. The obligation of each party to close is further conditioned upon the accuracy in all
      material respects of the other's representations, the performance of its covenants, the expiration of any
      applicable antitrust waiting period, and the absence of any order restraining the Closing.


      ARTICLE V. INDEMNIFICATION; TERMINATION


      5.1 Indemnification. Seller shall indemnify and hold harmless Buyer from all losses arising out of any breach of
      Seller's representations or covenants. The representations shall survive the Closing for [twelve (12)|fifteen
      (15)|eighteen (18)] months.


      5.2 Termination. This Agreement may be terminated before the Closing by mutual written agreement, or by Buyer or
      Seller upon a material breach by the other that remains uncured thirty (30) days after written notice.


      ARTICLE VI. MISCELLANEOUS


      6.1 Governing Law. This Agreement shall be governed by the laws of the State of [Delaware|New York], without
      regard to conflict-of-laws principles. EACH PARTY IRREVOCABLY WAIVES TRIAL BY JURY.


      6.2 Entire Agreement. This Agreement, with its schedules, constitutes the entire agreement of the parties, may be
      amended only by a signed writing, and may be executed in counterparts. Each party shall bear its own expenses.


      {@testimonium}


      {buyer}

      By: [signed] Chief Executive Officer


      {seller}

      By: [signed] President


      {@target_signs}
    - >-
      EQUITY PURCHASE AGREEMENT


      Dated as of {date}


      This Equity Purchase Agreement is among {seller} (the "Seller"), {target}, of {target_address} (the "Company"),
      and {buyer} (the "Buyer"). The Seller is the record and beneficial owner of all outstanding capital stock or other
      equity of the Company (the "Shares"), and the governing body of each party has approved the transactions described
      below. Accordingly, for good and valuable consideration, the parties hereby agree:


      Section 1. Definitions. "Data Room" means the virtual data room opened to the Buyer and its advisors. "Contract
      Schedule" and "Patent Schedule" mean the schedules of contracts and of patents posted therein. "Disclosure
      Schedule" means the schedule delivered by the Seller concurrently herewith. "Material Contract" means any contract
      to which the Contract Schedule ascribes an annual value of {threshold} or more. "Signing Date" means {signing}.


      Section 2. The Transactions. (a) At the Closing the Seller shall sell, convey and deliver all of the Shares to the
      Buyer, free of any encumbrance. (b) Also at the Closing, the Company shall transfer and assign its business,
      including each of its contracts, to the Buyer, which shall assume and thereafter perform them.


      Section 3. Consideration. In full payment for the Shares, the Buyer shall pay the Seller {price} in cash at the
      Closing, to an account designated not less than [two (2)|three (3)|five (5)] business days beforehand. The Buyer
      may withhold any amount that applicable tax law requires it to withhold.


      Section 4. The Closing. The consummation of the transactions (the "Closing") shall occur on {closing} at the
      offices of the Buyer's counsel in [New York, New York|Chicago, Illinois|Wilmington, Delaware], provided that the
      conditions in Section 8 have been satisfied or waived. The Seller shall then deliver instruments of transfer for
      the Shares, an instrument of assignment and assumption, and the resignations of such directors as the Buyer may
      specify.


      Section 5. Representations of the Seller. The Seller represents and warrants that the following are true and
      correct on the Signing Date and will be so at the Closing:


      (a) Existence and Power. The Company validly exists under the laws of its jurisdiction of organization. This
      Agreement has been duly authorized, and is the legal, valid and binding obligation of the Seller and the Company.


      (b) Exclusivity. No contract of the Company contains a grant of exclusivity or a covenant not to compete, other
      than those enumerated in the Disclosure Schedule.


      (c) Claims. The Company has received no notice of breach or default, and no written demand, other than those
      enumerated in the Disclosure Schedule.


      (d) Accounts. The Company's accounts fairly present its financial condition, and include for each written demand a
      reserve of not less than the full sum demanded.


      (e) Intellectual Property. The Company owns every patent on the Patent Schedule. Where another person appears as
      owner of record, that person has executed a written assignment of the patent to the Company, and such an
      assignment satisfies this paragraph although not yet recorded.


      (f) Contracts. Every contract that the Company continues to perform is in force and has not expired. The Company
      has satisfied its commitments under each, including those as to price and minimum volume, and every notice by
      which it has declined a renewal was effective.


      (g) Data Room. The Data Room contains every consent, amendment, renewal, extension and assignment that affects a
      contract or patent of the Company.


      (h) Compliance. The Company holds the permits that its business requires, and is delinquent in no tax return or
      payment.


      (i) Brokers. No broker or finder is entitled to any fee from the Company in connection with this Agreement.


      Section 6. Representations of the Buyer. The Buyer represents and warrants that it has duly authorized this
      Agreement, that it will have sufficient funds at the Closing, and that it is acquiring the Shares for investment
      and not with a view to their distribution.


      Section 7. Interim Covenants. Pending the Closing, the Company shall carry on its business in the ordinary course
      and shall not, without the Buyer's approval, issue equity, incur debt for borrowed money, or amend or terminate a
      Material Contract. The parties shall cooperate in making all required governmental filings.


      Section 8. Conditions Precedent. The Buyer shall not be obligated to close unless (a) the counterparty to each
      Material Contract has signed every consent or waiver that such contract requires for the sale of the Shares to the
      Buyer or for its assignment to the Buyer; (b) the Seller's representations are true in all material respects; and
      (c) no injunction prohibits the Closing. Contracts other than Material Contracts require no consent for purposes
      of this Agreement.


      Section 9. Indemnity. From and after the Closing, the Seller shall defend and indemnify the Buyer against any loss
      resulting from an inaccuracy in Section 5, if a claim is made within [eighteen (18)|twenty-four (24)] months. The
      Buyer's rights shall not be limited by any investigation that it has made.


      Section 10. Termination. Either the Buyer or the Seller, if not itself in material breach, may terminate this
      Agreement should the Closing not have occurred within [sixty (60)|ninety (90)] days after the date fixed in
      Section 4.


      Section 11. General. Notices shall be in writing and delivered by hand or by nationally recognized courier. This
      Agreement supersedes all prior understandings and confers no rights upon third parties. It shall be construed
      under Delaware law, and the parties submit to the exclusive jurisdiction of the Delaware Court of Chancery. Each
      party shall be entitled to specific performance.


      {@testimonium}


      SELLER: {seller}

      By: [signed] Chief Executive Officer


      COMPANY: {@target_signs}


      BUYER: {buyer}

      By: [signed] President

deal_minutes:
  folder: Corporate/Minutes
  labels: [Minutes, Board Minutes, Resolutions]
  forms: [docx, pdf]
  texts:
    - >-
      MINUTES OF A SPECIAL MEETING OF THE BOARD


      {target}

      {date}


      A special meeting of the Board of {target} (the "Company") was held [at the Company's offices|by videoconference]
      on {date}, notice having been duly given or waived. All members were present. The General Counsel acted as
      Secretary.


      The Chair reviewed the sale process. The Company and {seller} had held discussions in parallel with {buyer} and
      with {bidder}, and had approached certain counterparties for their consent to a sale to the latter. The
      discussions with {bidder} have ended, and no transaction with it will proceed.


      Counsel reviewed the Board's fiduciary duties and summarized the proposed Equity Purchase Agreement, under which
      {buyer} would acquire all of the Company's equity for {price} and take an assignment of its business and
      contracts. Signing is scheduled for {signing} and closing for {closing}. After [full|extended] discussion, upon
      motion duly made and seconded, it was unanimously


      RESOLVED, that the sale to {buyer} is advisable and in the best interests of the Company, and that it be, and it
      hereby is, approved; and further


      RESOLVED, that the officers be, and each of them hereby is, authorized to execute and deliver the Equity Purchase
      Agreement and to take all action necessary to consummate it.


      {@adjournment}
    - >-
      ACTION OF THE BOARD AT A SPECIAL MEETING


      The Board of {target} (the "Company") convened [by telephone|at {target_address}] on {date}. A quorum was present
      throughout, and outside counsel and the Company's financial advisor attended by invitation.


      1. Status of Negotiations. The financial advisor reported that the parallel negotiations with {bidder} had been
      terminated. Counsel noted that some third-party consents had been solicited in contemplation of a sale to that
      bidder. {buyer} is now the sole prospective purchaser.


      2. Terms. Counsel described the Equity Purchase Agreement among the Company, {seller} and {buyer}, a draft of
      which had been circulated. It provides for a cash price of {price}, for signing on {signing}, and for closing on
      {closing}, when the Company's business and contracts will also be assigned to the purchaser.


      3. Deliberation. The members questioned the advisors about [certainty of financing|the treatment of employees|the
      indemnification provisions]. Each confirmed having no personal interest in the purchaser. Whereupon it was,
      without dissent,


      RESOLVED, that the sale of the Company to {buyer} on the terms presented is hereby authorized and approved; and


      FURTHER RESOLVED, that all acts heretofore taken by the officers in furtherance of that sale are hereby ratified
      and confirmed.


      {@adjournment}

disclosure_schedule:
  folder: Corporate/Transaction
  labels: [Disclosure Schedule, Schedule]
  forms: [docx, pdf]
  texts:
    - >-
      DISCLOSURE SCHEDULE


      This Disclosure Schedule is delivered by {seller} to {buyer} pursuant to the Equity Purchase Agreement dated
      {date} relating to {target} (the "Company"). Capitalized terms have the meanings given in that agreement. The
      inclusion of an item is not an admission of liability or of materiality.


      Part A. Contracts Containing Exclusivity or Non-Competition Covenants


      | Counterparty | Agreement | Dated |


      Part B. Notices of Breach and Demands Received by the Company


      | Counterparty | Agreement | Dated | Notice dated |


      {seller}

      By: [signed] President
    - >-
      SELLER'S DISCLOSURE SCHEDULE


      to the Equity Purchase Agreement among {seller}, {target} and {buyer}, dated as of {date}


      The following disclosures qualify the Seller's representations and warranties. Headings are for convenience only.
      Nothing herein admits, to any third party, that a breach has occurred or that any sum is owed.


      Schedule 1. Exclusivity and Non-Competition. The contracts of the Company that grant exclusivity or restrict
      competition are the following:


      | Counterparty | Agreement | Dated |


      Schedule 2. Notices and Demands. The notices of breach and written demands that the Company has received are the
      following:


      | Counterparty | Agreement | Dated | Notice dated |


      Delivered on behalf of {seller}

      By: [signed] General Counsel

contract_schedule:
  folder: Contracts
  labels: [Contract Schedule, Schedule]
  forms: [xlsx]
  texts:
    - >-
      Contract Schedule of {target}


      Prepared by the Office of the Controller as of {date}. Annual values are stated in U.S. dollars, and
      counterparties are named as they appear in the Company's records.


      | Counterparty | Agreement | Dated | Annual value |
    - >-
      Schedule of Contracts


      {target}, as of {date}. Compiled by the Legal and Finance Departments for the data room. Annual value is the
      yearly amount paid or received, rounded to the nearest thousand dollars.


      | Counterparty | Agreement | Dated | Annual value |

reserves:
  folder: Finance/Accounts
  labels: [Reserves, Schedule, Report]
  forms: [xlsx]
  texts:
    - >-
      Schedule of Reserves for Claims and Contingencies


      {target}. Amounts accrued in the accounts as of {date}, by counterparty (unaudited).


      | Counterparty | Matter | Reserve |
    - >-
      Accrued Loss Contingencies


      General ledger detail of {target} at {date}, prepared by the Controller. Each line shows the entire reserve
      carried for the matter.


      | Counterparty | Matter | Reserve |

patent_schedule:
  folder: Intellectual Property
  labels: [Patent Schedule, Schedule]
  forms: [xlsx]
  texts:
    - >-
      Patent Schedule of {target}


      Issued United States patents owned by the Company, as compiled by the Legal Department as of {date}.


      | Patent | Invention | Owner | Licensed to |
    - >-
      Schedule of Owned Patents


      The patents that {target} holds, with outbound licenses, according to its records at {date}.


      | Patent | Invention | Owner | Licensed to |
