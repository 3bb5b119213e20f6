each: invoices
steps:
  - name: invoice
    prompt: Extract the fields.
    extract: true
    schema: invoice.json
output: invoices.xlsx
