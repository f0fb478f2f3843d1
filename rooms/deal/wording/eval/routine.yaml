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


      The board met [by video|at {target_address}] on {date}. A quorum was present. The directors approved the minutes
      of their last meeting.


      Business update. The Chief Executive Officer said that the quarter is [on plan|a little ahead of plan]. The
      company has hired {count} people since the last meeting, mostly in {@team}.


      Finance. The Chief Financial Officer reported that revenue is up {percent} from a year ago. The directors asked
      about [hiring costs|the timing of capital spending|the sales pipeline] and were satisfied with the answers.


      Decision. The board approved up to {amount} for {@project}. Management will report on progress at the next
      meeting.


      The directors then met briefly without management and adjourned.


      [signed] Corporate Secretary

account_mail:
  folder: Commercial/Letters and Notices
  labels: [Email, Message, Update]
  forms: [eml]
  routine: contract
  weight: 2
  texts:
    - >-
      [Re: |]{party_short} [check-in|monthly call]


      Sent {date}


      Hi all,


      [That time works for us.|Thanks, we can make that.] Let's hold {later} for our next call on the {agreement}. I
      will send an invitation with a video link.


      We would like to cover [the calendar for next quarter|the new report layout] and introduce [our new analyst|a
      colleague who just joined the account]. Half an hour should be enough. Send me anything else that you want on the
      agenda.


      {@mail_signoff}

      Account Manager, {target_short}


      On {earlier}, the relationship manager at {party} wrote:

      > Can we move our regular call? Several of us will be at [a trade show|a team offsite] in {city}. Any morning
      after that is fine.
