# The papers about one contract or patent, in plain English.
# In a folded text, one blank line breaks a line and two end a paragraph.

consent:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Signed Letter, Form]
  forms: [docx, pdf]
  texts:
    - >-
      [Consent to sale and transfer|Our consent to your proposed sale]


      {date}


      {@to_target}


      {@greeting}


      You [told us|have let us know] that {acquirer} plans to buy {target}. You also plan to transfer our {agreement} to
      that buyer when the sale closes. You asked for our consent.


      {party} consents to both the sale and the transfer. We waive any right to end that agreement because of either
      one.


      This consent covers only the agreement and the buyer named above. [If you need it for another contract or another
      buyer, please ask us again.|It cannot be used for any other contract or buyer.] All other terms stay as they are.
      Please [tell us when the sale has closed|send us the new billing contacts after closing].


      {@signoff}

      {party}

      [signed] {@officer}

name_change:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Update]
  forms: [docx, pdf]
  texts:
    - >-
      [We have a new name|Our company name has changed]


      {date}


      {@to_target}


      {@greeting}


      {former} is now called {party}. The change is already on file with the state.


      Only the name is new. We are the same legal entity, with the same owners and the same tax ID. The {agreement}
      between us continues as written, and you do not need to sign anything.


      Please [update your records|ask your accounting team to update our record] and use the new name on future
      paperwork. We will still accept anything that arrives under the old one. Our bank account has not changed. [If
      anyone tells you that it has, call us before you send money.|We can send a new Form W-9 if you need one.]


      {@signoff}

      {party}

      [signed] {@officer}

address_change:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Update]
  forms: [docx, pdf]
  texts:
    - >-
      [New address for legal notices|Where to send notices from now on]


      {date}


      {@to_target}


      {@greeting}


      This is formal notice under the {agreement} between {party} and {target}.


      We have moved out of {old_address}. Starting today, send every notice under the agreement to:


      {party}

      Attention: Legal

      {new_address}


      A notice counts only if you send it to this new address. [Please do not rely on mail forwarding.|We no longer have
      staff at the old one.] Your day-to-day contacts, our phone numbers and our email addresses are the same. Please
      [pass this on to whoever manages your contracts|keep this letter with your copy of the agreement].


      {@signoff}

      {party}

      [signed] {@officer}

non_renewal:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Signed Letter]
  forms: [docx, pdf]
  texts:
    - >-
      [Notice that we will not renew|Non-renewal notice]


      {date}

      Delivered today by [hand|same-day courier]


      {party}

      Attention: Legal

      {party_address}


      {@greeting}


      {target} has decided not to renew its {agreement} with {party}. This letter is our notice under {clause} of that
      agreement. The current term ends on {ends}, and we do not want another term to follow.


      We will keep performing until then, and we ask you to do the same. [Our account lead will call you|We will be in
      touch] to plan the wind-down, including final invoices and the return of each side's materials.


      This was a business decision. We [appreciate the work that the {party_short} team has done with us|thank everyone
      at {party_short} for their help].


      {@signoff}

      {target}

      [signed] {@officer}

breach_notice:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Signed Letter]
  forms: [docx, pdf]
  texts:
    - >-
      [Notice of breach: insurance|Breach of your insurance obligation]


      {date}


      {@to_target}


      {@greeting}


      Under {clause} of the {agreement}, {target} must carry insurance. {@insurance_gap}


      That is a breach of the agreement, and this letter is formal notice of it from {party}.


      Please put the required coverage in place and have your broker send us a certificate. [It should show the insurer,
      the limits and the policy period.|We also need to know about any claim made while the coverage was not in place.]
      We would rather fix this than argue about it, but we reserve all of our rights. Continuing to work with you does
      not waive any of them.


      {@signoff}

      {party}

      [signed] {@officer}

demand:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Signed Letter]
  forms: [docx, pdf]
  texts:
    - >-
      [Demand for payment|Our claim against {target_short}]


      {date}


      {@to_target}


      {@greeting}


      I am writing for {party} about its {agreement} with {target}.


      {grievance}


      We have added up what this has cost us, and we demand {demanded}. Under {clause} of the agreement, no cap on
      liability applies to this kind of claim.


      Please pay within [20|30] days, or [have your lawyer call me|tell us in writing why you disagree]. In the
      meantime, keep every email, message and file that relates to this matter, and turn off automatic deletion. We
      reserve all of our rights, including the right to sue.


      {@signoff}

      {party}

      [signed] General Counsel

