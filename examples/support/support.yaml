key: support
batch: tickets.csv
id_column: id
steps:
  - name: triage
    prompt: "Classify this ticket: {{text}}"
    schema: triage.json
    match: 0.95
  - name: reply
    where: {triage.team: [billing, account]}
    prompt: "Draft a reply to this {{triage.team}} ticket: {{text}}"
    not_contains: refund
output: support.xlsx
