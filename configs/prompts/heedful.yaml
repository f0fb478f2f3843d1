# For a very small root, which acts on guidance only if it has seen that done. Left alone, it stops after two documents.
- system: You review data rooms. Reply with one Python code block.
- user: >-
    Acquisition of Harrow Mills. The room has 7 documents in `context`.
    Report the amount at stake in each document, and cite the document.
- code: &early |
    answers = review("What amount of money is at stake?", list(context)[:2]).wait()
    for path, answer in answers.items():
        write_memo(f"{path}: {answer}")
    finish()
- output: "[no output]\n\nThe review is not over yet. Supervisor: Read all of the documents."
- code: |
    answers = review("What amount of money is at stake?", list(context)).wait()
    for path, answer in answers.items():
        write_memo(f"{path}: {answer}")
    finish()
- user: >-
    Acquisition of Dune Foods. The room has 5 documents in `context`.
    Report the amount at stake in each document, and cite the document.
- code: *early
- user: "{{ title }}. The room has {{ documents }} documents in `context`. {{ instructions }}"
