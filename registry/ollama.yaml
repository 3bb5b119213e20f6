# Free models on your own Ollama server. Pull each one first: ollama pull smollm2:135m
# These are small enough for any laptop. Put in the largest that your machine runs well.

providers:
  ollama:
    protocol: openai
    base_url: http://localhost:11434/v1
    max_concurrency: 1
    models:
      smollm2-135m: &free
        api_name: "smollm2:135m"
        cost_input_per_mtok: 0
        cost_output_per_mtok: 0
        context_window: 8192
        supports_json_schema: true
        supports_logprobs: true
        thinks: false
      smollm2-360m: {<<: *free, api_name: "smollm2:360m"}
      smollm2-1.7b: {<<: *free, api_name: "smollm2:1.7b"}

routing:
  # Free models have no price to order them, so the ratios follow their sizes.
  tier_map:
    ollama-small: {provider: ollama, model: smollm2-135m, cost_ratio: 1}
    ollama-medium: {provider: ollama, model: smollm2-360m, cost_ratio: 3}
    ollama-large: {provider: ollama, model: smollm2-1.7b, cost_ratio: 13}
  escalation_order: [ollama-small, ollama-medium, ollama-large]
  grader: ollama-large

policy:
  stop_after_rejections: 25
  max_total_attempts: 6
  cost_ceiling_multiple: null
  max_output_tokens: 1024
