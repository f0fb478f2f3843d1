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


      {@file_stamp}
    - >-
      [Agreement to a change of owner|Approval of sale and contract transfer]


      Date: {date}

      From: {party}

      To: {target}

      Contract: {agreement}

      Buyer: {acquirer}


      1. Background. The owner of {target_short} proposes to sell it to the buyer named above. The contract named above
      would move to that buyer at closing.


      2. Consent. {party_short} agrees to that change of control and to that assignment.


      3. Waiver. {party_short} will not treat either step as a breach, and it gives up any right to terminate the
      contract over them.


      4. Limits. This document applies to this one contract and this one buyer. It does not change [prices, dates or any
      other term|anything else that the parties have agreed].


      5. Reliance. The buyer may rely on this document. The person signing has authority to bind {party_short}.


      {party}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Request for consent, countersigned|Please sign and return: consent to our sale]


      {date}


      {party}

      Attention: [Legal|Contracts Team]


      {@greeting}


      We have some news, which we ask you to keep confidential. {target} expects to be sold to {acquirer}. As part of
      the sale, our {agreement} with you would be assigned to the buyer. You would work with the same people as you do
      now.


      By signing below, you consent to the sale and to the assignment, and you waive any termination right that they
      would give you under that agreement. You are not agreeing to any other buyer, and no other contract is affected.


      [A scanned copy is fine.|You can sign electronically.] Please call me with any questions.


      {target}

      [signed] General Counsel


      We agree. Signed and returned on {date}.

      {party}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Reply to your consent request|Your letter about the planned sale]


      {date}


      {@to_target}


      {@greeting}


      Thank you for [your letter|the call] on {earlier}. Our [leadership team|legal and finance teams] reviewed your
      request, and the answer is yes.


      On behalf of {party}, I consent to the purchase of {target} by {acquirer}. I also consent to your assigning the
      {agreement} to that company. If the agreement would let us terminate for either reason, we waive that right.


      To be clear, we looked only at that agreement and that purchaser, and our consent goes no further. We are not
      charging a fee for it. You may share this letter with the purchaser and its lawyers.


      [Good luck with the closing.|We look forward to meeting the new team.]


      {@signoff}

      {party}

      [signed] {@officer}


      {@file_stamp}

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


      {@file_stamp}
    - >-
      [Name change notice|Update to our legal name]


      Date: {date}

      To: {target}

      Contract: {agreement}


      What changed? Our legal name was {former}. It is now {party}.


      Is this a new company? No. It is the same legal entity. There was no merger, sale or assignment.


      Do we need a new contract? No. Wherever the contract uses our old name, read it as the new one. Both sides keep
      the same rights and duties.


      What should you do? Please change the name in your [billing and contract systems|records] over the next {days}
      days. Our email addresses will switch soon, and the old ones will keep working.


      Who can help? Your usual contact can send you a copy of the state filing.


      {party}

      [signed] Corporate Secretary


      {@file_stamp}
    - >-
      [Acknowledgment of name change|Confirming a change of name]


      {target} and {party} sign this acknowledgment on {date} to keep their files accurate.


      1. {party_short} signed the {agreement} under the name {former}. It has since amended its formation documents to
      take the name {party}.


      2. It is still the same legal entity. Nothing has been assigned, and its ownership has not changed.


      3. From now on, both sides will use the new name on invoices, reports and notices. A document that uses the
      earlier name is still valid.


      4. This acknowledgment does not amend any other part of the agreement. [Each side will keep a copy with the
      original.|It may be signed electronically.]


      {@both_sign}


      {@file_stamp}
    - >-
      [Introducing {party_short}|New name, same team]


      {date}


      {@to_target}


      {@greeting}


      You have known us as {former}. [After a year of work on our brand|To better reflect what we do today], we have
      legally changed our name to {party}.


      You will see a new logo and a new website over the next few weeks. Behind them is the same legal entity, with the
      same people. Your {agreement} with us is not affected, and we remain responsible for everything that we promised
      in it.


      Please let your legal and accounting teams know, so that nobody is surprised by the name on our paperwork. [There
      is nothing to sign.|You do not need to reply.] Thank you for working with us.


      {@signoff}

      {party}

      [signed] [President|Chief Executive Officer]


      {@file_stamp}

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


      {@file_stamp}
    - >-
      [Change of notice address|Notice details update]


      Date: {date}

      From: {party}

      To: {target}

      Contract: {agreement}


      We are formally changing our address for notices under this contract. The change takes effect on the date above.


      Stop using: {old_address}


      Start using: {new_address}


      From now on, a notice is valid only if it goes to the new address. That is true whether you send it by mail, by
      courier or by hand. Please mark the envelope for our [General Counsel|Legal Department].


      This does not change how either of us pays or gets paid. You can keep sending routine questions to your usual
      contact by email. [No reply is needed.|Please update your contract system today.]


      {party}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Our legal team has moved|We have moved]


      {date}


      {@to_target}


      {@greeting}


      {party} has [opened a new head office|combined its offices in one building]. It is at {new_address}.


      Please treat this letter as our official notice of a new address under the {agreement}. Until now, you have sent
      notices to {old_address}. From today, a notice from {target} is effective only if you send it to the new office.
      One that goes anywhere else does not count.


      The front desk accepts deliveries on business days from [8|9] a.m. to 5 p.m. The rest of the agreement is
      unchanged. [Come and see us when you are in town.|Thank you for updating your files.]


      {@signoff}

      {party}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Action needed: update our notice address|Formal notice of new address]


      {date}


      To the legal team at {target}:


      I manage contracts for {party}, including our {agreement} with you. I am writing to give you formal notice of
      three things.


      1. Our address for notices is now {new_address}.


      2. It replaces {old_address}, along with any other address that we gave you before.


      3. Beginning with the date of this letter, only notices sent to the new address count under the agreement.


      We are sending a similar letter to everyone that we have a contract with. If another team at {target_short} sends
      notices for you, please [forward this to them|make sure that they see it]. Let me know if you have questions.


      {@signoff}

      {party}

      [signed] [Senior Counsel|Contracts Director]


      {@file_stamp}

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


      {@file_stamp}
    - >-
      [Notice of non-renewal|Contract notice: no renewal]


      Date: {date}

      From: {target}

      To: {party}, {party_address}

      How sent: [hand delivery|same-day courier] to that address, on the date above

      Contract: {agreement}


      1. Our decision. We are giving notice under {clause} that we do not want the contract to renew. We intend it to
      stop when the current term ends on {ends}.


      2. Until then. Both sides should continue to perform and to pay as usual. We are not claiming that {party_short}
      has done anything wrong.


      3. Afterward. Terms that are meant to outlast the contract will still apply. Please tell us within [two|three]
      weeks who will handle the handover on your side, and whether you want your confidential information returned or
      destroyed.


      {target}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Ending our agreement after this term|Our plans for the next term]


      {date}


      {party}

      {party_address}


      {@greeting}


      We have finished [our yearly review of contracts|planning next year's budget], and we have chosen not to continue
      the {agreement} beyond its current term. That term runs through {ends}.


      Please accept this letter as written notice of non-renewal from {target} under {clause} of the agreement. A
      courier is handing it to the address above today.


      I know that this may be disappointing. The decision reflects a change in our priorities and is no criticism of
      {party_short}. We want the last part of the term to go smoothly, and we will send you a short transition checklist
      soon. [I hope that we can work together again.|Thank you for your partnership.]


      {@signoff}

      {target}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Non-renewal of our contract|Notice under our agreement]


      {date}

      By hand, delivered on this date


      {party}

      Attention: General Counsel

      {party_address}


      {@greeting}


      I am counsel for {target}. This letter is about the {agreement} between our companies.


      The present term is scheduled to end on {ends}. As {clause} allows, {target_short} elects not to renew. Please do
      not plan, order or bill anything for a later term.


      We will send a final statement of account after the term ends. If you hold any of our property or data, please
      list it for us so that we can arrange its return. This notice does not waive any right that either side already
      has. [Please direct questions to me.|Our business team can help with practical questions.]


      {@signoff}

      {target}

      [signed] [General Counsel|Senior Counsel]


      {@file_stamp}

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


      {@file_stamp}
    - >-
      [Breach notice|Formal notice of breach]


      Date: {date}

      From: {party}

      To: {target}

      Contract: {agreement}


      What the contract requires. You agreed in {clause} to keep certain insurance in place.


      What happened. {@insurance_gap}


      Our position. {target_short} is in breach of the contract. This is our written notice of that breach.


      What we need. Buy or reinstate the coverage, with no gap if your insurer will allow it. Then send a current
      certificate to our [risk team|legal team], along with a short explanation of what went wrong.


      What comes next. If you do not fix this, we may use any remedy that the contract or the law gives us. We are not
      giving up any of them by writing first.


      {party}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Required insurance is not in place|Your insurance coverage]


      {date}


      {@to_target}


      {@greeting}


      Our risk team checks the insurance of every company that we work with [once a year|twice a year]. This time,
      {target} did not pass. {@insurance_gap}


      The coverage is not optional. It is required by {clause} of your {agreement} with {party}. By going without it,
      you have breached that agreement, and I am giving you notice of the breach.


      We value the relationship, but we cannot carry this risk for you. Please [call me this week|write back this week]
      with your plan, and send evidence of coverage as soon as it is bound. All of our rights and remedies are reserved.


      {@signoff}

      {party}

      [signed] [Director of Risk|General Counsel]


      {@file_stamp}
    - >-
      [Notice of default|Default under our agreement]


      {date}

      Sent by overnight courier


      {@to_target}


      {@greeting}


      This is a breach notice from {party}. {target} has broken the insurance terms in {clause} of the {agreement}.


      {@insurance_gap} We tried to sort this out informally with your account team, without success.


      To cure the breach, you need to:


      (a) get coverage that meets the agreement;

      (b) send us the certificate and the policy's declarations page; and

      (c) confirm in writing whether any incident took place while you were uninsured.


      We will keep performing for now. That does not mean that we accept the breach, and it does not limit what we may
      do later. [Please send this letter to your broker today.|Please treat this as urgent.]


      {party}

      [signed] {@officer}


      {@file_stamp}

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


      {@file_stamp}
    - >-
      [Claim and demand for payment|Formal demand]


      Date: {date}

      From: {party}

      To: {target}

      Contract: {agreement}


      What happened. {grievance}


      What you owe. We demand payment of {demanded}. That figure comes from our own records, and we will share the
      backup if you ask.


      Why the amount is not capped. Under {clause}, no limit on liability applies to a claim like this one.


      What to do now. Pay by wire within [15|30] days. Tell your insurers about this claim, and preserve all related
      documents. If we do not hear from you, we will start formal proceedings and ask for interest and costs too.


      This letter does not list every fact or right that we may rely on.


      {party}

      [signed] [General Counsel|Head of Litigation]


      {@file_stamp}
    - >-
      [Demand on behalf of {party_short}|Claim by our client {party_short}]


      {date}

      By courier


      {@to_target}


      Dear Counsel:


      Our firm represents {party}. Please send all further messages on this subject to us.


      Our client has a claim against {target} under their {agreement}. It describes the problem this way: "{grievance}"


      {party_short} demands {demanded} to cover its losses. We have read the agreement closely. Because of {clause},
      your liability for these losses is not capped.


      Our client would prefer to resolve this without a lawsuit and is willing to meet [in the next two weeks|this
      month]. If there is no payment or serious proposal by {later}, it has asked us to proceed. Please put a legal hold
      in place now. Our client waives nothing.


      Sincerely,

      [signed] Partner, outside counsel to {party}


      {@file_stamp}
    - >-
      [Request for payment of our losses|Unresolved claim]


      {date}


      {@to_target}


      {@greeting}


      Our teams [met|spoke] on {earlier} and did not reach a resolution, so I am putting our claim in writing.


      The facts are simple. {grievance}


      {target} is responsible for this under the {agreement}. The loss to {party} is {demanded}, and we demand that you
      pay it in full. You cannot point to a liability cap, because {clause} leaves this type of loss uncapped.


      We have worked together for some time, and I do not send this letter lightly. Please confirm by {later} that you
      will pay. After that date, I will hand the matter to outside counsel. We keep all of our rights in the meantime.


      {@signoff}

      {party}

      [signed] {@officer}


      {@file_stamp}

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


      {@order_scope}


      Delivery. We will ship to your [site|warehouse] in {city}, within [30|45|60] days. Standard ground freight is
      included. Please check each shipment when it arrives and tell us promptly about any damage.


      Payment. We invoice when we ship. Payment is due 30 days later.


      Terms. This order is placed under the {agreement}. Preprinted terms on a purchase order do not apply.


      {target}

      [signed] {@sales_title}


      {party}

      [signed] {@buying_title}


      {@file_stamp}
    - >-
      [Order confirmation|Confirmation of order] {reference}


      {date}


      {party}

      Attention: Purchasing


      {@greeting}


      Thank you for your order. {target} accepts it on the terms below and under the {agreement}.


      Product: {product}

      Quantity: {units} units

      Price per unit: {price}

      Total before tax: {total}


      {@order_scope}


      We expect to deliver to {address}, by {later}. We will email tracking details when the order leaves our dock. The
      price includes packing and freight, and our usual warranty applies. We will bill you on delivery, with payment due
      in [30|45] days.


      If anything here does not match your records, please tell us within five business days.


      {@signoff}

      {target}

      [signed] {@sales_title}


      {@file_stamp}
    - >-
      [Accepted quote|Signed quote] {reference}


      {target} prepared this quote for {party}. It became a binding order when both signed it on {date}.


      1. Goods. The order is for {units} units of our {product}, new and in standard packaging.


      2. Price. Each unit costs {price}, for a total of {total}. That is the net price after all discounts. Tax is
      extra.


      {@order_scope}


      3. Shipping. We will deliver to {party_short} in {city}, in [one shipment|up to three shipments] within [60|90]
      days. Risk of loss passes on delivery.


      4. Billing. Invoices are due in 30 days. Please quote the number above when you pay.


      5. Other terms. Everything else is covered by the {agreement}.


      {target}

      [signed] {@sales_title}


      {party}

      [signed] {@buying_title}


      {@file_stamp}
    - >-
      [Customer order|Product order] {reference}


      Ordered on: {date}

      Sold by: {target}

      Sold to: {party}

      Ship to: {address}

      Governing terms: {agreement}


      {party_short} agrees to buy, and {target_short} agrees to supply, the {product}. The quantity is {units} units at
      {price} each, which comes to {total}.


      {@order_scope}


      The goods will ship by ground within [four|six|eight] weeks, with freight prepaid. The customer may change the
      delivery day by calling at least three business days ahead. Any change to the product or quantity needs a new
      order.


      Payment is by ACH, net [30|45] days. We will add sales tax unless we have an exemption certificate on file.


      For {party}

      [signed] {@buying_title}


      For {target}

      [signed] {@sales_title}


      {@file_stamp}

