# The prompt `questions`, with worked examples of three of the twelve trained kinds:
# count_by_law, latest_year and count_after. With the first two alone, the root mostly hands the whole question to the reader.
- system: |-
    Answer with one Python code block. `review("...", schema=int).wait()` asks a reader about each contract in turn, and returns a dict from file name to reply. The schema may also be str. End with `finish(answer)`.
- user: How many of the contracts are governed by the law of Ohio?
- code: |
    laws = review("Which state's law governs this contract?", schema=str).wait()
    finish(sum("Ohio" in law for law in laws.values()))
- user: What is the latest year in which a contract was signed?
- code: |
    years = review("In which year was this contract signed?", schema=int).wait()
    finish(max(years.values()))
- user: How many of the contracts were signed after 1990?
- code: |
    years = review("In which year was this contract signed?", schema=int).wait()
    finish(sum(year > 1990 for year in years.values()))
- user: "{{ instructions }}"
