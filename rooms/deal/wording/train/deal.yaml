# The papers that every room has once: the purchase agreement, its minutes and its schedules.
# In a folded text (>-), one blank line breaks the line and two start a paragraph.

purchase_agreement:
  folder: Corporate/Transaction
  labels: [Purchase Agreement, Agreement, Execution Version]
  forms: [docx, pdf]
  texts:
    - >-
      STOCK PURCHASE AGREEMENT


      THIS STOCK PURCHASE AGREEMENT (this "Agreement") is [made and entered into|entered into] as of {date}, by and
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


      3.3 Publicity. No party shall announce this Agreement without the approval of the others, except as required by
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


      Counsel reviewed the Board's fiduciary duties and summarized the proposed Stock Purchase Agreement, under which
      {buyer} would acquire all of the Company's equity for {price} and take an assignment of its business and
      contracts. Signing is scheduled for {signing} and closing for {closing}. After [full|extended] discussion, upon
      motion duly made and seconded, it was unanimously


      RESOLVED, that the sale to {buyer} is advisable and in the best interests of the Company, and that it be, and it
      hereby is, approved; and further


      RESOLVED, that the officers be, and each of them hereby is, authorized to execute and deliver the Stock Purchase
      Agreement and to take all action necessary to consummate it.


      {@adjournment}

disclosure_schedule:
  folder: Corporate/Transaction
  labels: [Disclosure Schedule, Schedule]
  forms: [docx, pdf]
  texts:
    - >-
      DISCLOSURE SCHEDULE


      This Disclosure Schedule is delivered by {seller} to {buyer} pursuant to the Stock Purchase Agreement dated {date}
      relating to {target} (the "Company"). Capitalized terms have the meanings given in that agreement. The inclusion
      of an item is not an admission of liability or of materiality.


      Part A. Contracts Containing Exclusivity or Non-Competition Covenants


      | Counterparty | Agreement | Dated |


      Part B. Notices of Breach and Demands Received by the Company


      | Counterparty | Agreement | Dated | Notice dated |


      {seller}

      By: [signed] President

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

reserves:
  folder: Finance/Accounts
  labels: [Reserves, Schedule, Report]
  forms: [xlsx]
  texts:
    - >-
      Schedule of Reserves for Claims and Contingencies


      {target}. Amounts accrued in the accounts as of {date}, by counterparty (unaudited).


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
