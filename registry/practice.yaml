# Two pretend models, for learning ladder with no key and no download. They go by key words, their
# prices are made up, and nothing leaves this machine. They know about support tickets and a few
# capital cities. The cheap one makes mistakes, so that there is something to catch.

providers:
  practice:
    protocol: practice
    models:
      cheap:
        cost_input_per_mtok: 0.5
        cost_output_per_mtok: 2
        supports_logprobs: true
        supports_json_schema: true
        thinks: false
      top:
        cost_input_per_mtok: 10
        cost_output_per_mtok: 40
        supports_logprobs: true
        supports_json_schema: true
        thinks: false

routing:
  tier_map:
    cheap: {provider: practice, model: cheap}
    top: {provider: practice, model: top}
  escalation_order: [cheap, top]

policy:
  max_output_tokens: 200
  cost_ceiling_multiple: null
