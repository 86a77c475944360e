name: aider
title: Aider
about:
  reads: "`.aider.chat.history.md`"
  checked: "Real: 2024 to 0.85. Made: 0.86"
  tokens: As Aider rounds them
  limits: >-
    A shell command's output and exit code are not logged, so its outcome is unknown. A session has one time, with no
    zone.
locations: ["$PWD/.aider.chat.history.md", "~/.aider.chat.history.md", "~/*/.aider.chat.history.md", "~/*/*/.aider.chat.history.md"]
detect: match(record, '^# aider chat started at \d') || match(file, '\.aider\.chat\.history\.md$') && type(record) == 'string'
reader: aider
