# The papers that report nothing amiss, in plain English.
# In a folded text, one blank line breaks a line and two end a paragraph.

board_minutes:
  folder: Company Records/Board
  labels: [Minutes, Meeting Notes, Record]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      {target}: minutes of a regular board meeting


      The board met [by video|at {target_address}] on {date}. Enough directors attended to make a quorum. The directors
      approved the minutes of their last meeting.


      Business update. The Chief Executive Officer said that the quarter is [on plan|a little ahead of plan]. The
      company has hired {count} people since the last meeting, mostly in {@team}.


      Finance. The Chief Financial Officer reported that revenue is up {percent} from a year ago. The directors asked
      about [hiring costs|the timing of capital spending|the sales pipeline] and were satisfied with the answers.


      Decision. The board approved up to {amount} for {@project}. Management will report on progress at the next
      meeting.


      The directors then met briefly without management and adjourned.


      [signed] Corporate Secretary


      {@file_stamp}
    - >-
      Quarterly board meeting of {target}


      Date: {date}

      Present: all directors, the Chief Financial Officer and the General Counsel


      1. Last meeting. The minutes were approved without changes.


      2. Strategy. The head of {@team} presented a plan for the next twelve months. The directors liked its focus and
      asked for [clearer milestones|a simple scorecard] next time.


      3. Results. Operating costs were {percent} below budget, mainly because [some hires started later than
      planned|travel was lower]. Cash is enough for the plan.


      4. People. The board discussed succession for senior roles and the results of the employee survey.


      5. Approvals. The board unanimously approved {@project}, with a budget of {amount}.


      The directors agreed to hold their next meeting in {city}. The Chair closed the meeting.


      [signed] Corporate Secretary


      {@file_stamp}
    - >-
      Written consent of the board of {target}


      All of the directors take these actions on {date}, without a meeting, as the bylaws allow.


      Officers. The current officers are reappointed for another year. Each serves until the board names a successor.


      Bank signers. The Chief Financial Officer and the Controller may each sign on the company's bank accounts. A
      payment above {amount} needs both of them.


      Spending. Management may go ahead with {@project}, as described in the memo sent on {earlier}. The cost is already
      in this year's budget.


      Follow-up. The officers may sign whatever is needed to carry out these decisions. The Corporate Secretary will
      keep this document in the minute book.


      [signed] Each director


      {@file_stamp}

account_mail:
  folder: Commercial/Letters and Notices
  labels: [Email, Message, Update]
  forms: [eml]
  routine: contract
  weight: 2
  texts:
    - >-
      Fwd: {party_short} [check-in|monthly call]


      Sent {date}


      Hi Legal,


      Our next call with {party_short} on the {agreement} has moved to {later}. You are on the invitation as optional,
      so you will see an update.


      We plan to cover [the calendar for next quarter|the new report layout] and introduce [our new analyst|a colleague
      who just joined the account]. Half an hour should be enough. Feel free to skip it, and I will send you the notes.


      {@mail_signoff}

      Account Manager, {target_short}


      On {date}, {party} wrote:

      > Can we move our regular call? Several of us will be at [a trade show|a team offsite] in {city}. Any morning
      after that is fine.


      {@mail_footer}
    - >-
      Fwd: new contact at {party_short}


      Sent {date}


      Hi Legal,


      For your records, {party_short} has a new day-to-day contact for the {agreement}. I have updated our contact list
      and set up an introduction for {later}. This is only about routine questions, so I do not think that you need to
      do anything.


      {@mail_signoff}

      Account Manager, {target_short}


      On {date}, {party} wrote:

      > I am moving to a new role in {city}, next month. A colleague from our [operations|partnerships] team will take
      over our regular calls and has already read the file. Our shared mailbox stays the same. It has been a pleasure
      working with you all.


      {@mail_footer}
    - >-
      Re: copy of the {party_short} contract


      Sent {date}


      Hi,


      Found it, thank you. I was searching under the wrong year. Our new [analyst|team lead] just wanted to read it
      before meeting the people at {party_short} on {later}. I have shared the link instead of a copy and explained that
      it is confidential.


      {@mail_signoff}

      Operations Coordinator, {target_short}


      On {date}, Legal wrote:

      > You want the {agreement}. It is in the contract system under {party}, record {reference}. I have given your team
      read access. Please use that version, since it has both signatures. If anyone has questions after reading it, they
      can drop by our office hours.


      {@mail_footer}
    - >-
      Fwd: {party_short} visit on {later}


      Sent {date}


      Hi Legal,


      A few people from {party_short} are coming to see us. They work with us on the {agreement}. We are planning a
      short tour, a team introduction and lunch. They will sign in at the desk and stay with a host, as usual. You are
      welcome to join us.


      {@mail_signoff}

      Operations Manager, {target_short}


      On {date}, {party} wrote:

      > We are flying in from {city}, the night before, and can be with you by [9|10] a.m. There will be [three|four] of
      us. One is vegetarian. We do not need slides. It will just be good to put faces to names.


      {@mail_footer}

audit_committee:
  folder: Company Records/Committees
  labels: [Minutes, Meeting Notes, Report]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      {target}: audit committee minutes


      The committee met on {date}. All members attended, along with the Controller and the outside audit partner.


      Audit plan. The partner explained this year's approach. The team will focus on [payroll and fixed assets|cash and
      inventory] and will do most of its work remotely. The committee approved a fee of {amount}.


      Controls. The Controller reported on {count} controls tested this quarter. All worked as designed. Accounting
      plans to automate [bank reconciliations|journal entry approvals] next.


      Independence. The firm confirmed that it is independent and does no consulting for the company.


      Private session. The committee met alone with the partner, who had nothing to add.


      [signed] Committee Chair


      {@file_stamp}
    - >-
      Compensation committee meeting notes


      Company: {target}

      Date: {date}


      The head of People presented market pay data for {count} roles. Our salaries are close to the median, and turnover
      is [steady|lower than last year].


      The committee approved a merit budget of {percent} of base payroll. Managers will make recommendations next month,
      and People will check them for fairness before anyone is told.


      The bonus plan keeps the same design. Half depends on company results and half on individual goals. The members
      discussed adding a [customer satisfaction|safety] measure and asked to see a model first.


      The Chief Executive Officer left the room while the committee discussed executive pay. It made no changes.


      [signed] Committee Chair


      {@file_stamp}
    - >-
      Governance committee: yearly review


      The governance committee of {target} met [by video|in {city}] on {date}, with a quorum.


      The members went through the board's self-assessment. Directors said that meetings are well run. They would like
      [shorter slide decks|materials a few days earlier] and more time with the leaders of {@team}.


      Every director has returned the annual conflict-of-interest questionnaire. The General Counsel read them and found
      nothing that needs action.


      The committee reread its charter and recommended only one edit, to update job titles. It also scheduled a training
      session on [cybersecurity|financial reporting] for {later}. The session will be open to all directors and
      officers.


      [signed] Committee Chair


      {@file_stamp}

