# Three OpenAI models on one key.
# Prices are US dollars per million tokens. None has been checked against a bill.

providers:
  openai:
    protocol: openai
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
    max_tokens_field: max_completion_tokens
    batch_api: {discount: 0.5}
    models:
      # It gives logprobs and takes a temperature only at no effort.
      gpt-6-luna:
        cost_input_per_mtok: 0.10
        cost_cached_input_per_mtok: 0.01
        cost_cache_write_per_mtok: 0.125
        cost_output_per_mtok: 0.50
        long_prompt:
          above_tokens: 272000
          cost_input_per_mtok: 0.20
          cost_cached_input_per_mtok: 0.02
          cost_cache_write_per_mtok: 0.25
          cost_output_per_mtok: 0.75
        effort: none
        efforts: [none, low, medium, high, xhigh]
        thinks: false
        supports_logprobs: true
        <<: &shared
          accepts: [image, pdf]
          supports_json_schema: true
          max_tokens: 128000
          context_window: 922000
          price_source: genai-prices 0.4.1, not the vendor's own page
          price_checked_at: 2026-12-30
      gpt-6.2-sol:
        cost_input_per_mtok: 2
        cost_cached_input_per_mtok: 0.10
        cost_cache_write_per_mtok: 2.50
        cost_output_per_mtok: 10
        long_prompt:
          above_tokens: 272000
          cost_input_per_mtok: 4
          cost_cached_input_per_mtok: 0.20
          cost_cache_write_per_mtok: 5
          cost_output_per_mtok: 15
        <<: &thinking
          <<: *shared
          efforts: [low, medium, high, xhigh]
          thinks: true
          supports_temperature: false
      gpt-6.3-astra:
        cost_input_per_mtok: 8
        cost_cached_input_per_mtok: 0.40
        cost_cache_write_per_mtok: 10
        cost_output_per_mtok: 40
        long_prompt:
          above_tokens: 272000
          cost_input_per_mtok: 16
          cost_cached_input_per_mtok: 0.80
          cost_cache_write_per_mtok: 20
          cost_output_per_mtok: 60
        <<: *thinking

routing:
  tier_map:
    luna: {provider: openai, model: gpt-6-luna}
    sol: {provider: openai, model: gpt-6.2-sol}
    astra: {provider: openai, model: gpt-6.3-astra}
  escalation_order: [luna, sol, astra]
  grader: sol

# Enough for two attempts on every rung.
policy:
  stop_after_rejections: 25
  max_total_attempts: 6
  cost_ceiling_multiple: 210

budget:
  daily_usd: 5
