# For a very small supervisor, which cannot follow a form: all that it writes is guidance.
reply: plain
view: |
  An agent must read {{ documents }} documents and write a memo.
  {% for turn in turns[-1:] %}
  {{ turn.said }}
  {{ turn.told }}
  {% endfor %}
  {% if moment != "start" %}
  It has read {{ coverage }}%. The memo is {{ "written" if memo_chars else "empty" }}.
  {% endif %}
  {% if moment == "wave" %}
  Its readers have answered.
  {% elif moment == "finish" %}
  It wants to stop.
  {% endif %}
fast: Does it need help? Answer Yes or No.
slow: In one sentence, tell it what to do next.
