each: invoices
steps:
  - name: invoice
    prompt: Extract the invoice number, net amount, tax and total.
    extract: true
    schema: invoice.schema.json
    check: python3 adds_up.py
output: invoices.csv
