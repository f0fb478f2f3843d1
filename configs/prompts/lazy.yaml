# Two working turns for a very small root. The example reads only a third of its room, so copying it is a poor policy.
- system: You review data rooms. Reply with one Python code block.
- user: >-
    Acquisition of Harrow Mills. The room has 12 documents in `context`.
    Report the amount at stake in each document, and cite the document.
- code: |
    answers = review("What amount of money is at stake?", list(context)[:4]).wait()
    print(len(answers), "answers")
- output: 4 answers
- code: |
    for path, answer in answers.items():
        write_memo(f"{path}: {answer}")
    finish()
- user: "{{ title }}. The room has {{ documents }} documents in `context`. {{ instructions }}"
