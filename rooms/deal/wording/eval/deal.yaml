# The papers that the whole deal shares, in plain English.
# In a folded text, one blank line breaks a line and two end a paragraph.

purchase_agreement:
  folder: Transaction
  labels: [Share Purchase Agreement, Signed Purchase Agreement]
  forms: [docx, pdf]
  texts:
    - >-
      Share Purchase Agreement


      This agreement is dated {date}. The parties are {buyer} (Buyer), {seller} (Seller) and {target} (the Company). The
      Company's main office is at {target_address}. Seller owns all of the Company's shares and wants to sell them.
      Buyer wants to buy them and to run the business itself. The parties agree to these terms.


      1. The deal


      1.1 Shares. At closing, Seller will sell Buyer every share of the Company, free of liens. From then on Buyer will
      control the Company.


      1.2 Business and contracts. Also at closing, the Company will assign its whole business and all of its contracts
      to Buyer. Buyer will take on the duties that arise under those contracts after closing.


      1.3 Price. Buyer will pay Seller {price} by wire at closing. Seller will send its wire instructions at least three
      business days ahead. Buyer may withhold any tax that the law requires it to withhold.


      1.4 Timing. The parties signed on {signing}. They will close on {closing} by exchanging signatures electronically,
      as long as the conditions in Section 4 are met.


      2. What Seller promises is true


      Seller represents and warrants that each statement in this Section 2 is true today and will be true at closing.


      2.1 Authority and ownership. Seller and the Company are properly formed and in good standing. Each has the power
      and the approvals to sign this agreement. Nobody else holds shares in the Company or a right to get any.


      2.2 Material contracts. The contract list in the data room shows what each contract is worth per year. A contract
      is a material contract if that list gives it an annual value of {threshold} or more.


      2.3 Restrictions. Part 1 of the disclosure schedule names every Company contract that has an exclusivity or
      non-compete term.


      2.4 Notices and demands. Part 2 of the disclosure schedule shows every breach notice and every demand that the
      Company has received.


      2.5 Accounts. The Company's accounts follow U.S. GAAP and fairly show its financial position. For each written
      demand against the Company, they hold a reserve for the full amount demanded.


      2.6 Patents. The Company alone owns each patent on the patent list in the data room.


      2.7 Performance. Every contract that the Company is still performing is in force. The Company has kept its
      commitments under each one, including those on pricing and minimum purchases.


      2.8 Complete records. The data room holds every consent, amendment, renewal and assignment that relates to the
      Company's contracts or patents.


      2.9 Taxes and employees. The Company has filed its tax returns and paid its taxes when due. It has paid its
      employees what it owes them and follows the employment laws that apply to it.


      3. Buyer's promises, and the time before closing


      3.1 Buyer. Buyer represents and warrants that it has authority to sign, that it will have the cash to pay the
      price, and that it is buying the shares for its own account.


      3.2 Business as usual. Until closing, the Company will operate as it normally does. It will not issue shares,
      borrow money, sell a major asset, or change or end a material contract unless Buyer agrees in writing.


      3.3 Access. Seller will give Buyer and its advisers reasonable access to the Company's people and records during
      business hours. What Buyer learns does not reduce its rights under this agreement.


      3.4 Filings and publicity. The parties will work together on any government filing. Neither will announce the deal
      until the other has approved the wording.


      4. Conditions to closing


      4.1 Consents. If a material contract needs the other party's consent to the share sale or to the assignment in
      Section 1.2, Seller must get that consent in writing. Each of those consents is a condition to closing. No consent
      has to be obtained for a smaller contract.


      4.2 Other conditions. A party need not close unless the other's representations are true in all material respects,
      the other has done what this agreement requires by then, and no law or court order blocks the deal.


      4.3 Waiver. Only the party that a condition protects can waive it, and only in writing.


      5. Who covers losses


      5.1 Indemnity. Seller will indemnify Buyer for losses caused by an untrue statement in Section 2 or by Seller's
      failure to perform. Buyer will do the same for Seller for its own statements and duties. Losses include reasonable
      legal fees.


      5.2 Limits. A party must bring a claim about a representation within [18|24] months after closing. Neither party
      has to pay more than the price. These limits do not apply to fraud.


      5.3 Outside claims. A party that wants to be indemnified for someone else's claim must tell the other promptly. It
      may not settle without the other's approval, which may not be unreasonably refused.


      6. Ending this agreement


      Buyer and Seller may end this agreement together in writing. Either may end it alone if closing has not happened
      90 days after the planned date, unless its own breach caused the delay. Ending it does not excuse an earlier
      deliberate breach.


      7. General terms


      7.1 Law and courts. [Delaware|New York] law governs. Any lawsuit must be filed in a state or federal court in that
      state. Each party gives up its right to a jury trial.


      7.2 Notices. Notices must be written and sent by hand or overnight courier to the recipient's main office, marked
      for its General Counsel.


      7.3 Everything else. This agreement and its schedules are the parties' whole deal. A change needs all three
      signatures. Each party pays its own advisers. If a court strikes one term, the rest still apply. The parties may
      sign separate copies, on paper or electronically.


      {buyer}

      [signed] Chief Executive Officer


      {seller}

      [signed] President


      {target}

      [signed] Chief Executive Officer

