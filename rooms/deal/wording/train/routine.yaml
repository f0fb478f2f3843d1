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
      responded to questions concerning [working capital|hiring|the capital budget]. Upon motion duly made and seconded,
      it was unanimously


      RESOLVED, that an expenditure not to exceed {amount} for {@project} be, and it hereby is, approved, and that the
      officers be authorized to take all action necessary to carry out this resolution.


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
