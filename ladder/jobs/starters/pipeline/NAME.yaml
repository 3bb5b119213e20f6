# yaml-language-server: $schema=ladder-job.schema.json
#
# Classifies each ticket, and then drafts a reply for some of the classes.
#   ladder run NAME.yaml --dry-run     shows what each step would cost
#   ladder run NAME.yaml --budget 1    runs them, and spends at most one dollar

batch: NAME.csv     # your table: CSV, a workbook or JSON Lines. Paths start at this file's folder.
id_column: id       # the column that names a row

steps:
  - name: triage
    # {{text}} is filled from the column of that name.
    prompt: "Classify this ticket: {{text}}"
    # The answer must be JSON that fits this schema. It can also be the name of a file.
    schema:
      type: object
      required: [team, urgent]
      additionalProperties: false
      properties:
        team: {enum: [billing, bug, account]}
        urgent: {type: boolean}
    # With a few hundred rows or more, this proves that 95% of the answers match the top model's.
    # match: 0.95

  - name: reply
    # Only these rows get a reply. {not: [bug]} would say the same.
    where: {triage.team: [billing, account]}
    # An earlier step's answer is filled in as a column is.
    prompt: "Draft a reply of two sentences to this {{triage.team}} ticket: {{text}}"
    not_contains: "[your name]"

output: NAME-answered.xlsx    # written by each run: .xlsx, .csv or .jsonl