monthly_results:
  folder: Accounting/Close
  labels: [Report, Update, Memo]
  forms: [docx, pdf]
  routine: company
  weight: 1.5
  texts:
    - >-
      Monthly results for {target}


      From: Financial Planning

      Date: {date}


      The short version. We had a [solid|quiet|good] month. Revenue came in {percent} above forecast, and margins held
      steady.


      Spending. We spent {small_amount} more than planned on [recruiting|travel|software], and saved about the same on
      [events|contractors|office costs]. Both are matters of timing and should even out by year-end.


      Cash. Collections were on schedule. We paid {amount} toward {@project}, as budgeted.


      People. We added staff in {@team} and have {count} open roles.


      Outlook. We are leaving the full-year forecast where it is. Budget owners should send any updates by {later}.
      These numbers are unaudited and for internal use.


      [signed] Director of Financial Planning


      {@file_stamp}
    - >-
      Month-end close summary


      {target}

      {date}


      We closed the books in [five|six|seven] business days. All bank accounts are reconciled, and a second person
      reviewed each manual journal entry.


      Three things are worth noting. First, we capitalized {amount} for {@project} and will depreciate it over
      [three|five] years. Second, we moved {small_amount} of training costs to the {@team} budget, which has no effect
      on profit. Third, the payroll accrual is a little higher because of where the pay dates fell.


      We did not change any accounting policy. Department reports are in the finance folder. Please look at yours and
      send questions by {later}.


      [signed] Controller


      {@file_stamp}
    - >-
      Budget check-in: questions and answers


      Prepared on {date} for the {target} leadership team


      Are we on budget? Yes. Year-to-date operating costs are {percent} under plan.


      Where are the savings? Mostly in {@team}, where we filled roles from inside the company instead of using
      recruiters.


      Can we spend them? Some. Finance suggests putting {amount} toward {@project} and holding the rest until the next
      forecast.


      Is anything changing in how we report? We are splitting [cloud hosting|freight|travel] into its own line so that
      it is easier to track. Earlier months will be shown the same way.


      What do you need from us? Please confirm your hiring plans by {later}.


      [signed] Chief Financial Officer


      {@file_stamp}

auditor_letter:
  folder: Accounting/Audit
  labels: [Letter, Report, Signed Letter]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Summary of our audit


      {date}


      Audit Committee

      {target}

      {target_address}


      Dear Committee Members:


      We have finished our audit of the company's most recent annual financial statements and issued an unmodified
      opinion.


      Management gave us everything that we asked for, and we had no disagreements. We did not identify a material
      weakness in internal control. Our audit was not designed to give an opinion on those controls.


      We have one suggestion for efficiency. Staff still [key in expense receipts|track fixed assets] by hand, and your
      accounting system could do that for them. The Controller agrees and plans to try it.


      This letter is meant only for the committee and management. Please thank the accounting team for us.


      [signed] Audit Partner


      {@file_stamp}
    - >-
      Planning for this year's audit


      {date}


      {target}

      Attention: Controller


      {@greeting}


      We plan to start interim fieldwork on {later}. We expect to be with you for [one week|two weeks], with a team of
      three.


      Before we arrive, please upload the trial balance, bank reconciliations, the payroll register and a list of fixed
      assets bought this year. We will then pick {count} transactions to test and ask you for the support.


      Our fee estimate is {amount}, billed in three parts. As always, management prepares the financial statements, and
      our job is to give an opinion on them. No new accounting standard should have much effect on you this year.


      {@signoff}

      [signed] Audit Senior Manager


      {@file_stamp}
    - >-
      Results of the inventory count


      To: Controller, {target}

      From: Outside audit team

      Date: {date}


      We watched your staff count inventory in {city}, on {earlier}. The area was tidy, shipping was paused, and the
      counters worked in pairs from written instructions.


      We recounted {count} items from your list and the same number chosen from the shelves. Our counts matched yours.
      We also noted the last receiving and shipping documents and confirmed that they were booked in the right period.


      We are not proposing an adjustment. For next time, [larger shelf labels|a second scanner] would make the day go
      faster. Please keep the count sheets until we finish the audit.


      [signed] Audit Manager


      {@file_stamp}

tax_letter:
  folder: Tax/Returns
  labels: [Letter, Confirmation, Memo]
  forms: [docx, pdf]
  routine: company
  weight: 1.5
  texts:
    - >-
      Your income tax returns have been filed


      {date}


      {target}

      Attention: Chief Financial Officer


      {@greeting}


      We filed the company's federal and state income tax returns electronically on {earlier}. Each agency has accepted
      its return. The federal confirmation number is {reference}.


      Your estimated payments covered the tax, with {small_amount} to spare. As you asked, we applied that amount to the
      next tax year. You do not need to send anything now.


      Copies are in the client portal. Please keep them, and the records behind them, for seven years. If you get a
      letter from a tax agency, send it to us before you reply.


      {@signoff}

      [signed] Tax Partner


      {@file_stamp}
    - >-
      Sales tax filings for the quarter


      From: Tax Manager, {target}

      To: Controller

      Date: {date}


      We filed sales and use tax returns in {count} states this quarter and paid {amount} in total. Every return went in
      on time. The payments match the tax account in the general ledger.


      We also ran our regular check of sales by state. We are registered everywhere that we need to be.


      Our tax software picked up a few local rate changes automatically. I tested a sample of invoices, and the rates
      were right. Exemption certificates are on file for all of the exempt customers in the sample.


      Nothing is needed from you. The workpapers are saved under {reference}.


      [signed] Tax Manager


      {@file_stamp}
    - >-
      Business property tax: payment received


      {date}


      Taxpayer: {target}

      Location: {target_address}

      Account: {reference}


      Thank you. We received your payment of {small_amount} on {earlier}. It covers this year's tax on the furniture,
      computers and equipment that you reported at this location. Your balance is zero.


      We accepted the values on your return as filed. You will get next year's form by mail, or you can file online.
      Please tell us if you move, or if you add or remove a large amount of equipment.


      Keep this letter as your receipt. If you have questions, call our office on any business day and have your account
      number ready.


      [signed] Deputy Tax Collector


      {@file_stamp}