order_form:
  folder: Commercial/Orders and Billing
  labels: [Order, Form, Confirmation]
  forms: [docx, pdf]
  texts:
    - >-
      [Order form|Sales order] {reference}


      Date: {date}

      Seller: {target}, {target_address}

      Customer: {party}


      What you are buying. {target_short} will sell you {units} units of the {product}.


      What it costs. The price is {price} per unit. The order total is {total}, before sales tax.


      Delivery. We will ship to your [site|warehouse] in {city}, within [30|45|60] days. Standard ground freight is
      included. Please check each shipment when it arrives and tell us promptly about any damage.


      Payment. We invoice when we ship. Payment is due 30 days later.


      Terms. This order is placed under the {agreement}. Preprinted terms on a purchase order do not apply.


      {target}

      [signed] {@sales_title}


      {party}

      [signed] {@buying_title}

minimum_amendment:
  folder: Commercial/Changes
  labels: [Amendment, Signed Amendment, Update]
  forms: [docx, pdf]
  texts:
    - >-
      [Amendment: minimum orders|Amendment to the purchase commitment]


      {target} and {party} make this amendment on {date}. It changes their {agreement}.


      1. New minimum. From {start} through {end}, {target_short} must place orders with {party_short} worth at least
      {minimum}. This replaces the commitment in {clause} of the agreement.


      2. What counts. An order counts if it is dated within that period. A canceled order does not count, no matter who
      cancels it.


      3. If orders are lower. {target_short} will pay {party_short} any difference between the minimum and the orders
      that count. Payment is due [45|60] days after the period ends.


      4. Nothing else changes. If this amendment and the agreement conflict, this amendment controls.


      {@both_sign}

order_log:
  folder: Commercial/Orders and Billing
  labels: [Report, Export, Account Activity]
  forms: [xlsx]
  texts:
    - >-
      Purchase orders placed with {party}


      {target} ran this report on {date}. It shows every order that we placed under the {agreement} in the latest
      commitment period. Amounts are in U.S. dollars.


      | PO number | Placed on | Order value | Outcome |

extension:
  folder: Commercial/Changes
  labels: [Amendment, Signed Amendment, Update]
  forms: [docx, pdf]
  texts:
    - >-
      [Amendment: longer term|Agreement to extend the term]


      {target} and {party} make this amendment on {date}. It changes their {agreement}.


      1. New end date. The term was set to end on {ends}. It will now end on {new_end}.


      2. Same terms. Everything else in the agreement applies during the added time, including fees and how they are
      billed. [Work already under way continues without a break.|Neither side owes a fee for this extension.]


      3. No automatic renewal. The parties can extend the term again only in a document that both of them sign.


      4. Signing. Each person who signs has authority to do so. Electronic signatures count as originals.


      {@both_sign}

invoice_ledger:
  folder: Commercial/Orders and Billing
  labels: [Report, Export, Account Activity]
  forms: [xlsx]
  texts:
    - >-
      Invoice history: {party}


      {target} ran this report on {date}. It shows the last twelve months or so of invoices issued under the
      {agreement}. Amounts are in U.S. dollars, before tax.


      | Invoice number | Issued on | Billed |

register_extract:
  folder: Technology and IP/Patents
  labels: [Report, Record, Search Results]
  forms: [docx, pdf]
  texts:
    - >-
      [Patent ownership search|Title search results]: U.S. Patent No. {patent}


      Prepared for: Legal, {target}

      Search date: {date}

      Our file: {reference}


      What we did. We searched the USPTO's assignment records by patent number and followed the chain of title from the
      inventors forward.


      What we found. The recorded owner of U.S. Patent No. {patent}, titled "{invention}," is {owner}. The patent is in
      force and its maintenance fees are up to date. We saw no recorded lien.


      What this covers. We looked only at public records. We did not review private agreements, and we give no opinion
      on whether the patent is valid.


      [signed] [Senior Search Analyst|Patent Paralegal]

assignment:
  folder: Technology and IP/Patents
  labels: [Record, Signed Agreement, Form]
  forms: [docx, pdf]
  texts:
    - >-
      Patent assignment


      This assignment is dated {date}. It is from {owner} (Assignor) to {target} (Assignee).


      1. Transfer. Assignor hereby assigns to Assignee all of its right, title and interest in U.S. Patent No. {patent},
      titled "{invention}." That includes the right to sue and collect for past infringement. No other patent is
      transferred.


      2. Payment. Assignor has received the agreed price.


      3. Assignor's promises. Assignor owns the patent, has not pledged it and is free to transfer it. It will sign any
      further paper that Assignee reasonably needs, at Assignee's cost.


      4. Recording. Assignee may record this document with the USPTO.


      {owner}

      [signed] {@officer}


      Accepted by {target}

      [signed] General Counsel
