name: aider
title: Aider
locations: ["$PWD/.aider.chat.history.md", "~/.aider.chat.history.md", "~/*/.aider.chat.history.md", "~/*/*/.aider.chat.history.md"]
detect: match(record, '^# aider chat started at \d') || match(file, '\.aider\.chat\.history\.md$') && type(record) == 'string'
reader: aider