insurance_paper:
  folder: Risk and Compliance/Insurance
  labels: [Letter, Notice, Confirmation, Record]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Certificate of property insurance


      Issued: {date}

      Insured: {target}, {target_address}

      Policy: {reference}

      Requested by: {other}, as equipment lessor


      This certificate confirms that the policy above is in force. It covers the insured's business property, including
      leased office equipment, at replacement cost. The limit for leased equipment is {amount}, and the deductible is
      [$2,500|$5,000|$10,000].


      The lessor is named as loss payee for its own equipment. If the policy is ever canceled, the insurer will give
      notice as the policy requires.


      This certificate is for information only. It does not change the coverage, and it says nothing about any other
      policy. Please read the policy for its terms and exclusions.


      [signed] Authorized Representative


      {@file_stamp}
    - >-
      Your workers' compensation policy has renewed


      {date}


      {target}

      Attention: Finance


      {@greeting}


      Good news. Your insurer has renewed policy {reference} for another twelve months on the same terms. The premium is
      {amount}, which is {percent} lower than last year because of your safety record. We have received your payment.


      The premium is based on estimated payroll. The insurer will compare that with actual payroll after the policy
      year, as it always does.


      Please put up the new poster at each location. Tell us if you hire someone in a new state, so that we can add it.
      We will call in about six months to check in.


      {@signoff}

      [signed] Account Executive, insurance broker


      {@file_stamp}
    - >-
      Results of our site visit


      Date: {date}

      Insured: {target}

      Site: {target_address}


      I toured your building on {earlier} for your property insurer. We make this visit every [two|three] years.


      I looked at the sprinklers, alarms, electrical rooms, roof drains and storage areas. All were in good condition.
      Your test records were complete, and the exits were clear. I rate the site [good|above average] for its type.


      I have no required changes. As an option, you could put [water sensors near the server room|a spare key in the
      fire department lockbox]. It costs little and can save time in an emergency.


      Thank you to your facilities team for showing me around.


      [signed] Loss Control Consultant


      {@file_stamp}

hr_policy:
  folder: People/Policies
  labels: [Policy, Update, Amendment]
  forms: [docx, pdf]
  routine: company
  weight: 1.5
  texts:
    - >-
      {target} time off policy


      Updated {date}


      Who this covers. All regular employees. Part-time employees earn time off in proportion to their hours.


      How much you get. You earn [15|18|20] days of paid vacation a year, plus company holidays. Sick time is separate.


      How to ask. Enter your dates in the HR system. For a week or more, please ask at least two weeks ahead. Your
      manager should answer within three business days.


      Unused days. You can carry five days into the next year. If your state gives you more, the state rule applies.


      When you are away. Set an out-of-office message and name a backup. We do not expect you to check email.


      Questions go to the People team.


      {@file_stamp}
    - >-
      Amendment to the travel and expense policy


      {target} is changing this policy on {date}. The changes apply to trips booked from today.


      1. Meals. You can spend up to [$70|$80|$90] a day. You need a receipt for anything over $25.


      2. Flights. Book economy through the travel site. You may choose premium economy for flights longer than six
      hours.


      3. Driving. We repay mileage at the current IRS rate, plus parking and tolls.


      4. Reports. Submit expenses within 30 days. We will repay you with the next payroll after your manager approves.


      The rest of the policy is the same. Spend company money as carefully as you would your own, and ask Finance if you
      are unsure.


      [signed] Chief Financial Officer


      {@file_stamp}
    - >-
      Working from home at {target}


      Policy date: {date}


      Most office roles can work from home up to [two|three] days a week. Agree on your days with your manager. Teams
      should pick one day when everyone comes in.


      We provide a laptop, a monitor and a headset. Use company equipment for company work, lock your screen when you
      step away, and keep papers out of sight.


      If you are paid by the hour, record all of your time and take your breaks, just as you would in the office. Talk
      to People before you work from another state for more than two weeks, because it can affect your taxes.


      If you need a different arrangement for health reasons, tell us and we will work with you.


      {@file_stamp}

benefits_notice:
  folder: People/Benefits
  labels: [Notice, Letter, Update]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Open enrollment starts on {later}


      To: All {target} employees

      Date: {date}


      You will soon have two weeks to choose your benefits for the next plan year.


      What is the same? We are keeping both medical plans and the same doctor network. Dental and vision are unchanged.


      What is new? We are adding [free virtual visits|more counseling sessions|backup child care]. The company will keep
      paying the same share of premiums.


      What do you need to do? Log in, check your dependents and confirm your choices. If you do nothing, your current
      coverage continues. The exception is a flexible spending account, which you must choose each year.


      We will hold two question sessions and record them.


      The People team


      {@file_stamp}
    - >-
      Yearly review of your 401(k) plan


      {date}


      {target}

      Attention: Plan Administrator


      {@greeting}


      We have finished the annual compliance tests for your plan. It passed all of them, so no refunds or extra
      contributions are needed.


      Participation rose by {percent}, helped by automatic enrollment. Payroll sent us employee contributions on time in
      each pay period. The fund lineup still meets your investment policy, and we do not suggest any changes.


      We will prepare Form 5500 for your signature and send participants their usual fee notice. If you would like us to
      run a [retirement basics|budgeting] workshop for employees, there is no charge.


      {@signoff}

      [signed] Retirement Plan Consultant


      {@file_stamp}
    - >-
      Amendment to our tuition assistance program


      {target} adopts this amendment on {date}.


      1. Who can apply. Employees can now apply after [three|six] months with us. The wait used to be a year.


      2. What we cover. We will pay for professional certificates and exam fees, as well as college courses. The subject
      must relate to your job or to another job here.


      3. How it works. Get your manager's approval before the course starts. Send People your receipt and proof that you
      passed, and we will repay you through payroll.


      4. What stays the same. The yearly limit per employee does not change. Courses that are already approved are not
      affected.


      [signed] VP, People


      {@file_stamp}

