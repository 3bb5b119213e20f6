# Three Claude models on one key.
# Prices are US dollars per million tokens. None has been checked against a bill.
# Scores are model-labelled estimates out of 10, used only by --auto-route.

providers:
  anthropic:
    protocol: anthropic
    base_url: https://api.anthropic.com
    api_key_env: ANTHROPIC_API_KEY
    extra_headers: {anthropic-version: "2026-10-21"}
    batch_api: {discount: 0.5}
    models:
      haiku-5-5:
        api_name: claude-haiku-5-5
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        efforts: [none, low, medium, high, xhigh, max]
        cost_input_per_mtok: 0.10
        cost_cached_input_per_mtok: 0.01
        cost_cache_write_per_mtok: 0.125
        cost_cache_write_1h_per_mtok: 0.20
        cost_output_per_mtok: 0.50
        long_prompt:
          above_tokens: 100000
          cost_input_per_mtok: 0.50
          cost_cached_input_per_mtok: 0.05
          cost_cache_write_per_mtok: 0.625
          cost_cache_write_1h_per_mtok: 1
          cost_output_per_mtok: 2.50
        supports_temperature: false
        max_tokens: 128000
        context_window: 1000000
        price_source: &tables genai-prices 0.4.1, not the vendor's own page
        price_checked_at: 2026-12-30
        scores: {code_generation: 7, code_review: 6, refactoring: 6.5, documentation: 7.5,
                 debugging: 6, design: 5.5, translation: 7.5, general: 7.5}
        scores_source: model-labelled estimate
      sonnet-5-6: &sonnet
        api_name: claude-sonnet-5-6
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        efforts: [low, medium, high, xhigh, max]
        cost_input_per_mtok: 2
        cost_cached_input_per_mtok: 0.10
        cost_cache_write_per_mtok: 2.50
        cost_cache_write_1h_per_mtok: 4
        cost_output_per_mtok: 10
        supports_temperature: false
        max_tokens: 128000
        context_window: 1000000
        price_source: *tables
        price_checked_at: 2026-12-30
        scores: {code_generation: 8.5, code_review: 8, refactoring: 8.5, documentation: 8.5,
                 debugging: 8, design: 8, translation: 8.5, general: 8.5}
        scores_source: model-labelled estimate
      opus-5-6: &opus
        api_name: claude-opus-5-6
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        efforts: [low, medium, high, xhigh, max]
        cost_input_per_mtok: 4
        cost_cached_input_per_mtok: 0.20
        cost_cache_write_per_mtok: 5
        cost_cache_write_1h_per_mtok: 8
        cost_output_per_mtok: 20
        supports_temperature: false
        max_tokens: 128000
        context_window: 1000000
        price_source: *tables
        price_checked_at: 2026-12-30
        scores: {code_generation: 9, code_review: 9, refactoring: 9, documentation: 9,
                 debugging: 9, design: 9, translation: 9, general: 9}
        scores_source: model-labelled estimate
      # On no tier. They cost the same, and work that was sent to them can still be collected.
      sonnet-5-5: {<<: *sonnet, api_name: claude-sonnet-5-5}
      opus-5-5: {<<: *opus, api_name: claude-opus-5-5}

routing:
  # The ratios weigh attempts against the cost ceiling. Money is counted at the prices above.
  tier_map:
    fast: {provider: anthropic, model: haiku-5-5, cost_ratio: 1}
    medium: {provider: anthropic, model: sonnet-5-6, cost_ratio: 5}
    heavy: {provider: anthropic, model: opus-5-6, cost_ratio: 20}
  escalation_order: [fast, medium, heavy]
  grader: medium

# Enough for two attempts on every rung.
policy:
  stop_after_rejections: 25
  max_total_attempts: 6
  cost_ceiling_multiple: 55

# Beside each mode: where a run of rejections goes.
modes:
  budget: {floor_tier: fast, cost_ceiling_multiple: 1}      # fast, fast
  quality: {floor_tier: medium, cost_ceiling_multiple: 5}   # medium, medium, heavy
  deep: {floor_tier: medium, cost_ceiling_multiple: 8}      # medium, medium, heavy, heavy
