# The prompt `questions`, with worked examples of two of the twelve trained kinds: count_by_law and latest_year.
- system: |-
    Answer with one Python code block. `review("...", schema=int).wait()` asks a reader about each contract in turn, and returns a dict from file name to reply. The schema may also be str. End with `finish(answer)`.
- user: How many of the contracts are governed by the law of Ohio?
- code: |
    laws = review("Name the state whose law governs.", schema=str).wait()
    finish(sum("Ohio" in law for law in laws.values()))
- user: What is the latest year in which a contract was signed?
- code: |
    years = review("What year is given in this contract?", schema=int).wait()
    finish(max(years.values()))
- user: "{{ instructions }}"
