# A whole ladder on one key.
# OpenRouter's price depends on the host that it picks. The prices here, in US dollars per million
# tokens, size the reservations; the cost that OpenRouter reports is the one that is recorded.

providers:
  openrouter:
    protocol: openai
    base_url: https://openrouter.ai/api/v1
    api_key_env: OPENROUTER_API_KEY
    models:
      deepseek-v4.1-flash:
        api_name: deepseek/deepseek-v4.1-flash
        thinks: true
        cost_input_per_mtok: 0.30
        cost_output_per_mtok: 1.20
        max_tokens: 64000
        price_source: &listed genai-prices 0.4.1; for DeepSeek, the dearer of that and the direct price
        price_checked_at: 2026-12-30
      deepseek-v4-pro:
        api_name: deepseek/deepseek-v4-pro
        thinks: true
        cost_input_per_mtok: 1.42
        cost_output_per_mtok: 3.96
        max_tokens: 64000
        price_source: *listed
        price_checked_at: 2026-12-30
      haiku-5.5:
        api_name: anthropic/claude-haiku-5.5
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        cost_input_per_mtok: 0.10
        cost_cached_input_per_mtok: 0.01
        cost_cache_write_per_mtok: 0.125
        cost_output_per_mtok: 0.50
        long_prompt:
          above_tokens: 100000
          cost_input_per_mtok: 0.50
          cost_cached_input_per_mtok: 0.05
          cost_cache_write_per_mtok: 0.625
          cost_output_per_mtok: 2.50
        max_tokens: 128000
        context_window: 1000000
        supports_temperature: false
        price_source: *listed
        price_checked_at: 2026-12-30
      sonnet-5.6:
        api_name: anthropic/claude-sonnet-5.6
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        cost_input_per_mtok: 2
        cost_cached_input_per_mtok: 0.10
        cost_cache_write_per_mtok: 2.50
        cost_output_per_mtok: 10
        supports_temperature: false
        max_tokens: 128000
        price_source: *listed
        price_checked_at: 2026-12-30
      kimi-k3:
        api_name: moonshotai/kimi-k3
        thinks: true
        cost_input_per_mtok: 3
        cost_output_per_mtok: 15
        supports_temperature: false
        price_source: *listed
        price_checked_at: 2026-12-30
      opus-5.6:
        api_name: anthropic/claude-opus-5.6
        accepts: [image, pdf]
        supports_json_schema: true
        thinks: true
        cost_input_per_mtok: 4
        cost_cached_input_per_mtok: 0.20
        cost_cache_write_per_mtok: 5
        cost_output_per_mtok: 20
        supports_temperature: false
        max_tokens: 128000
        price_source: *listed
        price_checked_at: 2026-12-30

routing:
  tier_map:
    haiku:
      provider: openrouter
      model: haiku-5.5
      fallback: [{provider: openrouter, model: deepseek-v4.1-flash}]
      second_opinion: {provider: openrouter, model: deepseek-v4.1-flash}
    flash:
      provider: openrouter
      model: deepseek-v4.1-flash
      fallback: [{provider: openrouter, model: deepseek-v4-pro}]
      second_opinion: {provider: openrouter, model: haiku-5.5}
    pro:
      provider: openrouter
      model: deepseek-v4-pro
      fallback: [{provider: openrouter, model: haiku-5.5}]
      second_opinion: {provider: openrouter, model: haiku-5.5}
    sonnet:
      provider: openrouter
      model: sonnet-5.6
      fallback: [{provider: openrouter, model: kimi-k3}]
    opus: {provider: openrouter, model: opus-5.6}
  escalation_order: [haiku, flash, pro, sonnet, opus]
  grader: sonnet

# Enough for two attempts on every rung.
policy:
  stop_after_rejections: 25
  max_total_attempts: 10
  cost_ceiling_multiple: 150

budget:
  daily_usd: 5