deal_minutes:
  folder: Company Records/Board
  labels: [Minutes, Meeting Notes]
  forms: [docx, pdf]
  texts:
    - >-
      {target}: minutes of a special board meeting


      The board met [by video|at {target_address}] on {date}. Every director attended and waived notice. The Chief
      Financial Officer and the General Counsel also joined. The only business was the proposed sale of the company.


      The offer. The General Counsel walked the board through the final draft of the purchase agreement. {buyer} will
      buy all of the company's shares from {seller} for {price}. At closing, the company will also assign its business
      and contracts to {buyer_short}. The plan is to sign on {signing} and close on {closing}.


      The other bidder. The Chief Executive Officer reminded the board that the company had been talking with {bidder}
      at the same time. Management had asked some counterparties to consent to a sale to that bidder. Those talks are
      over, and no deal with that bidder will go ahead.


      Discussion. The directors asked about the buyer's funding, its plans for employees and the indemnity terms. The
      Chief Financial Officer said that the buyer will pay cash. No director had a personal interest to declare.


      Decisions. The board voted unanimously to approve the sale to {buyer} and the purchase agreement. It authorized
      the Chief Executive Officer to sign, and the officers to take the steps needed to close.


      [signed] Corporate Secretary

disclosure_schedule:
  folder: Transaction
  labels: [Disclosure Schedule, Seller Disclosures]
  forms: [docx, pdf]
  texts:
    - >-
      Seller's Disclosure Schedule


      {seller} gives this schedule to {buyer} on {date}. It is part of the Share Purchase Agreement for {target} (the
      Company) and uses words the same way. Listing an item does not mean that it is material or that the Company is
      liable for anything.


      Part 1. Contracts that have an exclusivity or non-compete term (Section 2.3)


      | Other party | Contract | Contract date |


      Part 2. Breach notices and demands that the Company has received (Section 2.4)


      | Other party | Contract | Contract date | Date of notice |


      This schedule is confidential. It gives no rights to anyone outside the purchase agreement.


      {seller}

      [signed] President

contract_schedule:
  folder: Commercial
  labels: [Contract List, Contract Tracker]
  forms: [xlsx]
  texts:
    - >-
      {target}: contract list


      Legal Operations exported this list on {date}. Values are per year, in U.S. dollars, and come from Finance. Names
      appear as they were entered in our contract system.


      | Other party | Contract | Contract date | Value per year |

reserves:
  folder: Accounting/Close
  labels: [Reserve Detail, Report]
  forms: [xlsx]
  texts:
    - >-
      {target}: reserves for claims and disputed amounts


      This is what the general ledger held for each matter on {date}. The Controller prepared it. Amounts are in U.S.
      dollars. Booking a reserve does not mean that we accept a claim.


      | Other party | What it is for | Amount reserved |

patent_schedule:
  folder: Technology and IP/Patents
  labels: [Patent List, Report]
  forms: [xlsx]
  texts:
    - >-
      {target}: patent list


      Legal prepared this list of issued U.S. patents from the company's own files on {date}. It is the patent list that
      the purchase agreement refers to.


      | Patent number | Title | Held by | Licensee |
