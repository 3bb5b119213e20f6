# yaml-language-server: $schema=ladder-job.schema.json
#
# Gives each row of a table one label.
#   ladder run NAME.yaml --dry-run     shows what it would cost
#   ladder run NAME.yaml --budget 1    runs it, and spends at most one dollar

batch: NAME.csv     # your table: CSV, a workbook or JSON Lines. Paths start at this file's folder.
id_column: id       # the column that names a row
# append: true      # for a file that holds only each night's new rows

steps:
  - name: team
    # {{text}} is filled from the column of that name.
    prompt: "Which team should answer this ticket? {{text}}"
    choices: [billing, bug, account]
    # With a few hundred rows or more, this proves that 95% of the labels match the top model's.
    # match: 0.95

output: NAME-labelled.xlsx    # written by each run: .xlsx, .csv or .jsonl
