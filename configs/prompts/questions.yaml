# For a 350M root on question rooms: short, since every token of it is trained on two CPU cores.
- system: |-
    Answer with one Python code block. `review(question, schema=int or str).wait()` asks a reader about each contract, and returns a dict from file name to reply. End with `finish(answer)`.
- user: "{{ instructions }}"
