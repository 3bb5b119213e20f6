# yaml-language-server: $schema=ladder-job.schema.json
#
# Takes the same few facts out of each file of a folder.
#   ladder run NAME.yaml --dry-run     shows what it would cost
#   ladder run NAME.yaml --budget 1    runs it, and spends at most one dollar

each: NAME-files    # text, PDF, Word or images. Paths start at this file's folder.

steps:
  - name: invoice
    # Each file is sent with this prompt.
    prompt: Extract the invoice's number, its supplier and its total.
    # The answer must be JSON that fits this schema. It can also be the name of a file.
    schema:
      type: object
      required: [number, supplier, total]
      additionalProperties: false
      properties:
        number: {type: string}
        supplier: {type: string}
        total: {type: number}
    # An answer is rejected unless these values appear in the file.
    in_source: [number, total]

output: NAME.xlsx   # written by each run: .xlsx, .csv or .jsonl
