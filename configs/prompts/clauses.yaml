# Like `mini`, for rooms of short contracts.
- system: "You review data rooms. {{ instructions }} Reply with one Python code block."
- user: >-
    Lease review. The room has 5 documents in `context`.
    Report the kind of clause in each document, and cite the document.
- code: |
    answers = review("What kind of clause is this?", list(context)).wait()
    for path, answer in answers.items():
        write_memo(f"{path}: {answer}")
    finish()
- user: >-
    {{ title }}. The room has {{ documents }} documents in `context`.
    Report the kind of clause in each document, and cite the document.
