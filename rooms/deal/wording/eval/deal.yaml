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
    - >-
      Agreement to Buy the Shares of {target}


      Date: {date}

      Buyer: {buyer}

      Seller: {seller}

      Company: {target}, {target_address}


      1. What is being sold


      1.1 The shares. Seller is selling, and Buyer is buying, 100% of the Company's shares. They will pass at closing
      with no liens on them.


      1.2 The business. Buyer wants to hold the business directly. So, as part of the same closing, the Company will
      assign that business and each of its contracts to Buyer. Buyer will perform those contracts from then on.


      1.3 The price. The price is {price}, paid in cash at closing. It will not be adjusted for cash, debt or working
      capital.


      2. When and how we close


      2.1 Dates. The signing date is {signing}. The closing date is {closing}, unless Buyer and Seller pick another in
      writing.


      2.2 Deliveries. At closing, Seller will hand over the share certificates, signed stock powers, a Form W-9 and the
      directors' resignations. The Company will sign an assignment of its business and contracts. Buyer will wire the
      price.


      3. What must happen first


      3.1 Which contracts are material. The Company has posted a contract list in the data room. Any contract shown
      there with an annual value of at least {threshold} is a material contract.


      3.2 Consents. Some contracts require consent to a change of control or an assignment. Buyer does not have to close
      until it has every such consent that a material contract requires for this sale, signed by the other party. Each
      one is a separate closing condition. Contracts below that value need no consent for closing.


      3.3 Other conditions. Buyer also does not have to close if a statement in Section 4 is materially untrue or Seller
      has not kept its promises in Section 6. Seller does not have to close if a statement in Section 5 is materially
      untrue. Nobody has to close while a court order forbids it.


      4. Seller's representations and warranties


      Seller represents and warrants the following to Buyer, both at signing and at closing.


      4.1 The basics. The Company validly exists. Seller owns all of its shares, and there are no options or warrants.
      This agreement has been properly approved and binds Seller and the Company.


      4.2 Financial statements. The financial statements given to Buyer were prepared under U.S. GAAP and are accurate
      in all material respects. The Company has fully reserved in its accounts for every demand made on it in writing.


      4.3 Exclusivity and non-competes. If a contract of the Company includes an exclusivity or non-compete term, it
      appears in Part 1 of the disclosure schedule.


      4.4 Breach notices and demands. If the Company has received a notice of breach or a demand, it appears in Part 2
      of the disclosure schedule.


      4.5 Contracts. The Company is not working under any contract that has stopped being in force. It has done
      everything that its contracts commit it to do, including on price and volume.


      4.6 Intellectual property. The patents on the Company's patent list belong to the Company and to nobody else.


      4.7 The data room. Seller has posted all consents, amendments, renewals and assignments for the Company's
      contracts and patents. There are no others.


      4.8 Compliance. The Company has the permits that it needs, is current on its taxes and payroll, and follows the
      law in all material respects.


      5. Buyer's representations and warranties


      Buyer represents and warrants that it validly exists, that it has approved this agreement, and that it does not
      need financing to close. It understands that the shares are not registered under securities laws.


      6. Between signing and closing


      6.1 Running the Company. Seller will keep the Company running in its usual way. Without Buyer's written approval,
      the Company will not pay a dividend, take on debt, raise pay outside its normal cycle or give up a right under a
      material contract.


      6.2 Cooperation. Seller will answer Buyer's reasonable questions and will ask for the consents described in
      Section 3.2 at its own cost. It will tell Buyer promptly if it learns that something in Section 4 is wrong.


      6.3 Employees. For one year after closing, Buyer will not cut the base pay of Company employees who stay. This
      does not guarantee anyone a job.


      7. If something goes wrong


      7.1 Indemnity. Buyer and Seller will each repay the other for losses, including reasonable attorneys' fees, that
      come from its own inaccurate representation or broken promise. Buyer can claim even if its review of the data room
      turned up the problem.


      7.2 Time and amount. Representations survive for [18|24] months after closing. Except for fraud, a party's total
      liability is limited to the price.


      7.3 Walking away. If closing has not taken place within 120 days after the closing date in Section 2.1, Buyer or
      Seller may terminate by notice. A party that caused the delay may not.


      8. Other terms


      8.1 Confidentiality. Each party will keep these terms private, except from its advisers and from those whose
      consent it needs, or as the law requires.


      8.2 Costs. Everyone bears their own costs. Buyer and Seller will split any transfer tax equally.


      8.3 Disputes. The law of [Delaware|New York] applies, and only the courts located there may hear a dispute. A
      court may order a party to perform.


      8.4 Notices and changes. A notice takes effect when it reaches the recipient's General Counsel in writing. A
      change or waiver works only if the party that it affects signs it. This agreement replaces all earlier discussions
      and term sheets.


      {buyer}

      [signed] President


      {seller}

      [signed] Chief Executive Officer


      {target}

      [signed] Chief Financial Officer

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
    - >-
      Board meeting to approve the sale of {target}


      Date: {date}

      Present: all directors, with the Chief Executive Officer, the General Counsel and outside counsel


      1. Purpose. The Chair confirmed a quorum. The directors had received the purchase agreement and a summary ahead of
      time. Outside counsel reviewed their fiduciary duties.


      2. How we got here. The company negotiated in parallel with {buyer} and {bidder}. To save time, it sought some
      contract consents for a possible sale to the second of them. The talks with {bidder} have now ended without an
      agreement.


      3. Terms. {seller} will sell all of the shares to {buyer_short} for {price} in cash. The company's business and
      contracts will be assigned to {buyer_short} at the same time. Signing is set for {signing} and closing for
      {closing}.


      4. Questions. The directors discussed the price, the closing conditions and how to tell employees. They also
      considered staying independent and concluded that the sale is the better choice.


      5. Vote. All directors voted to approve the sale to {buyer}. Any officer may sign the purchase agreement and
      related papers, with minor changes that the General Counsel accepts.


      The meeting then ended.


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
    - >-
      Disclosure schedule for the sale of {target}


      Delivered on {date} by {seller} to {buyer}


      How to read this. The purchase agreement calls for the two lists below. Each entry only identifies a document, so
      please read the document itself for its terms. Nothing here admits a breach or a debt to anyone.


      Part 1. The Company is a party to these contracts with exclusivity or non-compete terms.


      | Who it is with | Contract name | Signed on |


      Part 2. The Company has received these breach notices and demands.


      | Who sent it | Contract name | Signed on | Notice sent on |


      Seller may not add to this schedule after signing unless Buyer agrees.


      {seller}

      [signed] General Counsel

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
    - >-
      Contracts of {target} and their annual value


      Updated {date} by Legal and Finance. This is the contract list that the purchase agreement refers to. Each value
      is what we bill or spend in a year, to the nearest $1,000.


      | Who it is with | Contract name | Signed on | Yearly value |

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
    - >-
      Claims reserve detail for {target}


      Balances on {date}, in U.S. dollars. Each line is the whole reserve for that matter. Accounting reviews this sheet
      with Legal at each close.


      | Name | Description | Reserve balance |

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
    - >-
      Patents owned by {target}


      Our IP team updated this patent list on {date} for the data room. It covers issued U.S. patents and leaves out
      pending applications.


      | Number | What it covers | Owned by | Licensed out to |