landlord_notice:
  folder: Facilities/Leases
  labels: [Letter, Notice, Amendment]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Yearly statement of building costs


      {date}


      {target}

      {target_address}


      Dear Tenant:


      Each year we compare the building's actual operating costs with the estimates that you paid. This year, costs were
      lower than we expected, mostly because of savings on [electricity|landscaping|cleaning].


      You have a credit of {small_amount}. We will take it off next month's rent, so you do not need to do anything.
      Your monthly estimate stays the same, and your account is current.


      You are welcome to look at the supporting invoices in our office. Just call a few days ahead. Thank you for being
      our tenant.


      {@signoff}

      {other}

      [signed] Property Manager


      {@file_stamp}
    - >-
      Lease amendment: parking and storage


      {other} (Landlord) and {target} (Tenant) agree to this amendment on {date}. It applies to Tenant's lease at
      {target_address}.


      1. Parking. Starting {later}, Tenant may use {count} more unreserved parking spaces. Landlord will supply the
      access cards.


      2. Storage. Tenant may also use a locked storage room on the ground floor for files and spare furniture.


      3. Cost. Tenant will pay {small_amount} a year for both, in monthly installments with its rent. It can give either
      one back on 30 days' notice.


      4. The lease. All other lease terms continue. Each party confirms that the other is in good standing under the
      lease.


      {other}

      [signed] Asset Manager


      {target}

      [signed] Chief Operating Officer


      {@file_stamp}
    - >-
      Planned work at your building


      {date}


      To: {target}, {target_address}


      We will be [resurfacing the parking lot|updating the elevators|repainting the lobby and hallways] starting on
      {later}. The job should take about [two|three] weeks. The owner is paying for it, and it will not be added to your
      charges.


      The building will stay open for its normal hours. Crews will do the noisy work in the evening, and signs will show
      any detours. Accessible entrances and the loading dock will be available throughout.


      Please share this with your staff. If you have a large delivery or an event planned, tell us and we will work
      around it.


      {other}

      [signed] Building Manager


      {@file_stamp}

safety_report:
  folder: Facilities/Safety
  labels: [Report, Record, Meeting Notes]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Fire drill report


      Company: {target}

      Site: {target_address}

      Report date: {date}


      We held an unannounced drill on {earlier}. Everyone was out of the building in under [four|five] minutes. Floor
      wardens checked each room, and the head count at the meeting point matched our badge records and visitor log.


      The alarms could be heard in all areas. The elevators returned to the ground floor, and the fire doors closed as
      they should. The monitoring company received the signal right away.


      Two new wardens took part for the first time and did well. We will order vests for them and add the meeting point
      to the new-hire tour. The next drill will be in about six months.


      [signed] Facilities Manager


      {@file_stamp}
    - >-
      Safety committee notes


      The {target} safety committee met on {date}. Members came from facilities, People and {@team}.


      Injuries. There have been no recordable injuries since our last meeting.


      Walk-through. Two members toured the building on {earlier}. First aid kits were stocked, extinguishers were tagged
      and the walkways were clear.


      Training. Another {count} employees finished [CPR|safe lifting|first aid] training. We will offer one more class
      on {later}.


      Suggestions. Employees asked for [more standing desks|brighter lights in the parking lot|new mats at the
      entrance]. Facilities has a quote for {small_amount} and will place the order this month.


      The committee will meet again next quarter.


      [signed] Committee Chair


      {@file_stamp}
    - >-
      Service visit summary {reference}


      Customer: {target}

      Location: {target_address}

      Date of visit: {date}


      We did the scheduled maintenance on your [heating and cooling system|backup generator|air handling units] today.
      We replaced the filters, checked the belts and electrical connections, and ran the equipment under load. All
      readings were within the manufacturer's range.


      No repairs are needed. The equipment is in good shape for its age and should give you many more years of service.
      We left the work area clean and updated the log in the mechanical room.


      This visit is included in your service plan, so there is no charge. We will call to book the next one.


      {other}

      [signed] Lead Technician


      {@file_stamp}

permit_letter:
  folder: Risk and Compliance/Permits
  labels: [Letter, Notice, Confirmation]
  forms: [pdf, docx]
  routine: company
  texts:
    - >-
      Your business license is renewed


      {date}


      {target}

      {target_address}


      License number: {reference}


      We have approved your renewal and received your fee. The license is good for twelve months from the date of this
      letter. It covers the same location and activities as before, with no special conditions.


      Please print the license and display it where visitors can see it. Tell us within 30 days if you move or open
      another location in the city.


      We will email you a reminder before the next renewal. You can update your contact details or download another copy
      through our online portal at any time. Thank you for doing business here.


      [signed] Licensing Supervisor, City Clerk's Office


      {@file_stamp}
    - >-
      Annual report accepted


      Entity: {target}

      Filing number: {reference}

      Date: {date}


      As your registered agent, we filed your annual report with the Secretary of State on {earlier}. The state has
      accepted it, and its records show the company in good standing.


      We reported your main office as {target_address}. The officers are the same as last year. We paid the filing fee
      for you and will include it on our next statement.


      A stamped copy is in your online account. If a bank or customer asks for a certificate of good standing, we can
      usually get one [the same day|within two business days]. No action is needed now.


      [signed] Client Services Specialist


      {@file_stamp}
    - >-
      Inspection passed and permit renewed


      {date}


      To: Facilities Manager, {target}


      Our inspector visited {target_address}, on {earlier}, for the yearly fire and life safety inspection. The
      inspector checked exits, emergency lights, extinguishers, sprinkler records and posted occupancy limits. Your site
      passed, and no follow-up visit is needed.


      We have renewed operating permit {reference} for one year. Your fee is paid. Keep a copy of the permit on site,
      and show it to our staff if they ask.


      Please contact us before you remodel or change how you use any part of the building, so that we can review the
      plans with you. Thank you for your help during the visit.


      [signed] Fire Marshal


      {@file_stamp}

