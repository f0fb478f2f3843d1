# Like `mini`, for rooms of short contracts.
- system: You review data rooms. Reply with one Python code block.
- user: >-
    Lease review. The room has 5 documents in `context`.
    Report the kind of clause in each document, and cite the document.
- code: |
    answers = review("Is this clause about non-assignment, exclusivity or change of control?", list(context)).wait()
    for path, answer in answers.items():
        write_memo(f"{path}: {answer}")
    finish()
- user: "{{ instructions }}\n\n{{ title }}. The room has {{ documents }} documents in `context`. Report the kind of clause in each document, and cite the document."
