# For a very small root, which can follow a worked exchange but not a description.
- system: You review data rooms. Reply with one Python code block.
- user: >-
    Acquisition of Harrow Mills. The room has 5 documents in `context`.
    Report the amount at stake in each document, and cite the document.
- code: |
    answers = review("What amount of money is at stake?", list(context)).wait()
    for path, answer in answers.items():
        write_memo(f"{path}: {answer}")
    finish()
- user: "{{ title }}. The room has {{ documents }} documents in `context`. {{ instructions }}"
