# The phrases that papers draw on, in plain English.
# In a folded text, one blank line breaks a line and two end a paragraph.

invention:
  - >-
    [Method|System|Apparatus] for [balancing loads across|detecting faults in|scheduling maintenance of|remotely
    calibrating|reducing power use in] [networked sensors|battery modules|conveyor drives|cooling units|metering
    pumps|wireless gateways]
  - >-
    [Self-aligning|Corrosion-resistant|Tamper-evident|Foldable|Vibration-damped] [cable connector|valve housing|mounting
    assembly|container closure|sensor enclosure]
  - >-
    [Adaptive|Secure|Distributed|Low-latency] [routing|indexing|compression|synchronization] of [telemetry
    data|transaction records|image streams]

product:
  - >-
    [compact|heavy-duty|wireless|rack-mount|outdoor|portable|dual-channel] [barcode reader|flow meter|control
    panel|signal booster|label printer|power module|data logger|access terminal|temperature probe]

reserve_purpose:
  - >-
    [Disputed|Contested] [amount|claim|sum]
  - >-
    [Contract|Commercial|Pending|Counterparty] [claim|dispute]
  - >-
    [Claim under review|Possible settlement|Open legal matter|Estimated claim cost]

claim_of_confidentiality:
  - >-
    [One of your managers|An employee of {target_short}] sent our confidential [business plan|cost data|customer list]
    to an outside company without our permission. We have since lost business because of it.
  - >-
    {target_short} left our confidential [technical files|financial forecasts] in a folder that anyone on the internet
    could open. We had to investigate and to notify the people affected.
  - >-
    {target_short} used information that we shared in confidence to [pitch for other work|plan a project of its own]. We
    never agreed to that use.

claim_of_infringement:
  - >-
    Materials that {target_short} gave us infringe another company's [patent|copyright]. We had to stop using them and
    pay for a replacement.
  - >-
    {target_short} has used our [trademarks|software|designs] in ways that we never licensed. That use infringes our
    rights, and it went on after we objected.
  - >-
    A rights holder accused us of infringement because we used what {target_short} provided. We paid for a license and
    for lawyers to resolve it.

claim_of_indemnity:
  - >-
    A third party sued us over something that {target_short} did under the agreement. We asked you to defend and
    indemnify us, and you did neither.
  - >-
    We settled an outside claim caused by [your staff|your subcontractor]. {target_short} must indemnify us for the
    settlement and our legal fees, but it has paid nothing.
  - >-
    We sent {target_short} a third-party claim that its indemnity covers. You turned it down, so we paid for the defense
    ourselves.

claim_of_misconduct:
  - >-
    {target_short} staff knowingly gave us false [activity|compliance] reports for several months. We relied on them and
    lost money as a result.
  - >-
    {target_short} deliberately stopped performing so that it could move its people to other work. We had to arrange a
    substitute at our own cost.
  - >-
    {target_short} ignored repeated written warnings and destroyed [records|property] that it held for us. We consider
    that gross negligence or worse.

insurance_gap:
  - >-
    Your broker told us that the policy you bought to meet this requirement has lapsed and has not been replaced.
  - >-
    We have asked [twice|three times] for proof of that coverage and have received none. We now understand that it is
    not in place.
  - >-
    We learned on {earlier} that the required coverage was canceled. You did not tell us, and you have not shown us a
    new policy.

to_target:
  - >-
    {target}

    Attention: [Legal|General Counsel|Contracts Team]

    {target_address}

greeting:
  - >-
    [Dear Colleagues:|Hello,|Good morning,|Good afternoon,]

signoff:
  - >-
    [Sincerely|Regards|Best regards],

officer:
  - >-
    [General Counsel|Chief Operating Officer|Chief Financial Officer|VP, Legal|President|VP, Business Operations]

sales_title:
  - >-
    [VP, Sales|Sales Director|Head of Sales Operations]

buying_title:
  - >-
    [Purchasing Manager|Head of Sourcing|Procurement Lead]

both_sign:
  - >-
    {target}

    [signed] {@officer}


    {party}

    [signed] {@officer}

mail_signoff:
  - >-
    [Thanks|Best|Many thanks|Talk soon],

team:
  - >-
    [customer support|engineering|operations|sales|finance|marketing]

project:
  - >-
    [new laptops and monitors|a warehouse lighting upgrade|a new expense system|meeting room upgrades|a website
    redesign|new test equipment|a network refresh]

mail_footer:
  - >-
    This email is meant only for the people it was sent to. If it reached you by mistake, please [tell the sender and
    delete it|let us know and do not forward it].
  - >-
    {target}, {target_address}. I sometimes send email outside normal hours. Please reply when it suits you.
  - >-
    Internal to {target_short}. Please check with [the sender|Legal] before you share this message or its contents with
    anyone outside the company.

file_stamp:
  - >-
    Filing note: this copy is kept by [Legal Operations|the records team] at {target_short} as document {reference9}.
    Please ask Legal before you share it outside the company.
  - >-
    Filing note: {target_short} records system, item {reference9}. This is [a complete copy of the original|the final
    version]. Please do not edit or rename it.
  - >-
    Filing note: saved to the {target_short} document library under {reference9}. If you need [the original|another
    copy], ask [Legal Operations|the records team] and give them that number.

order_scope:
  - This item counts as a product under the {agreement}, so those pricing rules cover it.
