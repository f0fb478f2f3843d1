# The papers of ordinary business, which report nothing amiss.
# In a folded text (>-), one blank line breaks the line and two start a paragraph.

board_minutes:
  folder: Corporate/Minutes
  labels: [Minutes, Board Minutes, Resolutions]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      MINUTES OF A REGULAR MEETING OF THE BOARD


      {target}

      {date}


      A regular meeting of the Board was held [at the Company's principal office|by videoconference|in {city}], pursuant
      to notice duly given. A quorum being present, the Chair called the meeting to order, and the minutes of the
      preceding meeting were approved.


      The Chief Financial Officer reported that revenue for the period was {percent} ahead of [plan|the prior year], and
      responded to questions concerning [working capital|hiring|the capital budget].


      The President then reviewed [recruiting|the sales pipeline|the results of the employee survey], and described the
      priorities of management for the coming quarter. The members [commended|expressed their appreciation to] the
      staff, and asked that a further report be given at the next regular meeting. Turning to capital spending, upon
      motion duly made and seconded, it was unanimously


      RESOLVED, that an expenditure not to exceed {amount} for {@project} be, and it hereby is, approved, and that the
      officers be authorized to take all action necessary to carry out this resolution.


      {@adjournment}
    - >-
      UNANIMOUS WRITTEN CONSENT OF THE BOARD


      {target}

      {date}


      The undersigned, being all of the members of the Board of {target} (the "Company"), hereby adopt the following
      resolutions without a meeting:


      RESOLVED, that the Company is authorized to open [an operating|a payroll|a money market] account with its
      principal bank, and that the Treasurer and the Controller are designated as signatories; and further


      RESOLVED, that any payment from that account exceeding {amount} shall require two signatures; and further


      RESOLVED, that the Treasurer is authorized to enter into the bank's standard agreements for [electronic funds
      transfer|lockbox|online banking] services, and that the bank may rely upon these resolutions until it receives
      written notice of their revocation; and further


      RESOLVED, that the bank's customary form of resolutions is adopted as though set forth herein, and that the
      Secretary is directed to file this consent with the minutes.


      [signed] Each Member of the Board
    - >-
      MINUTES OF THE QUARTERLY MEETING


      The Board of {target} met at {target_address} on {date}. The Chair presided and the Secretary recorded.


      1. Officers. The incumbent officers were [unanimously |]reelected, to serve until their successors are chosen and
      qualify.


      2. Operations. The President reviewed the quarter, noting that {count} employees had been hired and that
      {@project} had been completed within its budget of {amount}.


      3. Strategy. The Board heard a presentation on [conditions in the industry|succession planning|the three-year
      plan]. Discussion ensued, and no action was taken. It was the sense of the meeting that the subject should be
      taken up again at the [annual planning retreat|next regular meeting], and management undertook to circulate
      background materials beforehand.


      4. Executive Session. The non-management members met briefly without management present.


      {@adjournment}

contact_letter:
  folder: Contracts/Correspondence
  labels: [Letter, Notice]
  forms: [docx, pdf]
  routine: contract
  texts:
    - >-
      Designation of Account Representative


      {date}


      {@to_target}


      Re: {agreement}


      {@salutation}


      We are pleased to advise you that, effective {later}, day-to-day administration of the above agreement for {party}
      will pass to our [Director of Strategic Accounts|Senior Contracts Manager|Regional Director], who has been with
      {party_short} for [six|nine|eleven] years and is familiar with your account. The present representative has been
      promoted, and will remain available during the transition.


      This letter concerns working contacts only, and does not alter the manner in which formal notices are given.


      {@questions}


      {@party_closes}
    - >-
      Annual Confirmation of Working Contacts


      {date}


      {party}

      Attention: Contracts Administration


      {@salutation}


      It is the practice of {target} to confirm each year the persons who administer its agreements. For our {agreement}
      with {party_short}, operational questions should be directed to our [Program Manager|Director of Operations], and
      billing questions to our Assistant Controller.


      Our office hours remain [8:00 a.m. to 5:00 p.m.|8:30 a.m. to 5:30 p.m.], local time, and a message left outside
      those hours will be answered on the next business day.


      We should be obliged if you would let us have the corresponding titles on your side at your convenience. This
      request is administrative only, and does not amend the agreement or its provisions for formal notice.


      {@target_closes}
    - >-
      Schedule of Office Closure


      {date}


      {@to_target}


      Re: {agreement}


      {@salutation}


      As a courtesy, we write to let you know that the administrative offices of {party} will be closed for [two|three]
      business days beginning {later}, for [our annual staff conference|the installation of a new telephone system].


      Our performance under the above agreement will not be affected. Mail and deliveries will be accepted as usual, and
      a duty manager will be available to {target_short} through our main number.


      Routine requests received in the meantime will be answered in order when we reopen.


      {@questions}


      {@party_closes}