it_report:
  folder: Technology and IP/Systems
  labels: [Report, Update, Memo]
  forms: [docx, pdf]
  routine: company
  weight: 1.5
  texts:
    - >-
      IT monthly update


      {target}

      {date}


      Availability. Email, the accounting system and the customer portal had no unplanned downtime. We did our planned
      maintenance on {earlier}, outside business hours.


      Help desk. Most requests were solved the same day. The top topics were password resets and [printer setup|video
      calls|new phones].


      Security. All laptops are encrypted and have the latest updates. In our practice phishing test, reports from
      employees were up {percent}.


      Projects. Work on {@project} is on schedule. We have spent {small_amount} so far, which is in line with the
      budget.


      Coming up. We will replace {count} older laptops starting {later}. We will contact each person to pick a time.


      [signed] IT Director


      {@file_stamp}
    - >-
      Backup and recovery test


      From: Infrastructure Lead, {target}

      Date: {date}


      On {earlier}, we tested whether we could rebuild our main systems from backups. We used a separate environment, so
      nobody's work was interrupted.


      The test worked. We restored the [accounting|order management|payroll] database and the shared drives in
      [three|four|five] hours. Our goal is eight. Staff from {@team} opened {count} sample records and confirmed that
      they were complete.


      We learned that two steps can run at the same time, and we have updated the instructions. We also refreshed the
      on-call phone list. The test data has been deleted.


      We will repeat the exercise in six months with a different person leading it.


      [signed] Infrastructure Lead


      {@file_stamp}
    - >-
      Quarterly review of system access


      Company: {target}

      Completed: {date}


      What we did. We sent each manager a list of who on their team can use our finance, HR and customer systems.
      Managers confirmed that each person still needs that access. We also compared the lists with payroll.


      What we found. Everyone who left this quarter was removed on their last day. All administrator accounts use
      multifactor sign-in. Managers released {count} software seats that nobody was using, which will save about
      {small_amount} a year.


      What is next. We will move [the expense tool|the learning portal] to single sign-on by {later}. The sign-offs are
      stored under ticket {reference}.


      [signed] Security Manager


      {@file_stamp}

trademark_letter:
  folder: Technology and IP/Brands
  labels: [Letter, Report, Record]
  forms: [docx, pdf]
  routine: company
  weight: 0.7
  texts:
    - >-
      Trademark filing accepted


      {date}


      {@to_target}


      {@greeting}


      The USPTO has accepted the declaration of use that we filed for the {target_short} [name|logo] on {earlier}. The
      registration stays in force for all of the listed goods and services, and it remains in the name of {target}.


      Nothing more is due for several years. We have put the next date on our calendar and will remind you well ahead of
      it.


      Please keep using the mark as registered, and talk to us before any redesign. You may get official-looking bills
      from private companies that watch the register. Do not pay them. Real notices will come through us.


      {@signoff}

      [signed] Trademark Counsel


      {@file_stamp}
    - >-
      Trademark watch report


      Client: {target}

      Date: {date}

      Our file: {reference}


      We monitor new U.S. trademark applications for names that look or sound like {target_short}. This quarter our
      software picked out {count} applications, and an attorney read each one.


      None is close enough to confuse anyone. They share only a few letters with your name and cover unrelated goods,
      such as [pet food and candles|garden tools and swimwear]. We do not recommend any action.


      We also checked new domain names and the main app stores and saw no copies of your brand. Tell us if you plan to
      launch a new product name, and we will add it to the watch.


      [signed] Trademark Paralegal


      {@file_stamp}
    - >-
      Domain name review


      From: Legal Operations, {target}

      Date: {date}


      Once a year, Legal and IT check the company's domain names. We finished on {earlier}.


      We have {count} domains. All are registered to the company, sit in one account and are locked against transfer.
      Each is paid up for at least two more years and set to renew automatically. Registrar emails go to a shared
      mailbox that three people read.


      Marketing asked for one new domain for [the careers site|a customer event]. It was available, and we have
      registered it. The others either host a site or point to our home page.


      No decision is needed. This note is for the file.


      [signed] Legal Operations Manager


      {@file_stamp}

training_report:
  folder: Risk and Compliance/Training
  labels: [Report, Memo, Record]
  forms: [docx, pdf]
  routine: company
  weight: 0.7
  texts:
    - >-
      Code of conduct training results


      From: Compliance Manager, {target}

      Date: {date}


      This year's course closed on {earlier}. Every active employee finished it and confirmed that they had read the
      code. People on leave will take it when they return.


      The course took about [30|40] minutes. It covered gifts, conflicts of interest, accurate records and how to speak
      up. Managers had an extra section on handling concerns.


      Feedback was good. People liked the short examples, and several asked for a version that works better on phones.
      We got {count} follow-up questions, mostly about [conference invitations|holiday gifts], and answered each one.


      Completion records are in the learning system.


      [signed] Compliance Manager


      {@file_stamp}
    - >-
      Records cleanup day


      To: All {target} managers

      From: Legal

      Date: {date}


      We will hold our yearly records cleanup on {later}. Please give your team an hour or two for it.


      Start with the retention schedule on the intranet. It says how long to keep each kind of record. Duplicates, old
      drafts and outdated brochures can usually go. Signed contracts, tax records and personnel files must stay. Never
      discard anything that Legal has asked you to keep.


      Locked shredding bins will be on each floor. IT will collect old drives and phones and wipe them. Last year we
      cleared {count} boxes.


      If you are not sure about something, keep it and ask us.


      [signed] Senior Counsel


      {@file_stamp}
    - >-
      Yearly privacy check


      Company: {target}

      Date: {date}


      Legal met with {@team} and IT to update our map of personal data. We collect the same kinds as last year, mainly
      employee records and business contact details. We do not sell any of it.


      We compared our website privacy notice with what we actually do, and it is accurate. We tested the cookie banner
      and the unsubscribe link. Both work.


      We received {count} requests from people who wanted to see or delete their data. We answered all of them within
      the legal time limit, usually in [a week|ten days].


      We will add a short privacy lesson to new-hire training and repeat this check next year.


      [signed] Privacy Counsel


      {@file_stamp}

bank_letter:
  folder: Accounting/Banking
  labels: [Letter, Confirmation, Notice]
  forms: [docx, pdf]
  routine: company
  weight: 0.7
  texts:
    - >-
      We have updated your account signers


      {date}


      {target}

      Attention: Treasury


      {@greeting}


      We made the change that you asked for on {earlier}. Your Assistant Controller can now approve payments from the
      operating account, up to {amount} a day. A second person must still release every wire.


      We confirmed the request by calling your Chief Financial Officer at the number in our records. The new user will
      get a security token by courier and can sign in as soon as it arrives.


      Your other signers, limits and services are the same. Remember that we will never ask for a password or code by
      phone or email. Our reference is {reference}.


      {@signoff}

      [signed] Relationship Manager, Commercial Banking


      {@file_stamp}
    - >-
      Your yearly account review


      {date}


      {target}

      {target_address}


      {@greeting}


      Thank you for meeting with us on {earlier}. Your accounts are in good standing, and our customer records for you
      are up to date.


      Your balances earned enough credit to cover your service fees, saving you {small_amount} over the year. More of
      your payments now go by ACH instead of check, which is cheaper and safer.


      We talked about moving extra cash into a money market account each night. It is optional, and you can turn it on
      or off whenever you like. I will send [a rate sheet|a short example] so that you can decide.


      {@signoff}

      [signed] Treasury Services Officer


      {@file_stamp}
    - >-
      New company cards are on the way


      Date: {date}

      Customer: {target}

      Program number: {reference}


      We are replacing your {count} employee cards with ones that support tap to pay. They should reach your program
      administrator by {later}. There is no fee.


      Card numbers, limits and billing dates will not change. Each cardholder should activate the new card in our app
      and then destroy the old one. Transactions will keep flowing to your expense system as they do today.


      Your last statement was paid in full. You earned a rebate of {small_amount} over the past year, and we have
      deposited it in your operating account.


      [signed] Commercial Card Services


      {@file_stamp}

