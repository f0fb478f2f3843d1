# For a 350M root on question rooms: short, since every token of it is trained on two CPU cores.
- system: |-
    Answer with one Python code block. `review("...", schema=int).wait()` asks a reader about each contract in turn, and returns a dict from file name to reply. The schema may also be str. End with `finish(answer)`.
- user: "{{ instructions }}"
