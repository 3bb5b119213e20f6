# Two stand-in models with made-up prices. Nothing leaves this machine.
providers:
  stand-in:
    protocol: command
    command: [model.sh, "{model}"]
    models:
      cheap: {cost_input_per_mtok: 0.1, cost_output_per_mtok: 0.4, max_cost_per_call_usd: 0.0001}
      top: {cost_input_per_mtok: 2, cost_output_per_mtok: 8, max_cost_per_call_usd: 0.002}
routing:
  tier_map:
    cheap: {provider: stand-in, model: cheap}
    top: {provider: stand-in, model: top}
  escalation_order: [cheap, top]