office_mail:
  folder: Company Records/Internal Mail
  labels: [Email, Message, Update]
  forms: [eml]
  routine: company
  weight: 2
  texts:
    - >-
      Re: [team offsite|planning day] in {city}


      Sent {date}


      Hi,


      Thanks for the quick read. I made both edits, and the hotel accepted them. We are booked for {later}, with {count}
      rooms. The total is {small_amount}, which is within our budget. I will put the signed copy in the contract system
      today.


      {@mail_signoff}

      Operations Manager, {target_short}


      On {date}, Legal wrote:

      > This is the hotel's standard form, and it looks fine. I have two small edits. Please use our full name,
      {target}, and ask them to confirm that the meeting room is included. After that you can sign. It does not need to
      come back to us.


      {@mail_footer}
    - >-
      Re: question about [a gift basket|a lunch invitation] from a vendor


      Sent {date}


      Hi,


      That is clear, thank you. I checked, and it is worth about [$40|$55|$60]. We are not in the middle of any bid with
      them. I have added it to the gift log.


      Could you cover this at our next team meeting, on {later}? We have several new people in {@team}, and ten minutes
      would be plenty.


      {@mail_signoff}

      Operations Lead, {target_short}


      On {date}, Legal wrote:

      > Thanks for asking first. Our policy allows modest, occasional gifts and meals under $100, as long as we are not
      choosing a vendor at the time. Cash and gift cards are never OK. Please log it either way.


      {@mail_footer}
    - >-
      Re: who signs for {@project}?


      Sent {date}


      Hi,


      Got it. The quote from {other} is {small_amount}, so I will send it to our department head. They are happy to use
      our standard purchase terms with no changes, and Finance has already set them up as a vendor. We hope to start on
      {later}.


      {@mail_signoff}

      Project Coordinator, {target_short}


      On {date}, Legal wrote:

      > A department head can sign anything up to $25,000 that is in the budget. Above that, it goes to the CFO. If the
      vendor uses our form, you do not need a legal review. Just upload the signed copy so that we can find it later.


      {@mail_footer}
    - >-
      Re: [summer interns|new-hire orientation]


      Sent {date}


      Hi,


      Thanks. We will use the new offer letter from now on. The next group starts on {later}, and most of them will sit
      with {@team}. Laptops and badges are ordered. I have put you down for [10|11] a.m. on their first day, in the
      large conference room.


      {@mail_signoff}

      Office Manager, {target_short}


      On {date}, Legal wrote:

      > I have refreshed the offer letter template. The terms are the same, but it is a page shorter and easier to read.
      Please keep sending the confidentiality and inventions agreement with it. I am also happy to do the usual
      20-minute welcome talk if you give me a time.


      {@mail_footer}

business_review:
  folder: Commercial/Account Notes
  labels: [Report, Meeting Notes, Update]
  forms: [docx, pdf]
  routine: contract
  weight: 1.5
  texts:
    - >-
      Quarterly review with {party_short}


      Date: {date}

      Companies: {target} and {party}

      Contract: {agreement}


      We met [by video|in {city}] for about an hour. Each side gave a short update on its business and its team.


      What is working. The shared tracker has cut down on email. Routine questions usually get an answer within [one
      business day|two business days].


      What could be easier. {party_short} would like [a one-page summary at the front of our reports|agendas a few days
      earlier]. We said that we can do that. We asked for a backup contact during vacations, and they named one.


      Next steps. We will send the updated contact sheet by {later}. They will host the next review.


      [signed] Account Manager


      {@file_stamp}
    - >-
      Account summary: {party}


      Prepared on {date} for {target_short} leadership


      Why you are getting this. You will see people from {party_short} at [the industry conference|a dinner] in {city},
      on {later}. This is background only.


      The relationship. We work together under the {agreement}. Our teams talk about [once a month|every two weeks], and
      our main contact is in their operations group.


      Their news. They recently [opened a new office|launched a new website|moved to a new finance system] and are
      hiring in {@team}.


      What to talk about. Ask about their plans for next year, and thank their team for hosting our last meeting. We are
      not asking you to negotiate anything.


      [signed] Director, Business Operations


      {@file_stamp}
    - >-
      Feedback call with {party_short}


      Notes by Business Operations, {target}

      {date}


      We call our main business contacts once a year to ask what we are like to work with day to day. On {earlier}, we
      spoke with two people at {party} who handle the {agreement}.


      They said that our staff are [friendly and easy to reach|well prepared for meetings]. They use our online portal
      weekly and like the new search feature. They prefer short emails to long attachments.


      Their one suggestion was to [record our training sessions|schedule calls later in the day] for colleagues in other
      time zones. We will try that starting next month. I have thanked them and shared these notes with the account
      team.


      {@file_stamp}