minimum_amendment:
  folder: Commercial/Changes
  labels: [Amendment, Signed Amendment, Update]
  forms: [docx, pdf]
  texts:
    - >-
      [Amendment: minimum orders|Amendment to the purchase commitment]


      {target} and {party} make this amendment on {date}. It changes their {agreement}.


      1. New minimum. From {start} through {end}, {target_short} must place orders with {party_short} worth at least
      {minimum}. This minimum takes the place of the one in {clause}.


      2. What counts. An order counts if it is dated within that period. A canceled order does not count, no matter who
      cancels it.


      3. If orders are lower. {target_short} will pay {party_short} any difference between the minimum and the orders
      that count. Payment is due [45|60] days after the period ends.


      4. Nothing else changes. If this amendment and the agreement conflict, this amendment controls.


      {@both_sign}


      {@file_stamp}
    - >-
      [Letter amendment on order volume|Updated order commitment]


      {date}


      {@to_target}


      {@greeting}


      This letter records what {party} and {target} agreed about the {agreement}. It becomes an amendment when you sign
      below.


      The commitment in {clause} no longer applies. Instead, you will order at least {minimum} from us in the period
      that starts on {start} and ends on {end}.


      We will measure this by the value of the purchase orders that you place in the period, leaving out any that are
      canceled. If you end the period below the minimum, you will pay us the gap [within 60 days|within 45 days]. Extra
      orders do not carry over to another period.


      The rest of the agreement stays in effect.


      {party}

      [signed] {@officer}


      Agreed by {target}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Contract change form|Agreed change] {reference}


      Date: {date}

      Parties: {target} and {party}

      Contract being amended: {agreement}


      What is being replaced? The commitment in {clause}.


      What replaces it? {target_short} commits to place at least {minimum} in orders with {party_short}.


      Over what period? From {start} to {end}, including both days.


      How are orders counted? At their value before tax, on the day that they are placed. Canceled orders are left out.


      What if the total is less? {target_short} owes {party_short} the shortfall and must pay it [45|60] days after the
      period closes.


      Does anything else change? No. This form is a binding amendment, and all other terms continue.


      {@both_sign}


      {@file_stamp}
    - >-
      [Amendment on annual volume|Volume commitment amendment]


      Signed {date}


      {party} and {target} want one simple dollar target for the coming year. They amend their {agreement} this way.


      (a) The commitment in {clause} is deleted and replaced with this: "Between {start} and {end}, {target_short} will
      place orders with {party_short} that add up to {minimum} or more. An order that is later canceled is treated as if
      it was never placed."


      (b) If the orders add up to less, {target_short} must pay the remainder in cash. The parties agree that this is a
      fair price for the capacity that {party_short} sets aside.


      (c) Either side may ask the other for its order records [once a quarter|at any reasonable time].


      No other term is changed.


      {@both_sign}


      {@file_stamp}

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
    - >-
      {party_short} order history


      Exported from the {target} purchasing system on {date}. Vendor: {party}. Contract: {agreement}. All orders for the
      most recent commitment period are included.


      | Order no. | Order date | Value (USD) | Current state |
    - >-
      What we ordered from {party}


      Procurement pulled this list for {target} on {date}. It has one line for each purchase order under the {agreement}
      during the last measurement period, before tax.


      | PO | Date placed | Dollars | Result |
    - >-
      Vendor activity report


      Company: {target}. Vendor: {party}. Contract: {agreement}. Run on {date} for the latest twelve-month order period,
      with no filter on status.


      | Purchase order | Created | PO value | PO status |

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


      {@file_stamp}
    - >-
      [Letter extending our agreement|More time under our agreement]


      {date}


      {party}

      Attention: [Legal|Contracts Team]


      {@greeting}


      Our {agreement} is due to end on {ends}. As we discussed, both {target} and {party} would like to keep it going.


      This letter extends the term through {new_end}. The same terms will apply, and each of us keeps the rights that it
      has built up so far. To go past that date, we would both have to sign another written extension. Emails, invoices
      and continued work are not enough.


      If this is what you understood, please sign below and send a copy back to me. [Thank you for making this easy.|We
      are glad to be continuing.]


      {target}

      [signed] {@officer}


      Agreed on {date} by {party}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Contract change form|Agreed change] {reference}


      Date: {date}

      Parties: {target} and {party}

      Contract being amended: {agreement}


      What is changing? Only the length of the term.


      When was it going to end? On {ends}.


      When will it end now? On {new_end}, at the close of business.


      Will it renew after that? Not on its own. Another extension must be in writing and signed by both parties.


      Do fees or duties change? No. The contract applies to the extra period just as it did before, and neither side is
      releasing any right.


      When does this take effect? As soon as both parties have signed. This form then becomes part of the contract.
      [Each side should file it with the original.|A scanned signature is enough.]


      {@both_sign}


      {@file_stamp}
    - >-
      [Term extension|Extension amendment]


      Signed {date}


      {party} and {target} work together under the {agreement}. Its term runs out on {ends}. They want more time [while
      they consider a longer arrangement|to continue their work together], so they agree as follows.


      (a) The last day of the term is moved to {new_end}. Wherever the agreement mentions its term, it means the term as
      extended.


      (b) Each side will go on performing and invoicing in the usual way during the extension.


      (c) Neither side has promised a further extension. There will be one only if both sign a new document that says
      so.


      (d) The agreement is otherwise unchanged. The law that governs it governs this amendment too.


      {@both_sign}


      {@file_stamp}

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
    - >-
      {party_short} billing detail


      Exported from the {target} accounting system on {date}. Account: {party}. Contract: {agreement}. Each line is one
      invoice.


      | Invoice no. | Invoice date | Value (USD) |
    - >-
      Invoices under our contract with {party}


      Accounting pulled this list for {target} on {date}. It covers recent monthly invoices under the {agreement}. None
      has been voided or credited.


      | Number | Date issued | Dollars |
    - >-
      Account activity report


      Company: {target}. Account: {party}. Billed under: {agreement}. Run on {date} for the trailing year, invoices
      only.


      | Document | Posted | Invoice value |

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


      {@file_stamp}
    - >-
      [Assignment record check|Patent title report] {reference}


      Run on: {date}

      Requested by: {target}

      Source: USPTO assignment database


      Searched for: U.S. Patent No. {patent}

      What it covers: {invention}

      Recorded in the name of: {owner}

      Latest recorded document: assignment from the inventors

      Recorded security interests: none

      Maintenance fees: current


      About this report. We copy these details from the public database and check them against the images of the
      recorded documents. The USPTO records what people send it and does not decide who owns a patent. A new filing can
      take a few weeks to appear. This report is not legal advice.


      [signed] [Search Team Lead|Records Analyst]


      {@file_stamp}
    - >-
      [Results of your patent search|The ownership search that you ordered]


      {date}


      {@to_target}


      {@greeting}


      You asked us to look up who holds U.S. Patent No. {patent} ("{invention}"). We checked the Patent Office's
      assignment records this morning.


      They list {owner} as the current owner. That company took title from the named inventors, and we found no mortgage
      or other lien on file. We searched by both patent number and application number and got the same answer.


      Our search was limited to recorded U.S. documents. It did not cover foreign counterparts or court files. We can
      order certified copies if you want them, which usually takes [a week|ten days]. Our invoice will follow
      separately.


      {@signoff}

      [signed] Patent Search Manager


      {@file_stamp}
    - >-
      Patent file note: recorded title


      Date: {date}

      From: IP Paralegal

      To: General Counsel, {target}


      I am pulling the public assignment record for each patent in our files, one at a time. This note covers U.S.
      Patent No. {patent}. Its title is "{invention}."


      The USPTO's online record shows the owner as {owner}. The entry is complete and readable, and the inventors' names
      match the face of the patent. No lender has recorded an interest.


      I have reported only what the public record says. I did not compare it with our contracts. I saved [a PDF of the
      search|the abstract of title] in our docketing system under {reference}.


      [signed] IP Paralegal


      {@file_stamp}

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


      {@file_stamp}
    - >-
      [Transfer of patent|Patent transfer agreement]


      Date: {date}

      Current owner: {owner}

      New owner: {target}

      Being transferred: U.S. Patent No. {patent}

      What it covers: {invention}


      In return for payment that it has already received, the current owner hereby sells and assigns the patent above to
      the new owner. The transfer is complete and takes effect today. It includes all claims for earlier infringement
      and all future royalties.


      This document covers that one patent only. The current owner keeps the rest of its intellectual property.


      The current owner will hand over its file on the patent within [30|45] days. From today, the new owner pays the
      maintenance fees.


      {owner}

      [signed] {@officer}


      {target}

      [signed] {@officer}


      {@file_stamp}
    - >-
      [Assignment of one U.S. patent|Short-form patent assignment]


      {owner} owns U.S. Patent No. {patent}, which is titled "{invention}." {target} has agreed to buy it and has paid
      for it.


      By signing on {date}, {owner} hereby assigns its entire interest in that patent to {target}. This includes any
      reissue of the patent and the right to enforce it for past and future infringement. It does not include any other
      patent or application.


      The seller confirms that it has not sold or pledged the patent to anyone else. It will give reasonable help if
      {target_short} needs to prove its title, and {target_short} will cover the expense.


      {owner}

      [signed] {@officer}


      Signed in front of me in {city}, on {date}.

      [signed] Notary Public


      {@file_stamp}
    - >-
      [Letter assigning a patent|Patent sale and assignment]


      {date}


      {@to_target}


      {@greeting}


      We have received your payment, and this letter completes the sale.


      {owner} hereby assigns to {target} all rights, title and interest in U.S. Patent No. {patent} ("{invention}"). You
      now own it outright, along with any right to damages for infringement before today. We keep no license to it. Our
      other patents are not part of this sale.


      We promise that we had the right to make this assignment and that there are no liens on the patent. We make no
      promise about its validity. [Our patent counsel will send you the file.|We will forward any mail that we get about
      it.]


      {owner}

      [signed] {@officer}


      Accepted by {target}

      [signed] General Counsel


      {@file_stamp}

term_change:
  folder: Commercial/Changes
  labels: [Amendment, Signed Amendment, Update]
  forms: [docx, pdf]
  texts:
    - >-
      [Amendment: new renewal date|Moving our renewal date]


      On {date}, {target} and {party} agree to this change to their {agreement}.


      1. What changes. The term we are in now will end on {new_end}. We are moving the date to fit [both budgets|our
      yearly planning].


      2. What stays. The agreement still renews on its own, and either of us can still stop that in the way it
      describes. The notice period counts back from the new date.


      {@both_sign}


      {@file_stamp}
    - >-
      Change to the current term


      Date: {date}


      This is about the {agreement} between {party} and {target}. [Both teams|We both] want its renewal to fall at a better time of year.
      So the current term now lasts until {new_end}. The rules on renewal, and on how to opt out of it, are the same as
      before. Fees do not change.


      {@both_sign}


      {@file_stamp}
