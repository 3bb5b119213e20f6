# Three Gemini models on one key, through Google's OpenAI-compatible endpoint.
# That endpoint gives no logprobs and takes no file upload, so there is no `batch_api`. That it
# serves Gemini 4 is unconfirmed: `ladder lanes --probe` will tell.
# Prices are US dollars per million tokens. None has been checked against a bill.

providers:
  gemini:
    protocol: openai
    base_url: https://generativelanguage.googleapis.com/v1beta/openai
    api_key_env: GEMINI_API_KEY
    models:
      gemini-3.5-flash-lite:
        cost_input_per_mtok: 0.30
        cost_cached_input_per_mtok: 0.03
        cost_output_per_mtok: 2.50
        efforts: [minimal, low, medium, high]
        <<: &shared
          accepts: [image]
          thinks: true
          efforts: [low, medium, high]
          supports_json_schema: true
          max_tokens: 65536
          context_window: 1048576
          price_source: genai-prices 0.4.1, not the vendor's own page
          price_checked_at: 2026-12-30
      gemini-4-hydrogen:
        cost_input_per_mtok: 1.50
        cost_cached_input_per_mtok: 0.075
        cost_output_per_mtok: 7.50
        <<: *shared
      gemini-4-carbon:
        cost_input_per_mtok: 4
        cost_cached_input_per_mtok: 0.20
        cost_output_per_mtok: 20
        <<: *shared

routing:
  tier_map:
    lite: {provider: gemini, model: gemini-3.5-flash-lite}
    hydrogen: {provider: gemini, model: gemini-4-hydrogen}
    carbon: {provider: gemini, model: gemini-4-carbon}
  escalation_order: [lite, hydrogen, carbon]
  grader: hydrogen

# Enough for two attempts on every rung.
policy:
  stop_after_rejections: 25
  max_total_attempts: 6
  cost_ceiling_multiple: 25

budget:
  daily_usd: 5
