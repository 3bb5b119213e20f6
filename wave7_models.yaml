# The default ladder. `ladder init` copies it to your config folder; edit the copy.
# Prices are US dollars per million tokens. None has been checked against a bill.
# Scores are model-labelled estimates out of 10, used only by --auto-route.

providers:
  deepseek:
    protocol: openai
    base_url: https://api.deepseek.com
    api_key_env: DEEPSEEK_API_KEY
    models:
      deepseek-v4-flash:
        api_name: deepseek-flash
        accepts: [image]
        max_image_tokens: 1024
        thinks: true
        efforts: [none, low, high, max]
        # It takes `logprobs`, but an earlier model gave only 0 and -9999, so they are not relied on.
        cost_input_per_mtok: 0.30
        cost_cached_input_per_mtok: 0.006
        cost_output_per_mtok: 1.20
        # Chinese public holidays are off-peak too; on those days ladder records too much.
        off_peak: &deepseek-hours
          multiplier: 0.5
          peak_hours_utc: ["01:00-04:00", "06:00-10:00"]
          peak_days: [mon, tue, wed, thu, fri]
        max_tokens: 384000
        context_window: 1000000
        price_source: &deepseek-prices >-
          genai-prices 0.4.1, and undated copies of
          https://api-docs.deepseek.com/quick_start/pricing
        price_checked_at: 2026-12-30
        scores: {code_generation: 6.5, code_review: 6, refactoring: 6.5, documentation: 7.5,
                 debugging: 6, design: 5.5, translation: 7.5, general: 7.5}
        scores_source: model-labelled estimate
      deepseek-v4-pro:
        thinks: true
        efforts: [none, low, high, max]
        cost_input_per_mtok: 1.32
        cost_cached_input_per_mtok: 0.044
        cost_output_per_mtok: 3.96
        off_peak: *deepseek-hours
        max_tokens: 384000
        context_window: 1000000
        price_source: *deepseek-prices
        price_checked_at: 2026-12-30
        scores: {code_generation: 7.5, code_review: 6.5, refactoring: 7.5, documentation: 8,
                 debugging: 7, design: 6.5, translation: 8, general: 8}
        scores_source: model-labelled estimate

  anthropic:
    protocol: anthropic
    base_url: https://api.anthropic.com
    api_key_env: ANTHROPIC_API_KEY
    extra_headers: {anthropic-version: "2026-10-21"}
    batch_api: {discount: 0.5}
    models:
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
        price_source: &tables genai-prices 0.4.1, not the vendor's own page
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
      fable-5-2:
        api_name: claude-fable-5-2
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        efforts: [low, medium, high, xhigh, max]
        cost_input_per_mtok: 8
        cost_cached_input_per_mtok: 0.20
        cost_cache_write_per_mtok: 10
        cost_cache_write_1h_per_mtok: 16
        cost_output_per_mtok: 40
        supports_temperature: false
        max_tokens: 128000
        context_window: 1000000
        price_source: *tables
        price_checked_at: 2026-12-30
      # On no tier. They cost the same, and work that was sent to them can still be collected.
      sonnet-5-5: {<<: *sonnet, api_name: claude-sonnet-5-5}
      opus-5-5: {<<: *opus, api_name: claude-opus-5-5}

  moonshot:
    protocol: openai
    base_url: https://api.moonshot.ai/v1
    api_key_env: MOONSHOT_API_KEY
    max_tokens_field: max_completion_tokens
    models:
      kimi-k3:
        thinks: true
        efforts: [low, high, max]
        cost_input_per_mtok: 3
        cost_cached_input_per_mtok: 0.30
        cost_output_per_mtok: 15
        context_window: 1048576
        supports_temperature: false
        price_source: *tables
        price_checked_at: 2026-12-30

  openai:
    protocol: openai
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
    max_tokens_field: max_completion_tokens
    batch_api: {discount: 0.5}
    models:
      gpt-5.5:
        accepts: [image, pdf]
        thinks: true
        efforts: [none, low, medium, high, xhigh]
        cost_input_per_mtok: 5
        cost_cached_input_per_mtok: 0.50
        cost_output_per_mtok: 30
        long_prompt:
          above_tokens: 272000
          cost_input_per_mtok: 10
          cost_cached_input_per_mtok: 1
          cost_output_per_mtok: 45
        max_tokens: 128000
        context_window: 1000000
        supports_json_schema: true
        supports_temperature: false
        price_source: *tables
        price_checked_at: 2026-12-30

routing:
  tier_map:
    tier-zero:
      provider: deepseek
      model: deepseek-v4-flash
      second_opinion: {provider: deepseek, model: deepseek-v4-pro}
      # Both cost more than the next rung, so ladder notifies you when one serves.
      fallback: &other-vendors
        - {provider: moonshot, model: kimi-k3, last_resort: true}
        - {provider: openai, model: gpt-5.5, last_resort: true}
    tier-low: {provider: deepseek, model: deepseek-v4-pro, fallback: *other-vendors}
    tier-mid: {provider: anthropic, model: sonnet-5-6}
    kimi-k3:
      provider: moonshot
      model: kimi-k3
      fallback: [{provider: openai, model: gpt-5.5}]
    tier-high: {provider: anthropic, model: opus-5-6}
    gpt-5.5: {provider: openai, model: gpt-5.5}
    fable-5: {provider: anthropic, model: fable-5-2}
  # kimi-k3 and gpt-5.5 stand in during outages. No climb starts or lands on them.
  escalation_order: [tier-zero, tier-low, tier-mid, tier-high, fable-5]
  entry_tiers: [tier-zero, tier-low, tier-mid, tier-high]
  grader: tier-mid

# Two attempts on each of the five rungs add up to about 150 times the first. The default limits
# would end a chain on tier-low; here your promotions and the daily budget are the brakes.
policy:
  stop_after_rejections: 25
  max_total_attempts: 10
  cost_ceiling_multiple: 160

budget:
  daily_usd: 5
