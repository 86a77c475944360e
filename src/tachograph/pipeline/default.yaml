# Tachograph's settings. Everything is optional, and what is shown is an example.
# `tachograph config check` finds mistakes. A variable overrides any key: TACHOGRAPH_RETENTION__DAYS=90.

# What `tachograph watch` runs. With none, it follows every agent's logs and prints what happens.
# Paths are relative to this file. ${NAME} in a URL, a header or a secret comes from the environment.
#pipelines:
#  - name: agents
#    source:
#      type: agents          # or file_watch, file_poll, http_poll, sse, sqlite, stdin, replay, store
#      start_at: end         # or beginning
#    sinks:
#      - type: jsonl         # or sqlite, parquet, s3, otel, webhook, console, callback
#        path: ~/tachograph/events.jsonl
#      - type: webhook
#        url: https://alerts.example.com/tachograph
#        secret: ${ALERT_SECRET}
#        send: findings      # or events, turn_summaries, or a list of them
#        min_severity: HIGH

# What the gate stops, beyond its built-in rules.
#gate:
#  protected: [.env, migrations/]
#  budgets: {calls: 500, cost_usd: 20}
#  rules:
#    - {when: {run: git, args: push}, then: escalate}

# A fleet's one record.
#store:
#  # On each machine that records:
#  push_url: https://tachograph.example.com   # where `tachograph push` sends; the token goes in TACHOGRAPH_STORE__TOKEN
#  # On the servers, for every command that reads or keeps the record:
#  url: clickhouse://tachograph@ch1:8123,ch2:8123/tachograph?cluster=fleet   # and TACHOGRAPH_STORE__PASSWORD

# Dollars for a million tokens, where the list prices are not yours.
#prices:
#  - {model: "llama*", input: 0, output: 0}

# Files of your own checks.
#plugins: [checks.py]

#redaction:
#  personal: true            # redact personal data before it is stored, as secrets always are

#retention:
#  days: 180                 # how long `tachograph prune` keeps a session