remittance:
  folder: Commercial/Orders and Billing
  labels: [Confirmation, Notice, Record]
  forms: [pdf, docx]
  routine: contract
  texts:
    - >-
      Payment advice {reference}


      Date: {date}

      From: {target}

      To: {party}


      We sent you {small_amount} by ACH today. It should reach your account within two business days.


      The payment covers your expense invoice dated {earlier}, for [travel to a joint meeting|printing and shipping|a
      shared training session] under the {agreement}. Our account manager approved it, and we paid the invoice in full.


      We used the bank details that we have on file. If those ever change, we will call you to verify them before we
      pay. Please quote the number above if you have a question for our accounts payable team. You do not need to send a
      receipt.


      Accounts Payable, {target_short}


      {@file_stamp}
    - >-
      We received your payment


      {date}


      {party}

      Attention: Accounts Payable


      {@greeting}


      Thank you for your payment of {small_amount}, which reached {target} on {earlier}. It pays us back for your half
      of [the room rental|the catering] at our last planning session on the {agreement}.


      We have applied it to expense statement {reference}, which is now paid. Copies of the receipts are in the shared
      folder if your auditors want them.


      It helps us when you include the statement number with a payment, as you did this time. If you would like these
      confirmations sent to a different mailbox, just let us know.


      {@signoff}

      Accounts Receivable, {target_short}


      {@file_stamp}
    - >-
      Remittance details from {party_short}


      Payer: {party}

      Payee: {target}

      Payment date: {date}

      Method: [ACH|wire transfer]

      Trace number: {reference}

      Amount: {small_amount}


      This payment is for out-of-pocket costs that you billed on {earlier} under the {agreement}. It matches your
      invoice, and we took no deductions.


      Our system sends this message automatically whenever we release a payment. Please allow up to three business days
      for your bank to post the funds. You can see earlier payments and download copies of this advice in our portal. If
      you cannot match the payment to your records, contact our payables team and give them the trace number.


      {@file_stamp}

delivery_note:
  folder: Commercial/Orders and Billing
  labels: [Confirmation, Record, Form]
  forms: [pdf, docx]
  routine: contract
  texts:
    - >-
      Delivery confirmation {reference}


      Date: {date}

      Sent by: {target}

      Received by: {party}

      Related contract: {agreement}


      The courier delivered {count} boxes of [training binders|printed reference guides|meeting materials] this
      [morning|afternoon]. They left our office on {earlier}.


      The {party_short} mailroom counted the boxes against the packing list and opened one to check it. The count was
      right, and nothing was damaged. The materials will be kept on site until the teams next meet.


      There is no charge for this shipment, and nothing needs to come back. This form only records the delivery. Each
      company should keep a copy for its files.


      [signed] Mailroom Supervisor, {party_short}


      {@file_stamp}
    - >-
      Your files were delivered


      {date}


      To: {target}

      From: {party}


      We received the [quarterly activity report|updated reference files] that you uploaded for the {agreement}. The
      transfer number is {reference}.


      There were {count} files. All of them passed our virus scan and opened correctly. We have saved them in a folder
      that only our account team can see, and we have told the people who use them.


      The download link will be turned off now that we have the files. Please use the same secure site next time,
      because our email system blocks large attachments. If we have questions after we read them, we will bring them to
      our regular call.


      [signed] Program Coordinator, {party_short}


      {@file_stamp}
    - >-
      Receipt for returned equipment


      {target} confirms that on {date} it got back the [demonstration kit|display stand|two training laptops] that it
      had lent to {party}. The loan was for a team event connected with the {agreement}.


      We checked the shipment against loan record {reference}. Everything was there, including the cases and small
      parts, and it is all in good working order. We have put it back in our storeroom and closed the record.


      Neither company owes the other anything for the loan. If {party_short} would like to borrow it again, please give
      us about two weeks' notice so that we can reserve it.


      [signed] Logistics Coordinator, {target_short}


      {@file_stamp}

working_notes:
  folder: Commercial/Account Notes
  labels: [Meeting Notes, Memo, Record]
  forms: [docx, pdf]
  routine: contract
  weight: 1.5
  texts:
    - >-
      {target_short} and {party_short}: working group notes


      Date: {date}

      Topic: day-to-day work under the {agreement}


      1. Last time. Both action items from {earlier} are done.


      2. Shared folder. We agreed to sort files by quarter and to start each file name with its date. {target_short}
      will move the existing files.


      3. Calendar. We compared office holidays and marked the weeks when either team will be short-staffed.


      4. New people. {party} has two new team members. We will give them a short walk-through of how we work together.


      5. Next meeting. We will meet on {later} at the usual time. Send corrections to these notes within a week.


      {@file_stamp}
    - >-
      Call notes: {party_short}


      {date}


      I spoke with our contact at {party} for about [20|30] minutes. It was our regular check-in on the {agreement}.


      They are moving to a new [project tracking|video meeting] tool and will send us fresh invitations. It should not
      affect how we work. They also asked whether someone from {target_short} could speak at their team meeting about
      how our {@team} group is organized. I said that I would find a volunteer.


      I gave them our holiday calendar and the name of my backup. They had no other questions.


      To do: send a speaker's name by {later}, and accept the new invitations.


      [signed] Account Manager


      {@file_stamp}
    - >-
      Handover notes for the {party_short} account


      From: outgoing account manager, {target}

      Date: {date}


      I move to our {@team} team on {later}, so here is what you need for the daily routine.


      The contract is the {agreement} with {party}. Please read it in the contract system, and ask Legal about anything
      that is unclear.


      We have a call on the [first|second] [Tuesday|Wednesday] of each month. They like to get the agenda two days
      ahead. Their coordinator is the best person for scheduling, and their finance team prefers email to phone calls.


      Past notes are in the account folder. I will join your first two calls and introduce you.


      {@file_stamp}

contact_update:
  folder: Commercial/Changes
  labels: [Amendment, Update, Form]
  forms: [docx, pdf]
  routine: contract
  texts:
    - >-
      Amendment to the working contact list


      {target} and {party} keep a list of working contacts for the {agreement}. They update it on {date} as follows.


      1. For {target_short}, scheduling questions now go to the Operations Coordinator. Billing questions go to the
      Senior Accountant.


      2. For {party_short}, the Program Manager is the first contact, and the Director of Operations is the backup.


      3. Each side will copy the other's shared mailbox so that messages are seen when someone is away.


      This list is for everyday communication. It does not change the agreement itself or the way that legal notices
      must be given. Either side can update its own contacts by email.


      {target}

      [signed] Account Manager


      {party}

      [signed] Program Manager


      {@file_stamp}
    - >-
      Amendment: electronic invoices


      Date: {date}

      Parties: {target} and {party}

      Contract: {agreement}


      Both companies want to stop mailing paper. They agree to three small changes.


      (a) Starting {later}, either side may send invoices and account statements as PDF files to the other's accounting
      mailbox.


      (b) An emailed invoice is treated just like a paper one. It must show the same details, including any purchase
      order number.


      (c) Either side may still ask for a paper copy, free of charge.


      This amendment is only about the format of billing documents. It does not affect amounts, due dates, the term of
      the contract or formal notices.


      {@both_sign}


      {@file_stamp}
    - >-
      Update to our meeting schedule


      {date}


      {party}

      Attention: Program Manager


      {@greeting}


      This confirms what our teams discussed on {earlier} about the informal check-ins that we hold for the {agreement}.


      We will now meet [every other week|once a month] for 30 minutes by video, and in person once a year. We will take
      turns writing the notes. If neither side has anything for the agenda, we can skip a call. The first meeting on the
      new schedule will be on {later}.


      This is a practical arrangement between the teams, and it does not amend the contract. If it does not work well,
      we can change it again.


      {@signoff}

      {target}

      [signed] Account Manager


      {@file_stamp}

