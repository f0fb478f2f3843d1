# The prompt `questions`, with worked examples of two of the twelve trained kinds: count_by_law and latest_year.
- system: |-
    Answer with one Python code block. `review(question, schema=int or str).wait()` asks a reader about each contract, and returns a dict from file name to reply. End with `finish(answer)`.
- user: How many of the contracts are governed by the law of Ohio?
- code: |
    laws = review("Which state's law governs this contract?", schema=str).wait()
    finish(sum("Ohio" in law for law in laws.values()))
- user: What is the latest year in which a contract was signed?
- code: |
    years = review("In which year was this contract signed?", schema=int).wait()
    finish(max(years.values()))
- user: "{{ instructions }}"
