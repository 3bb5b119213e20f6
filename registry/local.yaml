# Models that run on this machine with no key and no server. Needs the `local` extra.
# Each is downloaded from huggingface.co on first use: 0.3, 0.7 and 3.4 GB.
# `api_name` is a name on the hub, or a folder that starts with /, ./ or ~/.

providers:
  local:
    protocol: local
    models:
      smollm2-135m: &free
        api_name: HuggingFaceTB/SmolLM2-135M-Instruct
        cost_input_per_mtok: 0
        cost_output_per_mtok: 0
        context_window: 8192
        supports_json_schema: true
        supports_logprobs: true
        thinks: false
      smollm2-360m: {<<: *free, api_name: HuggingFaceTB/SmolLM2-360M-Instruct}
      # Takes about 10 GB of memory.
      smollm2-1.7b: {<<: *free, api_name: HuggingFaceTB/SmolLM2-1.7B-Instruct}

routing:
  # Free models have no price to order them, so the ratios follow their sizes.
  tier_map:
    tiny: {provider: local, model: smollm2-135m, cost_ratio: 1}
    small: {provider: local, model: smollm2-360m, cost_ratio: 3}
    large: {provider: local, model: smollm2-1.7b, cost_ratio: 13}
  escalation_order: [tiny, small, large]
  grader: large

policy:
  stop_after_rejections: 25
  max_total_attempts: 6
  cost_ceiling_multiple: null
  max_output_tokens: 512