committee_minutes:
  folder: Corporate/Minutes
  labels: [Minutes, Report, Resolutions]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      MINUTES OF THE AUDIT COMMITTEE


      {target}

      {date}


      The Committee met [by telephone|at the Company's offices], all members attending. The Controller and the Director
      of Internal Audit were present by invitation.


      The Director reported on a review of [travel and entertainment expenses|payroll processing|treasury operations],
      in which {count} transactions had been sampled and each found to be properly approved. The Committee approved the
      internal audit plan for the next two quarters.


      The Controller summarized the accounting standards that take effect in the coming year, none of which is expected
      to have a [material|significant] effect upon the financial statements. The Committee met privately with the
      Director, who confirmed having had full access to records and personnel.


      The Committee then pre-approved tax compliance services by the independent auditors for a fee not exceeding
      {amount}, having determined that they were compatible with the auditors' independence.


      {@adjournment}
    - >-
      MINUTES OF THE COMPENSATION COMMITTEE


      A meeting of the Compensation Committee of {target} was duly convened on {date}, a quorum being present.


      The Vice President of Human Resources presented a survey prepared by {other}, which placed the Company's salaries
      [at|slightly above|near] the median of its peer group. Members inquired about the [choice of peers|treatment of
      regional differences], and were satisfied with the response. The Committee also reviewed the design of the [annual
      bonus plan|sales incentive plan], and concluded that it does not encourage undue risk-taking and should be
      continued in its present form. The officers then withdrew, and it was


      RESOLVED, that a pool equal to {percent} of base payroll be established for merit increases and promotions, to be
      allocated by management in accordance with existing practice.


      {@adjournment}
    - >-
      REPORT OF THE GOVERNANCE COMMITTEE


      To the Board of {target}

      {date}


      The Committee met on {earlier} and respectfully reports as follows.


      It has completed the annual self-evaluation of the Board. Members expressed satisfaction with the conduct of
      meetings, and suggested that [materials be circulated a full week in advance|one meeting each year be held at an
      operating site].


      The Committee has also considered the composition of the standing committees. It finds that each has the skills
      that its work requires, and recommends that the present assignments be continued for [another year|the ensuing
      year]. Attendance at meetings has been [excellent|very nearly complete].


      It has reviewed the questionnaires returned by each member and officer, and has reexamined its own charter, to
      which it recommends no change. It proposes that {small_amount} be set aside for director education.


      Respectfully submitted,

      [signed] Chair of the Committee

officer_certificate:
  folder: Corporate/Records
  labels: [Corporate Record, Record, Letter]
  forms: [docx, pdf]
  routine: company
  weight: 0.6
  texts:
    - >-
      CERTIFICATE OF INCUMBENCY


      The undersigned Secretary of {target} (the "Company") hereby certifies, as of {date}, that:


      1. The persons whose specimen signatures are on file with the Company's bank are the duly elected and acting
      President, Treasurer and Controller of the Company.


      2. Each is authorized, acting singly, to sign instruments in the ordinary course of business involving not more
      than {amount}.


      3. The resolutions conferring that authority were adopted on {earlier}, and have been neither modified nor
      rescinded.


      4. The organizational documents of the Company previously furnished to the bank are true and complete copies, and
      remain in effect on the date hereof. No proceeding for the dissolution or liquidation of the Company has been
      [commenced|authorized] or is contemplated.


      The bank may rely upon this certificate until advised otherwise in writing.


      [signed] Secretary
    - >-
      Confirmation of Annual Filing


      {date}


      {@to_target}


      {@salutation}


      As your registered agent, we confirm that the annual report of {target} was filed with the Secretary of State on
      {earlier} and accepted under number {reference}. The fees and franchise tax, amounting to {small_amount}, were
      paid at the time of filing.


      The public record shows the entity to be in good standing. A file-stamped copy is enclosed for your minute book,
      and we will send our customary reminder in advance of next year's filing.


      The report lists the same officers and principal office as last year's. If either should change, please tell us,
      so that we may prepare the appropriate [statement of change|amended report] for your signature.


      {@closing_phrase}

      {other}

      By: [signed] Client Services Manager
    - >-
      WRITTEN CONSENT OF SOLE EQUITY HOLDER


      {seller}, being the holder of all of the outstanding equity of {target} (the "Company"), hereby takes the
      following action on {date} in lieu of an annual meeting, and waives all notice thereof:


      RESOLVED, that the number of members of the Board is fixed at [five|seven], and that the incumbent members are
      reelected for the ensuing year; and further


      RESOLVED, that the appointment of the Company's independent auditors is ratified; and further


      RESOLVED, that the annual report of management, a copy of which has been furnished to the undersigned, is received
      and ordered placed on file, and that the compensation of the non-management members shall [remain as presently
      fixed|continue at its present rate]; and further


      RESOLVED, that this consent be filed with the records of the Company.


      {seller}

      By: [signed] {@officer}

management_accounts:
  folder: Finance/Accounts
  labels: [Report, Memorandum, Commentary]
  forms: [docx, pdf]
  routine: company
  weight: 1.3
  texts:
    - >-
      Commentary on the Monthly Accounts


      To: Chief Financial Officer, {target}

      From: Controller

      Date: {date}


      The books for the past month were closed in [five|six|seven] business days. Revenue was {percent} above budget,
      and gross margin was in line with the forecast.


      Operating expenses were {amount} below plan, owing chiefly to the timing of [recruiting|advertising|professional
      fees]; we expect the variance to reverse by year end. Capital spending of {amount2} related principally to
      {@project}.


      Collections were [steady|strong], and the aging of receivables is consistent with prior periods. Payroll was
      slightly [above|below] forecast on account of [seasonal overtime|the timing of new hires]. There was no change in
      accounting policy, and no unusual journal entry was recorded. The detailed schedules have been posted to the
      finance folder.


      All bank accounts have been reconciled, and the reconciliations reviewed. I propose no change to the full-year
      outlook.
    - >-
      QUARTERLY TREASURY REPORT


      {target}

      Issued {date}


      Liquidity. Cash on hand increased by {amount} during the quarter. Surplus balances are held in [Treasury
      bills|government money market funds], as the investment policy prescribes, and earned interest of {small_amount}.


      Working Capital. Days sales outstanding stood at [38|41|44|47], little changed from the preceding quarter.
      Payables are being settled on their ordinary terms.


      Forecast. The thirteen-week projection shows cash from operations to be sufficient for payroll, taxes and planned
      capital spending. Actual receipts last quarter came within {percent} of the projection. The Company holds no
      derivative instruments, and its exposure to foreign currencies is [negligible|immaterial].


      Banking. The annual review of account signatories was completed on {earlier}. Positive pay is now in effect on
      every disbursement account.


      [signed] Treasurer
    - >-
      MEMORANDUM


      To: Department Heads, {target}

      From: Financial Planning and Analysis

      Date: {date}

      Re: Reforecast


      Submissions for the next reforecast are due on {later}. Please assume general cost inflation of {percent}, and
      hold headcount at the approved level unless a requisition has been signed.


      Any new item above {small_amount} should be accompanied by a short justification. Spending on {@project} is
      budgeted centrally and should be omitted.


      The templates have been loaded with actual results through the last closed month. Please enter figures by month
      rather than by quarter, and explain any line that departs from the budget by more than [five|ten] percent. Do not
      alter the formulas or add rows.


      Results to date are [close to|modestly ahead of] plan, and we do not anticipate asking for reductions. We will
      meet with each department in the week after submissions are received.

auditor_letter:
  folder: Finance/Audit
  labels: [Letter, Report]
  forms: [docx, pdf]
  routine: company
  weight: 0.7
  texts:
    - >-
      Audit Engagement Letter


      {date}


      The Audit Committee

      {target}

      {target_address}


      {@salutation}


      This letter confirms that we will audit the Company's financial statements for fiscal {year} in accordance with
      auditing standards generally accepted in the United States.


      Management is responsible for the preparation of the statements and for internal control. An audit provides
      reasonable, but not absolute, assurance that they are free of material misstatement.


      At the conclusion of our work we will request a letter from management confirming the representations made to us.
      Our working papers are our property, and will be kept confidential. We will report to you on [significant
      accounting policies and estimates|the scope and results of the audit] before we issue our opinion.


      We estimate our fee at {amount}, plus expenses, to be billed as the work progresses. Planning will commence on or
      about {later}.


      Very truly yours,

      [signed] Engagement Partner, Independent Auditors
    - >-
      Confirmation of Independence


      {date}


      To the Board of {target}:


      Professional standards call for us to communicate each year any relationship that may reasonably be thought to
      bear on our independence. We are aware of none.


      During the past year our fees for services other than the audit amounted to {small_amount}, and related to [the
      review of tax returns|the audit of the retirement plan]. Those services were approved in advance. No member of the
      engagement team holds a financial interest in {target_short}.


      We maintain firm-wide safeguards, including annual confirmations by our professionals and the periodic rotation of
      senior personnel. We accordingly confirm that we are independent of the Company within the meaning of the
      applicable code of professional conduct, and would be [pleased|glad] to discuss the subject at your next meeting.


      This letter is intended solely for the Board and management.


      [signed] Independent Auditors
    - >-
      Report on Interim Procedures


      {date}


      Controller

      {target}


      We completed our interim visit on {earlier}, during which we walked through the [payroll|fixed asset|cash
      disbursement] cycle and tested {count} items. The controls tested operated as described.


      We offer one suggestion, for efficiency only: [recurring journal entries, now keyed by hand, could be
      automated|supporting schedules could be kept in a single shared folder]. Management has indicated that it agrees.


      Our procedures were designed to assist in planning the audit of the financial statements, and not to express an
      opinion on the effectiveness of internal control. Accordingly, we express none. This report is for the use of
      [management|management and the Audit Committee] only.


      Our list of requests for the final visit will follow by {later}. We thank your staff for their courtesy.


      {@closing_phrase}

      [signed] Audit Senior Manager

tax_letter:
  folder: Tax
  labels: [Letter, Notice, Memorandum]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Transmittal of Income Tax Returns


      {date}


      {@to_target}


      {@salutation}


      We confirm that the federal and state income tax returns of {target} for its most recent fiscal year were filed
      electronically on {earlier}, and have been accepted.


      The federal return shows an overpayment of {small_amount}, which has been applied to the current year's estimated
      tax, as you instructed. Returns were filed in {count} state and local jurisdictions, and nothing further is
      payable with any of them.


      The returns were prepared from information that you furnished, which we have not audited. Vouchers for the
      remaining quarterly estimates are enclosed. If results for the year should differ [materially|substantially] from
      the forecast, please call us so that the estimates may be adjusted.


      Please retain the enclosed copies, with the supporting records, for at least seven years.


      {@closing_phrase}

      [signed] Tax Partner
    - >-
      NOTICE OF COMPLETED REVIEW


      Department of Revenue, Sales and Use Tax Division

      Date: {date}

      Account: {reference}


      Taxpayer: {target}, {target_address}


      The Department has completed its routine review of your sales and use tax returns for the [four|eight|twelve] most
      recent quarters. The returns are accepted as filed, and no additional tax, interest or penalty is proposed.


      The review consisted of a reconciliation of reported sales to your books, and an examination of {count} purchase
      invoices selected at random. This notice relates only to the tax and periods stated. The Department [thanks you
      for|appreciates] the cooperation shown to its examiner.


      The records that you furnished on {earlier} are being returned under separate cover. No response is required. You
      should continue to file on your present schedule and to keep exemption certificates on hand.


      [signed] Supervising Examiner
    - >-
      MEMORANDUM TO FILE


      From: Director of Tax, {target}

      Date: {date}

      Re: [Personal property|Real property] tax


      The county's assessment for {year} was received on {earlier}. The assessed value is {percent} higher than last
      year's, which is consistent with additions to our fixed asset register, and I do not recommend an appeal.


      I compared the assessor's listing with our own, line by line, and confirmed that assets retired during the past
      year had been removed and that the correct depreciation tables were applied. The rate of levy is
      [unchanged|slightly lower]. Our outside advisors have seen the computation and concur in it.


      The resulting tax of {amount} was provided for in the budget and has been paid in time to earn the early payment
      discount. The collector's receipt, number {reference}, is filed with this memorandum.

insurance_paper:
  folder: Insurance
  labels: [Insurance Record, Letter, Report]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      EVIDENCE OF PROPERTY INSURANCE


      Date of issue: {date}

      Named insured: {target}, {target_address}

      Policy no.: {reference}


      This is to certify that the above policy has been issued for a term of twelve months from {earlier}. It covers
      business personal property at replacement cost, on a special form basis, subject to a deductible of
      [$10,000|$25,000|$50,000] for each occurrence.


      Location covered: {target_address}. The policy includes business income and extra expense coverage, subject to a
      waiting period of [twenty-four|forty-eight|seventy-two] hours, and coverage for equipment breakdown. Should it be
      cancelled before the end of its term, notice will be given in accordance with its provisions.


      This certificate is issued as a matter of information only and confers no rights upon its holder. It does not
      amend, extend or alter the coverage, which is subject to all terms and exclusions of the policy.


      [signed] Authorized Representative
    - >-
      Renewal of Coverage


      {date}


      {@to_target}


      {@salutation}


      We are pleased to confirm that the [workers' compensation|fiduciary liability|commercial crime|business travel
      accident] policy of {target} has been renewed with the incumbent carrier for a further year, on the same terms.


      The annual premium is {amount}, a [reduction|decrease] of {percent} from last year, and we acknowledge its
      receipt. Binder no. {reference} is enclosed, and the policy itself should reach you by {later}.


      Before recommending renewal we obtained indications from [two|three] other carriers, whose terms and pricing would
      not have justified a change. This letter is a summary for your convenience; please read the policy when it
      arrives, since its provisions control.


      Please let us know promptly of any new location or significant change in payroll.


      {@closing_phrase}

      [signed] Account Executive, Insurance Broker
    - >-
      LOSS CONTROL SURVEY


      Insured: {target}

      Location: {target_address}

      Report date: {date}


      Our engineer visited the premises on {earlier}, accompanied by the Facilities Manager. The survey covered
      construction, occupancy, fire protection and neighboring exposures.


      The sprinkler system and alarms are tested on schedule, and housekeeping is [good|very good|excellent]. All
      {count} extinguishers examined bore current tags. We have no recommendations, and will next visit in [two|three]
      years.


      The building is of [masonry|steel frame|tilt-up concrete] construction and is served by a public water supply and
      a full-time fire department. It lies outside the mapped flood zone. Entry is controlled by badge, and the alarms
      are monitored around the clock by a central station.


      This survey is made for underwriting purposes only, and is not a warranty that the premises are free from hazard.


      [signed] Senior Risk Engineer

hr_policy:
  folder: Human Resources
  labels: [Personnel Circular, Memorandum, Notice]
  forms: [docx, pdf]
  routine: company
  weight: 1.2
  texts:
    - >-
      [TRAVEL AND EXPENSE|BUSINESS EXPENSE] POLICY


      {target}

      Adopted {date}


      1. Purpose. The Company reimburses reasonable expenses that employees necessarily incur in conducting its
      business.


      2. Travel. Air travel shall be booked in economy class through the designated agency, at least [seven|fourteen]
      days in advance where practicable. Lodging shall be at a moderately priced hotel, and the use of a personal
      automobile is reimbursed at the standard federal mileage rate. The Company does not pay for fines, personal
      entertainment or the expenses of a [companion|family member].


      3. Substantiation. Reports shall be submitted within {days} days, with a receipt for each item over [$25|$50|$75].
      No employee may approve his or her own report.


      4. Administration. The Controller shall interpret this policy, which is not a contract of employment and may be
      revised at any time.
    - >-
      MEMORANDUM


      To: All Employees of {target}

      From: Human Resources

      Date: {date}

      Re: Annual benefits enrollment


      Enrollment in the medical, dental and vision plans opens today and closes on {later}. The carriers are unchanged.
      Employee contributions will rise by {percent}, the Company continuing to bear the greater part of the cost.


      If you take no action, your present elections will carry over, except for flexible spending accounts, which must
      be elected anew. Information sessions will be held in the [training room|cafeteria] and by video.


      This is also a convenient time to review your beneficiary designations and to confirm the eligibility of your
      dependents. Once enrollment has closed, elections may be changed only upon a qualifying event, such as marriage or
      the birth of a child.


      This memorandum is a summary only; in the event of a conflict, the plan documents govern.
    - >-
      POLICY ON [FLEXIBLE WORK|REMOTE WORK]


      Issued by the Human Resources Department of {target} on {date}


      Eligibility. A full-time employee who has completed {days} days of service may, with a supervisor's approval, work
      away from the office on up to [two|three] days in each week.


      Expectations. Employees shall be reachable during core hours, shall use only equipment that the Company has
      issued, and shall safeguard its information. Non-exempt employees shall record all time worked.


      Workplace. The employee is responsible for maintaining a safe and suitable place of work, and shall not receive
      business visitors there. The Company will furnish a [laptop computer and monitor|laptop computer and headset].
      Work from another state requires the advance approval of Human Resources.


      Review. Each arrangement will be reviewed [annually|every six months]. Requests for accommodation on medical
      grounds are considered separately and should be addressed to Human Resources.

benefit_amendment:
  folder: Human Resources
  labels: [Personnel Record, Report, Letter]
  forms: [docx, pdf]
  routine: company
  weight: 0.7
  texts:
    - >-
      AMENDMENT TO THE 401(k) SAVINGS PLAN


      WHEREAS, {target} (the "Employer") maintains a 401(k) Savings Plan (the "Plan") and has reserved the right to
      amend it;


      NOW, THEREFORE, the Plan is amended, effective {later}, as follows:


      1. An eligible employee may commence deferrals on the first day of the month following {days} days of service.


      2. A participant may change the rate of deferral as of any payroll period. An election shall be made in the manner
      that the Plan Administrator prescribes, shall take effect as soon as administratively practicable, and shall
      continue until the participant changes or revokes it. The Plan Administrator shall furnish participants with a
      summary of this Amendment.


      3. Nothing herein shall reduce any accrued benefit, and in all other respects the Plan is ratified.


      Executed on {date}.


      {@target_signs}
    - >-
      Results of Annual Plan Testing


      {date}


      {target}

      Attention: Plan Administrator


      {@salutation}


      We have completed the compliance testing of your retirement plan for the last plan year, using the census that you
      supplied on {earlier}. The plan passed the coverage, deferral percentage and contribution percentage tests, and is
      not top-heavy. No corrective distribution is required.


      We also reconciled the contributions shown on your payroll records to the deposits received by the trustee, and
      found them to agree. No participant exceeded the annual limit on deferrals. Our detailed worksheets are enclosed,
      and should be kept with the plan's [permanent records|governing documents].


      Participation rose by {percent}, and {count} employees enrolled for the first time. The annual report will be sent
      to you for electronic signature in due course.


      {@closing_phrase}

      {other}

      By: [signed] Plan Consultant
    - >-
      WORKFORCE REPORT


      {target}

      Prepared by Human Resources on {date}


      During the quarter the Company filled {count} positions, most of them in [operations|engineering|customer
      service]. Annualized voluntary turnover was {percent}, which compares favorably with the industry.


      All new employees signed the standard confidentiality and invention agreement and completed orientation. Annual
      training in workplace conduct was concluded on {earlier}.


      The average time to fill a position was {days} days. Employee referrals continue to be our [best|most productive]
      source of candidates, followed by [campus recruiting|the careers page of our website]. In the most recent survey,
      employees gave their highest marks to teamwork and to the support of their supervisors.


      Tuition assistance of {small_amount} was paid under the existing program. Performance reviews will begin on
      {later}, and guidance for supervisors will be circulated beforehand.

lease_paper:
  folder: Real Estate
  labels: [Letter, Notice, Lease Correspondence]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Annual Reconciliation of Operating Expenses


      {date}


      {@to_target}


      {@salutation}


      In accordance with your lease of the premises at {target_address}, we enclose the landlord's statement of
      operating expenses for the past lease year.


      Your estimated payments exceeded your proportionate share by {small_amount}, chiefly because of lower
      [utility|landscaping|janitorial] costs. That sum will be credited against the next installment of rent, and the
      monthly estimate will remain as it is.


      The statement has been prepared on the same basis as in prior years, and excludes capital expenditures and leasing
      commissions. Real estate taxes and insurance are shown separately. Our records indicate that your rent is paid to
      date, and we [thank you for|value] your continued tenancy.


      The supporting invoices may be examined at the management office during business hours.


      {@closing_phrase}

      [signed] Property Manager
    - >-
      AMENDMENT TO OFFICE LEASE


      This Amendment is made on {date} between {other} ("Landlord") and {target} ("Tenant"), with respect to the
      premises at {target_address}.


      1. Parking. Commencing {later}, Tenant shall have the use of {count} additional unreserved parking spaces at no
      additional rent.


      2. Improvements. Landlord shall, at its own cost, [repaint|recarpet] the premises, outside business hours.
      Landlord shall use materials of building standard quality in colors that Tenant selects, and shall move and
      replace Tenant's furniture as the work requires.


      3. Brokers. Each party represents that it has dealt with no broker in this connection.


      4. Ratification. The lease otherwise continues in full force and effect.


      {other}

      By: [signed] Authorized Signatory


      {@target_signs}
    - >-
      NOTICE TO TENANTS


      Date: {date}

      To: {target}, {target_address}

      From: Building Management


      Please be advised that work to [modernize the elevators|resurface the parking areas|replace the rooftop air
      handlers] will begin on {later} and is expected to last about {days} days.


      The work will be performed by {other} at the landlord's expense. Access to your premises will be maintained
      throughout, and noisy operations will be confined to evenings and weekends.


      Temporary signs will be posted, and the contractor's personnel will wear identification at all times. Deliveries
      should continue to be made at the [loading dock|service entrance]. If you expect a large number of visitors on any
      day, please tell the management office, and we will arrange the work accordingly.


      We ask that you share this notice with your personnel, and we thank you for your patience while these improvements
      are made.

permit_paper:
  folder: Legal/Regulatory
  labels: [Certificate, Letter, Notice, Report]
  forms: [docx, pdf]
  routine: company
  weight: 0.8
  texts:
    - >-
      Renewal of Business License


      Office of the City Clerk

      {date}


      Licensee: {target}

      Premises: {target_address}

      License no.: {reference}


      Your application of {earlier} has been approved, and the above license is renewed for [two|three] years from the
      date of this letter. We acknowledge receipt of the fee of {small_amount}.


      The license authorizes the conduct of the business described in the application, at the premises stated. Our
      records show that the required inspections have been passed and that all local taxes have been paid. The same
      license number should be quoted in [all|any] correspondence with this office.


      The enclosed certificate must be displayed conspicuously at the premises. It does not relieve the licensee of the
      duty to comply with zoning, building and fire regulations. A renewal form will be mailed to you in due course.


      [signed] Deputy Clerk
    - >-
      REPORT OF INSPECTION


      Office of the Fire Marshal

      Date: {date}

      File: {reference}


      The premises occupied by {target} at {target_address} were inspected on this date, in the company of the
      [Facilities Manager|Safety Coordinator].


      Means of egress, emergency lighting, alarm panels and the storage of combustibles were examined and found
      satisfactory. Records show that the last evacuation drill was held on {earlier}.


      The inspector also verified that the fire lanes were clear, that the key box held current keys, and that the
      annual certification of the sprinkler system was on file. Electrical rooms were [orderly and unobstructed|clean
      and properly marked]. The posted occupant load of the assembly area is correct.


      Result: PASSED. No violation was noted and no reinspection is required. A copy of this report should be kept on
      the premises.


      [signed] Fire Inspector
    - >-
      Acknowledgment of Annual Report


      State Environmental Agency

      {date}


      {@to_target}


      {@salutation}


      The Agency received on {earlier} the annual [stormwater|waste generator|air emissions] report of {target} under
      registration no. {reference}. Staff have reviewed the report and find it complete.


      The quantities reported are within the limits that apply to your category of facility, and are [consistent
      with|somewhat lower than] those of the prior year. Future reports may be submitted through the Agency's electronic
      portal, for which instructions are enclosed.


      The facility continues to qualify for coverage under the general permit, and the annual fee has been paid. No
      further action is required at this time. Please keep the underlying records for five years, and advise us before
      making a material change in operations.


      {@closing_phrase}

      [signed] Permits Section Chief

legal_memo:
  folder: Legal/Correspondence
  labels: [Letter, Memorandum, Notice]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Review of Employee Handbook


      {date}


      {@to_target}


      {@salutation}


      At your request of {earlier}, we have reviewed the employee handbook of {target} in light of recent state
      legislation.


      In our view the handbook conforms to current law. We have marked {count} changes, all of them matters of style or
      of updated citation, which may await the next regular printing. We would suggest that employees continue to
      acknowledge receipt in writing.


      We gave particular attention to the sections on [paid sick leave|meal and rest periods|family leave] and on equal
      employment opportunity, and to the statement that employment is at will. Our review was confined to the text
      furnished to us and to the states in which you presently have employees.


      Our fee for this work was {small_amount}, which is within the estimate given. {@questions}


      Very truly yours,

      [signed] Outside Counsel
    - >-
      MEMORANDUM


      To: Officers and Department Heads, {target}

      From: General Counsel

      Date: {date}

      Re: Signing authority


      This is our annual reminder of the procedure for entering into contracts. Any commitment exceeding {amount}
      requires review by the Legal Department and the signature of an officer. Smaller commitments on the Company's own
      forms may be signed by a department head.


      When submitting a draft, please include a short description of its business purpose, the name of the responsible
      manager, and confirmation that the expense is budgeted. Contracts should always be made in the Company's full
      legal name. The current forms are available on the [intranet|Legal Department's page].


      Please allow [five|seven|ten] business days for review, and send us each fully executed original for the central
      file. A short refresher session will be offered on {later}, and new managers are encouraged to attend.
    - >-
      Revision of Records Retention Schedule


      {date}


      To the Records Coordinators of {target}:


      The Legal Department has completed its periodic review of the retention schedule. Accounting and tax records will
      continue to be kept for seven years, and organizational records permanently. Scanned copies may now be kept in
      place of paper, other than for [notarized instruments|original signed contracts].


      The schedule applies to electronic records as it does to paper. Drafts and convenience copies should be discarded
      when no longer useful. Nothing should be destroyed, however, until the department head has signed the customary
      certificate and this office has [approved|countersigned] it.


      Some {count} cartons of inactive files will be moved to the storage facility of {other} on {later}. Please label
      each carton with its department and record class, and send us a copy of the index.


      [signed] Assistant General Counsel

trademark_paper:
  folder: Intellectual Property
  labels: [Letter, Report, Search Report, Record]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      Renewal of Trademark Registration


      {date}


      {@to_target}


      {@salutation}


      We are pleased to report that the United States Patent and Trademark Office has accepted the declaration of use
      and application for renewal that we filed on {earlier} for the {target_short} [word mark|logo]. The registration,
      which stands in the name of {target}, will remain in force for a further ten years.


      The official notice of acceptance is enclosed. You may receive solicitations from private firms that resemble
      government invoices; they should be disregarded, as all genuine correspondence will come through this office.
      Please continue to save dated specimens of the mark as it is used.


      The mark should continue to be used in the form registered. We have docketed the next filing under our reference
      {reference}, and nothing is required of you at present.


      Very truly yours,

      [signed] Trademark Counsel
    - >-
      TRADEMARK WATCH REPORT


      Client: {target}

      Report date: {date}

      Watch no.: {reference}


      During the past quarter we monitored the Official Gazette, state registers and new domain name registrations for
      marks resembling the name {target_short}.


      Our screening returned {count} entries, each of which was reviewed by an analyst. All concern unrelated goods or
      differ substantially in sound and appearance, and we recommend no action.


      The search covered identical marks, phonetic equivalents and common misspellings, in the classes in which you hold
      registrations and in related classes. Particulars of each entry, with the analyst's comments, may be viewed in
      your online account for the next [six|twelve] months.


      This report is drawn from public sources that we believe to be reliable, and is not a legal opinion. The watch
      will continue unless you instruct otherwise.


      [signed] Manager, Search Services
    - >-
      MEMORANDUM OF PORTFOLIO REVIEW


      To: General Counsel, {target}

      From: Intellectual Property Paralegal

      Date: {date}


      I have completed the annual review of our domain names. The Company holds {count}, all registered in its own name
      with a single registrar, locked against transfer and set to renew automatically.


      The administrative contact is now a departmental mailbox rather than an individual. Copyright legends on the
      website and in our printed literature have been brought up to {year}.


      I have also checked the accounts that we maintain on social media, each of which is held in the Company's name and
      protected by two-factor authentication. The style guide, which shows the proper use of our name and logo, was
      recirculated to [Marketing|all departments] on {earlier}.


      Registrar's fees for the year were {small_amount}. The list is kept in docket file {reference}.

it_report:
  folder: Operations/Information Technology
  labels: [Report, Memorandum, Notice]
  forms: [docx, pdf]
  routine: company
  texts:
    - >-
      INFORMATION TECHNOLOGY REPORT


      {target}

      {date}


      Availability. Core systems were available [99.91|99.95|99.98]% of the time during the month, apart from scheduled
      maintenance.


      Support. Requests to the help desk fell by {percent}, and most were resolved on the day received. We replaced
      {count} laptop computers under the regular cycle, and the old drives were securely erased.


      Security. Monthly patches were applied on schedule. The quarterly review of user access was completed on {earlier}
      without exception.


      Backups. Nightly backups ran to completion, and a sample restoration of the [accounting|payroll|document
      management] system was successful. Storage and network capacity are sufficient for expected growth, and the count
      of software licenses agrees with the number of installations.


      Outlook. The next maintenance window is set for the evening of {later}.


      [signed] Director of Information Technology
    - >-
      Results of Disaster Recovery Exercise


      To: Chief Operating Officer, {target}

      From: Infrastructure Manager

      Date: {date}


      The annual exercise was conducted on {earlier}. We simulated the loss of the primary data center and restored the
      accounting, payroll and mail systems at the secondary site in {city}.


      Service was restored in [three|four|five] hours, against an objective of eight. Users from each department
      verified their data and signed off. The only change resulting from the exercise is a refreshed telephone list.


      In all, {count} employees took part, and an observer from Internal Audit was present throughout. The team worked
      from the written plan alone, in order to show that it can be followed by staff other than its authors. Production
      systems were not interrupted at any time.


      The cost, {small_amount}, was within budget. We propose to repeat the exercise in twelve months.
    - >-
      Summary of Security Assessment


      {date}


      {target}

      Attention: Chief Information Officer


      {@salutation}


      {other} has completed the external assessment that you commissioned, covering {count} internet-facing systems. We
      were unable to gain unauthorized access, and we identified no finding of high or medium severity.


      [Two|Three] informational observations, concerning the configuration of web servers, were addressed by your staff
      while the work was in progress and have been verified as closed.


      The work combined automated scanning with manual testing, and was performed under the rules of engagement agreed
      on {earlier}. Your monitoring service detected our activity [within the hour|on the first morning] and escalated
      it as its procedures require. No Company data was copied or retained.


      An assessment reflects conditions at a point in time, and we recommend that it be repeated annually.


      {@closing_phrase}

      [signed] Principal Consultant

operations_report:
  folder: Operations/Facilities
  labels: [Report, Record]
  forms: [docx, pdf]
  routine: company
  weight: 0.8
  texts:
    - >-
      MINUTES OF THE SAFETY COMMITTEE


      {target}

      {date}


      The Committee met with representatives of each department present. The Safety Coordinator reported that there had
      been no recordable injury since the last meeting.


      The walk-through of {earlier} found aisles clear and first aid cabinets stocked. Since then, {count} employees
      have renewed their [first aid|forklift|CPR] certification. At an employee's suggestion, the Committee approved
      {small_amount} for [anti-fatigue mats|adjustable workstations|additional exterior lighting].


      The Committee reviewed the plan for [severe weather|building evacuation], and confirmed the wardens for each
      floor. It was agreed that the topic for next month's departmental talks would be [safe lifting|the prevention of
      slips and falls|office ergonomics], and that the Coordinator would distribute an outline.


      The next meeting was set for {later}.


      {@adjournment}
    - >-
      PROJECT COMPLETION REPORT


      Company: {target}

      Project no.: {reference}

      Date: {date}


      This report closes out {@project}. The work was awarded to {other} after three bids had been compared, and was
      accepted on {earlier}.


      The final cost was {amount}, or {percent} below the authorized sum. All punch list items are complete, the
      contractor has been paid in full, and warranties and manuals have been delivered to the responsible department.


      The work was scheduled so as to avoid any interruption of business, and the staff affected were trained before the
      changeover. Comments from users have been [favorable|uniformly positive]. For future projects, we would again
      recommend a short weekly meeting with the contractor.


      The Controller is requested to place the asset in service and to release the unspent balance.


      [signed] Project Manager
    - >-
      SERVICE ORDER {reference}


      Date: {date}

      Customer: {target}

      Contractor: {other}


      1. Services. Contractor shall perform the annual [inspection and servicing of the heating and cooling plant|load
      test of the standby generator|cleaning of exterior windows and carpets] at {target_address}, commencing {later}.


      2. Fee. Customer shall pay a fixed fee of {small_amount}, inclusive of labor and materials, within thirty (30)
      days after completion.


      3. Site Rules. Contractor's personnel shall sign in at reception and observe Customer's safety rules. Extra work
      requires Customer's prior written approval.


      4. Warranty. Contractor shall perform in a good and workmanlike manner, and shall correct at its own expense any
      defect reported within {days} days. It acts as an independent contractor, and shall leave the premises broom
      clean.


      {@target_signs}


      {other}

      By: [signed] Service Manager

internal_mail:
  folder: Operations/Correspondence
  labels: [Email, Message]
  forms: [eml]
  routine: company
  weight: 1.5
  texts:
    - >-
      RE: [Vendor form|Paperwork] for the [employee picnic|sales meeting|leadership offsite]


      {@mail_to_legal}


      Thank you for the quick turnaround. I have signed the form as marked and sent the deposit of {small_amount}. We
      are confirmed for {later}, and I will send you the countersigned copy for the file.


      We expect about [sixty|eighty|a hundred] people. I will give them a final count a week ahead, and Facilities is
      arranging the transportation. Your department is of course invited.


      {@mail_closing}


      {@original}

      From: Legal Department

      To: Operations


      I have reviewed the form from {other}. It is their standard document and is acceptable. I corrected our name,
      which should read {target}, and added that the deposit is refundable. It is within your signing authority.
    - >-
      FW: Annual compliance training


      {@mail_to_legal}


      For your records, the last {count} people in my group finished the course this week, so that Operations is now
      complete. Several remarked that the new version is [shorter and clearer|much improved]. The certificates are in
      the shared folder.


      New hires will take it during orientation from now on, so we should not need a separate reminder for them. Let me
      know if you would like the list in a different format.


      {@mail_closing}


      {@original}

      From: Human Resources

      Sent: {earlier}

      To: Department Heads


      This year's course on the {target_short} Code of Conduct is now available. It takes about [thirty|forty-five]
      minutes. Please see that your staff complete it by {later}, and advise Legal when they have done so.
    - >-
      RE: Question about [a gift from a vendor|a holiday basket]


      {@mail_to_legal}


      Understood, and thank you. We have put it in the break room, and I have made the entry in the log.


      I will also mention the policy at our next staff meeting, since we have several new people who may not have seen
      it. If you have a one-page summary, I would be glad to hand it out.


      {@mail_closing}


      {@original}

      From: Legal Department


      Thank you for asking. A perishable item of nominal value may be accepted under the {target_short} policy, provided
      that it is shared and recorded in the gift log. No approval is needed.


      {@original}

      From: Operations


      We have received a basket of [fruit|baked goods|coffee] from {other}, which looks after our [copiers|landscaping].
      May we keep it, or should it go back?

finance_mail:
  folder: Finance/Correspondence
  labels: [Email, Message]
  forms: [eml]
  routine: company
  texts:
    - >-
      RE: Accruals for month end


      {@mail_to_legal}


      Finance has asked me to collect these for both of our departments. Mine is {small_amount}, for work on {@project}.
      Would you send me your estimate of unbilled fees for routine filings by tomorrow? A round figure will do.


      They have also asked us to use the new cost center codes, which I can send you if you do not have them. Nothing
      else about the process has changed since last month.


      {@mail_closing}


      {@original}

      From: Controller, {target_short}

      To: Department Heads


      As usual, please report any goods or services received but not yet invoiced, with the vendor's name and the cost
      center. We intend to close the books on the [fifth|sixth] business day.
    - >-
      FW: New corporate cards


      {@mail_to_legal}


      Please see the note below. The cards for your department came in the same envelope as ours, and I have left them
      with your assistant. Each holder needs to sign the acknowledgment.


      Activation takes only a minute, by calling the number on the sticker. I did mine this morning, and the charges are
      flowing into the expense system as before.


      {@mail_closing}


      {@original}

      From: Treasury, {target_short}

      Sent: {earlier}


      The bank is replacing all {count} corporate cards with a contactless version. Limits and billing dates are
      unchanged. The old cards will stop working on {later}, so please update any recurring subscription before then and
      shred the old card.
    - >-
      RE: Setting up a new vendor


      {@mail_to_legal}


      Copying you for the file only. {other} has now been set up for [office supplies|catering|courier service], on our
      standard purchase terms. We expect to spend about {small_amount} a year.


      We compared [two|three] quotations, and theirs was the most convenient for our location. There is no written
      contract to review; we will simply order as the need arises. The quotations are saved in the purchasing folder.


      {@mail_closing}


      {@original}

      From: Accounts Payable, {target_short}

      To: Operations


      We have the Form W-9, and we verified the bank details by calling the vendor at its published number. The
      screening came back clear. The vendor number is {reference}; please quote it on each requisition.

contract_mail:
  folder: Contracts/Correspondence
  labels: [Email, Message]
  forms: [eml]
  routine: contract
  weight: 2
  texts:
    - >-
      FW: Next meeting with {party_short}


      {@mail_to_legal}


      For the contract file. We have settled on {later}, and there is nothing on the agenda for which we need a lawyer,
      although you are welcome to join.


      I will take notes and put them in the usual folder afterward, together with any slides that they bring.


      {@mail_closing}


      {@original}

      From: Account Manager, {party}

      To: Operations, {target_short}


      Would [a morning|an afternoon] suit you for our regular meeting under the {agreement}? We would like to introduce
      two new members of our team and to go through the calendar for the coming quarter. We are happy to [come to your
      offices|host you in {city}], and ninety minutes should suffice.
    - >-
      RE: Copy of the {party_short} agreement


      {@mail_to_legal}


      Received, thank you. I have passed it along, and they confirm that it matches their own copy.


      I have also saved it in our departmental folder, so that I will not need to trouble you next time.


      {@mail_closing}


      {@original}

      From: Legal Department


      The signed {agreement} is in the contract system under number {reference}. You may send it to them, since they are
      a party to it.


      {@original}

      From: Operations


      Our contact at {party} is [moving their files to a new system|putting together a binder for a new colleague] and
      has asked for a clean scan of our agreement. Could you point me to it?
    - >-
      FW: {party_short} [portal access|document exchange]


      {@mail_to_legal}


      No action is needed; I am forwarding this so that you have it with the {agreement}. Our users have all signed in,
      and the new site works well.


      Our IT group looked at the site beforehand and was satisfied with its security.


      {@mail_closing}


      {@original}

      From: Partner Support, {party}

      Sent: {earlier}


      We are moving the exchange of routine reports to a new secure site. Each of the {count} users at {target_short}
      will receive an invitation and will be asked to set up two-factor authentication. Earlier files will be carried
      over, and there is no charge. Please quote ticket {reference} if you need assistance.

publicity_paper:
  folder: Contracts/Correspondence
  labels: [Letter, Consent, Countersigned Letter]
  forms: [docx, pdf]
  routine: contract
  weight: 0.7
  texts:
    - >-
      Permission to Use Name


      {date}


      {@to_target}


      Re: {agreement}


      {@salutation}


      In response to your request of {earlier}, {party} is pleased to permit {target} to mention our name and display
      our logo in [its employee newsletter|a presentation at its annual staff meeting], in the form of the proof that
      you sent us.


      The logo should be reproduced without alteration. This permission is given without charge, concerns that one use
      only, and has no bearing on any other matter under the above agreement.


      We would be grateful to receive a copy of the finished piece for our archives. Our Communications Department can
      supply artwork of higher resolution if your printer requires it.


      {@party_closes}
    - >-
      Arrangements for Site Visit


      {date}


      {party}

      Attention: Account Manager


      {@salutation}


      We look forward to receiving your representatives at {target_address} on {later}, for a courtesy visit in
      connection with our {agreement}.


      Visitors should bring photographic identification and will be escorted while on the premises. We ask that no
      photographs be taken, and that anything observed be treated as confidential. Lunch will be provided, and each
      party will bear its own travel costs.


      Please send us a list of those attending, with any dietary requirements, at least [two|three] business days
      beforehand. Parking is available at the main entrance.


      Kindly countersign below to confirm these arrangements.


      {@target_closes}


      Confirmed:

      {@party_signs}
    - >-
      Approval of Joint Announcement


      {date}


      {@to_target}


      {@salutation}


      Our communications and legal staff have reviewed the draft article, sent to us on {earlier}, describing the
      [volunteer day|student mentoring program|charity run] in which employees of {party} and {target} took part
      together.


      We have no objection to its publication, and ask only that our name be given in full on first mention. As the
      article refers in passing to our {agreement}, we note with thanks that it discloses none of the commercial terms.


      Each of our employees who appears in the photographs has agreed to their use. We should like to reprint the
      article in our own newsletter, with due credit to you.


      {@party_closes}

business_review:
  folder: Contracts/Reviews
  labels: [Report, Review, Memorandum]
  forms: [docx, pdf]
  routine: contract
  weight: 1.3
  texts:
    - >-
      [QUARTERLY|SEMIANNUAL] BUSINESS REVIEW


      Parties: {target} and {party}

      Agreement: {agreement}

      Date: {date}


      Attendance. The relationship managers of both parties attended, with representatives of their finance departments.


      Communications. The parties exchanged {count} routine inquiries during the period, which were ordinarily answered
      within [one business day|two business days]. The revised reporting template was thought to be an improvement.


      Business Updates. {party_short} described [its new office in {city}|changes in its regional organization], and
      {target_short} reported on {@project}.


      Administration. The parties went through the list of authorized users of their shared systems and removed those
      who have changed roles. They agreed that the present frequency of meetings is [appropriate|about right], and that
      agendas should be exchanged a week in advance.


      Next Steps. {target_short} will circulate a calendar of meetings by {later}. This summary does not amend the
      agreement.
    - >-
      MEMORANDUM


      To: Chief Operating Officer, {target}

      From: Relationship Manager

      Date: {date}

      Re: Visit to {party_short}


      I called on {party} on {earlier} and spent the [morning|afternoon] with the staff who administer our {agreement}.


      They gave me a tour of their offices and a demonstration of their new [scheduling|reporting] system. We compared
      procedures, and agreed that a single monthly summary would serve both sides better than the present weekly
      messages.


      Their team has grown by {count} people in the past year, and appears well organized. Over lunch we spoke generally
      about [conditions in the industry|recruiting|the coming trade show], on which their outlook is much the same as
      our own.


      No commercial terms were discussed, and I made no commitment. I have invited them to visit us in return.
    - >-
      ANNUAL COUNTERPARTY REVIEW


      Prepared by the Compliance Office of {target} on {date}


      Counterparty: {party}

      Agreement: {agreement}

      File: {reference}


      The counterparty returned our standard questionnaire on {earlier}. Public records show that it is in good
      standing, and screening against government sanctions and debarment lists produced no match. Its tax form is on
      file, and it maintains a written code of conduct.


      A search of news sources for the past year disclosed nothing adverse. The business owner at {target_short} has
      confirmed that no employee involved in the relationship has a personal interest in the counterparty, and that no
      gift above nominal value has been given or received.


      This review concerns the standing of the counterparty, and not the terms of the agreement. {party_short} remains
      in the standard review category, and will next be reviewed in [twelve|twenty-four] months.


      [signed] Compliance Analyst

meeting_notes:
  folder: Contracts/Reviews
  labels: [Minutes, Notes, Report]
  forms: [docx, pdf]
  routine: contract
  texts:
    - >-
      Notes of Working Group Call


      {target_short} and {party_short}

      {date}


      The working group under the {agreement} between {target} and {party} met by video for [thirty|forty-five] minutes.


      1. The notes of the call of {earlier} were accepted without change.


      2. {party_short} will add a column for reference numbers to its regular report.


      3. The shared folder has been reorganized by year, and {count} duplicate files were removed.


      4. The parties exchanged vacation schedules and named alternates.


      5. {party_short} demonstrated its new [dashboard|request form], which those present found easy to use. A short
      guide will be posted for colleagues who were unable to attend.


      The next call will be held on {later}. These notes were kept by {target_short}, and corrections are welcome.
    - >-
      MINUTES OF THE JOINT STEERING COMMITTEE


      Representatives of {party} and {target} met in {city} on {date} to discuss the administration of their
      {agreement}. The representative of {party_short} took the chair.


      The Committee received a presentation on [trends in the industry|each party's sustainability program|business
      continuity planning], and reviewed the list of escalation contacts, which was found to be current.


      Each party introduced the members who had joined its team since the last meeting. The Committee thanked the
      working group for [simplifying the monthly report|its work on the shared calendar], and asked that it continue to
      meet as before.


      It was agreed that meetings would henceforth alternate between the parties' offices, and that papers would be
      circulated five days in advance. The Committee took no action affecting the terms of the agreement.


      {@adjournment}
    - >-
      Record of Orientation Session


      Date: {date}

      Host: {target}

      Guest: {party}


      A session was held for {count} employees who have recently begun to work on the {agreement}.


      The morning was devoted to the history of the relationship and to the organization of each company. In the
      afternoon, staff of {party_short} explained how routine requests are logged and tracked, and answered questions.


      Participants were reminded that information received from the other company is confidential and is to be kept in
      the designated folder, and that questions about the meaning of the agreement should be referred to their own Legal
      Department.


      Participants rated the session [useful|very useful], and asked for a one-page glossary of abbreviations, which
      {target_short} will prepare by {later}. The slides have been posted to the shared folder.

remittance_advice:
  folder: Finance/Correspondence
  labels: [Advice, Letter, Confirmation]
  forms: [docx, pdf]
  routine: contract
  texts:
    - >-
      REMITTANCE ADVICE


      Payer: {target}

      Payee: {party}

      Payment date: {date}

      Trace no.: {reference}


      We have today remitted {small_amount} by [ACH|wire] transfer to your account on file, in reimbursement of the
      [travel|meeting|printing] expenses shown on your statement of {earlier}. The expenses were incurred in connection
      with the {agreement}, and were approved in advance.


      Please allow two business days for the funds to be credited, and apply them to that statement only. No
      acknowledgment is necessary.


      No deduction or withholding has been made from this payment. If you have not received it within five business
      days, please telephone our Accounts Payable Department and quote the trace number above, and we will ask our bank
      to locate it.


      {target_short} will never ask you by electronic mail to change banking instructions.


      [signed] Accounts Payable Supervisor
    - >-
      Acknowledgment of Payment


      {date}


      {target}

      Attention: Accounts Payable


      {@salutation}


      {party} acknowledges with thanks the receipt on {earlier} of {small_amount}, being your share of the cost of the
      joint [training session|planning meeting|workshop] held in connection with our {agreement}.


      The payment has been posted under reference {reference}, and settles that item in full. Copies of the underlying
      receipts are enclosed, as your auditors may wish to see them.


      The cost consisted of the hire of the room, refreshments and printed materials, and was divided equally between us
      without markup, as our respective managers had agreed beforehand.


      {@questions}


      {@closing_phrase}

      [signed] Assistant Controller, {party_short}
    - >-
      Confirmation of Banking Details


      {date}


      {party}

      Attention: Treasury


      {@salutation}


      As part of its regular controls against payment fraud, {target} periodically verifies the banking details of its
      counterparties. This letter records that on {earlier} our staff telephoned your office and confirmed the account
      used for purposes of the {agreement}.


      The details agreed with our records, and no change has been made. Should {party_short} ever wish to designate a
      different account, please write to us over the signature of an officer, and expect a confirming call.


      We placed the call to a number already in our files, and a second member of our staff witnessed it. For reasons of
      security, account numbers are not repeated here.


      {@closing_phrase}

      [signed] Assistant Treasurer, {target_short}

delivery_confirmation:
  folder: Contracts/Orders
  labels: [Confirmation, Receipt, Letter]
  forms: [docx, pdf]
  routine: contract
  weight: 0.8
  texts:
    - >-
      CONFIRMATION OF DELIVERY


      Date: {date}

      From: {target}

      To: {party}

      Waybill: {reference}


      The undersigned confirms receipt of {count} cartons of [printed reference materials|training binders|meeting
      materials], sent without charge in connection with the {agreement}.


      The cartons were counted in the presence of the carrier's driver. They agreed with the packing list and showed no
      sign of damage, and they have been forwarded to the department for which they were intended.


      The shipment left {city} on {earlier} by ground service, freight prepaid by the sender. It required no special
      handling, and the pallet was returned with the driver. Nothing remains to be delivered under this waybill.


      This receipt evidences delivery only. One copy has been retained by {party_short}, and one returned to the sender.


      [signed] Receiving Clerk, {party_short}
    - >-
      Return of Loaned Equipment


      {date}


      {@to_target}


      {@salutation}


      This will confirm that the [projector and screen|display stands|conference equipment] that we lent to
      {target_short} for the recent meeting under our {agreement} came back to us on {earlier}.


      Everything has been checked against loan ticket {reference} and found complete and in good order. There is no
      charge, and we have closed the ticket. We appreciate the care with which it was packed, and would gladly lend it
      again.


      A few papers belonging to your staff were found in one of the cases. We have sealed them in an envelope, unread,
      and are sending them back to you by [courier|first-class mail].


      {@closing_phrase}

      {party}

      By: [signed] Office Services Manager
    - >-
      Letter of Transmittal


      {date}


      {party}

      Attention: Contracts Administration


      Re: {agreement}


      {@salutation}


      Enclosed, as requested in your message of {earlier}, are the current Form W-9 of {target}, our completed company
      profile questionnaire, and our calendar of holidays for {year}.


      These are furnished for the files of {party_short} and call for no action. Electronic copies have been uploaded to
      your portal under confirmation number {reference}. Should anything be found wanting, we will gladly send it again.


      The questionnaire was completed by our Compliance Office, and differs from last year's only in the number of our
      employees. We ask that you treat it as confidential.


      {@closing_phrase}

      [signed] Contracts Administrator, {target_short}

administrative_amendment:
  folder: Contracts/Amendments
  labels: [Amendment, Letter Agreement]
  forms: [docx, pdf]
  routine: contract
  weight: 1.2
  texts:
    - >-
      AMENDMENT TO AGREEMENT


      THIS AMENDMENT is made as of {date} between {target} and {party}, and amends their {agreement} (the "Agreement").


      1. Electronic Records. Invoices, statements and routine reports under the Agreement may be delivered in electronic
      form, and shall be deemed received on the business day after transmission.


      2. Formal Notices. Paragraph 1 does not apply to formal notices, which shall continue to be given as the Agreement
      provides.


      3. No Charge. Neither party shall impose a fee for electronic delivery.


      4. Ratification. {@unchanged} {@counterparts}


      {@target_signs}


      {@party_signs}
    - >-
      Letter Agreement Regarding Meetings


      {date}


      {@to_target}


      Re: {agreement} (the "Agreement")


      {@salutation}


      This letter confirms our understanding that any meeting between {party} and {target} concerning the Agreement may
      be held by telephone or videoconference, and that each party will bear its own costs of attendance.


      The parties will take turns preparing a short written summary, to be circulated within [five (5)|ten (10)]
      business days. No such summary shall amend the Agreement. {@unchanged}


      If this accords with your understanding, please countersign below.


      {@party_closes}


      ACCEPTED AND AGREED:

      {@target_signs}
    - >-
      [ADDENDUM|SUPPLEMENTAL AGREEMENT]


      Parties: {target} and {party}

      Supplementing: {agreement} (the "Agreement")

      Executed: {date}


      (a) Each party shall use the business contact details of the other's personnel only for the administration of the
      Agreement.


      (b) Each party shall protect those details with reasonable safeguards, including encryption in transit, and shall
      delete them when no longer needed.


      (c) Access to any shared system shall be by individual credentials, which shall be withdrawn within [five (5)|ten
      (10)] business days after a user's departure.


      (d) {@unchanged} {@counterparts}


      {@target_signs}


      {@party_signs}

billing_mail:
  folder: Finance/Correspondence
  labels: [Email, Message]
  forms: [eml]
  routine: contract
  texts:
    - >-
      FW: {party_short} billing reference


      {@mail_to_legal}


      Just so that your file on the {agreement} is complete: Accounting has added the new reference below to our
      records. It is an internal code on their side, and I understand that no amendment is needed.


      They tried it on a sample document this morning, and it went through without difficulty.


      {@mail_closing}


      {@original}

      From: Accounting, {party}

      Sent: {earlier}


      We are renumbering our accounts as part of a system upgrade. From {later}, please quote {reference} on billing
      correspondence between our companies. Amounts, due dates and bank details are not affected, and anything that
      bears the old number will still reach us.
    - >-
      RE: Auditors' request for the {party_short} contract


      {@mail_to_legal}


      Thank you. I uploaded it this morning, and the auditors say that they have all they need for that selection.


      They expect to finish their fieldwork by {later}. If they choose any others, I will follow the same procedure and
      keep a list for you.


      {@mail_closing}


      {@original}

      From: Legal Department


      You may give them the {agreement}. They are bound by professional duties of confidence. Please use the secure site
      rather than electronic mail.


      {@original}

      From: Operations


      The auditors have picked {count} contracts at random for their usual testing, and ours with {party} is one of
      them. Is there any objection to my giving them a copy?
    - >-
      FW: Tax form from {party_short}


      {@mail_to_legal}


      The form mentioned below has arrived, and I have sent it on to Accounts Payable. The name and taxpayer number
      agree with what we hold for the {agreement}, so there is nothing to update.


      The earlier form has been marked as superseded and kept in the file.


      {@mail_closing}


      {@original}

      From: Tax Department, {party}

      Sent: {earlier}


      In answer to the annual request from {target_short}, we are mailing a newly signed Form W-9. Our tax
      classification is the same as last year's. If it would be easier in future, the current form can always be
      downloaded from our portal.