records_request:
  folder: Commercial/Letters and Notices
  labels: [Letter, Notice, Signed Letter]
  forms: [docx, pdf]
  routine: contract
  weight: 1.5
  texts:
    - >-
      Yearly check of your company details


      {date}


      {@to_target}


      {@greeting}


      {party} refreshes its records each year for every company that it works with. We have you on file under the
      {agreement}.


      Please sign in to our portal and check your mailing address, billing contact and Form W-9. If they are still
      right, click Confirm. It should take about five minutes, and we would be grateful if you could do it by {later}.
      Your record number is {reference}.


      We are not asking for bank details, and we will never ask you to change them by email. Thank you for helping us
      keep things accurate.


      {@signoff}

      {party}

      [signed] Finance Operations Manager


      {@file_stamp}
    - >-
      Our office will be closed for a day


      {date}


      {@to_target}


      {@greeting}


      The offices of {party} will be closed on {later} for [our annual staff meeting|a company volunteer day|staff
      training]. We will be back at our usual time on the next business day.


      We do not expect this to affect any work under the {agreement}. One person will watch our shared mailbox, and you
      can reach the on-call manager through our main number if something cannot wait. Our portal will run as normal.


      If you have a call with us that day, your contact will suggest a new time. Please pass this along to anyone at
      {target_short} who works with us.


      {@signoff}

      {party}

      [signed] Director of Operations


      {@file_stamp}
    - >-
      Invitation to our partner day


      {date}


      {party}

      Attention: Program Manager


      {@greeting}


      {target} is holding its yearly partner day in {city}, on {later}. We would be glad to see the {party_short} people
      who work with us on the {agreement}.


      The morning has short talks from our leadership and {@team} teams. After lunch there will be small group sessions
      and time to meet other guests. We will finish by [3|4] p.m.


      There is no fee, and you can bring up to three people. Guests cover their own travel. If your gift policy requires
      you to pay for lunch, we can give you a receipt. Please reply with names and any dietary needs.


      {@signoff}

      {target}

      [signed] Head of Partnerships


      {@file_stamp}

portal_mail:
  folder: Commercial/Account Notes
  labels: [Email, Message]
  forms: [eml]
  routine: contract
  texts:
    - >-
      Fwd: {party_short} portal upgrade


      Sent {date}


      Hi Legal,


      Passing this on because you have a login too. It is the site where we swap files for the {agreement}. IT has
      checked that the message is real, and I have already set up my own access. It took two minutes.


      {@mail_signoff}

      Operations Analyst, {target_short}


      On {date}, {party} wrote:

      > We are upgrading our portal on {later}. It will be offline for about [two|three] hours that evening. Your files
      and user names will carry over. The first time that you sign in afterward, you will be asked to set up two-step
      verification. You can also do that now from your profile page.


      {@mail_footer}
    - >-
      Re: shared folder for {party_short}


      Sent {date}


      Hi,


      All done. The folder for the {agreement} is live, and only named people at {party_short} and {target_short} can
      open it. Public links are turned off. Their coordinator uploaded a test file this morning, and it came through
      fine. I have set a reminder to review the list of users every quarter.


      {@mail_signoff}

      IT Operations, {target_short}


      On {date}, Legal wrote:

      > A shared folder is fine, and it is safer than attachments. Please limit it to the people at {party} who need it,
      and keep our internal notes somewhere else. Let me know when it is ready so that I can add it to our records.


      {@mail_footer}
    - >-
      Re: Form W-9 for {party_short}


      Sent {date}


      Hi,


      Thanks for confirming. I sent the form through their portal today, and they have already marked it as received.
      They said that they ask everyone for a new one every [two|three] years. Their ticket number is {reference}, in
      case it comes up again.


      {@mail_signoff}

      Billing Operations, {target_short}


      On {date}, Legal wrote:

      > Yes, this is a normal request. We work with {party} under the {agreement}, and the message came from their usual
      contact. Use the signed form in the Finance folder. The legal name on it should read {target}. Please upload it
      instead of emailing it, since it shows our tax ID.


      {@mail_footer}

billing_mail:
  folder: Commercial/Orders and Billing
  labels: [Email, Message, Update]
  forms: [eml]
  routine: contract
  texts:
    - >-
      Re: cost center for {party_short}


      Sent {date}


      Hi,


      Thanks, that is what I needed. I have linked the account to contract record {reference} and tagged it to the
      {@team} cost center. From next month, it will show on that team's report. This is only an internal label, so
      {party_short} will not see any difference.


      {@mail_signoff}

      Finance Operations, {target_short}


      On {date}, Legal wrote:

      > I understand that you are matching each account to a contract as part of the finance system cleanup. For this
      one, the legal name is {party}, and the contract is the {agreement}. You can copy the record number from the top
      of its page in our system.


      {@mail_footer}
    - >-
      Fwd: new invoice layout for {party_short}


      Sent {date}


      Hi Legal,


      Just so you know, our billing documents get a new layout on {later}. We sent samples to the companies that we work
      with, and the reply from {party_short} is below. The legal name and the small print are the same ones that you
      approved. Only the design is different.


      {@mail_signoff}

      Billing Operations, {target_short}


      On {date}, {party} wrote:

      > We ran your sample through our scanner, and it read every field. The larger type is a nice change. Please keep
      the reference to the {agreement} near the top of the page, since that is how we route things to the right team. No
      need to send another test.


      {@mail_footer}
    - >-
      Re: audit sample, {party_short}


      Sent {date}


      Hi,


      Thank you. I uploaded it to the auditors' portal this morning, and they have checked it off their list. They
      picked {count} accounts at random this year, and this was the last one that I needed from you. They expect to
      finish their testing by {later}.


      {@mail_signoff}

      Accounting Operations, {target_short}


      On {date}, Legal wrote:

      > Yes, you can give the auditors a copy of the {agreement} with {party}. They have a duty to keep it confidential.
      Please use their secure portal, and send the complete signed version instead of selected pages. If they have
      questions about the wording, send them to me.


      {@mail_footer}
