# Agent CLIs on your own logins, for `ladder dispatch --repo`. Keep the ones that you have.
#
# No provider names a key, so each CLI uses its login and not an API key that your shell exports.
# Prices are the API's, in US dollars per million tokens: on a subscription they show what the
# work is worth and are not a charge. `max_cost_per_call_usd` is what ladder reserves for a run.

providers:
  claude:
    protocol: command
    output: claude
    command: [claude, -p, --output-format, stream-json, --verbose, --model, "{model}",
              --max-turns, "40", --max-budget-usd, "{max_cost_usd}",
              --permission-mode, acceptEdits]
    pass_env: [CLAUDE_CODE_OAUTH_TOKEN]
    max_concurrency: 2
    models:
      haiku-5-5:
        api_name: claude-haiku-5-5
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
        max_cost_per_call_usd: 0.50
        price_source: &tables genai-prices 0.4.0 and LiteLLM 1.114.2, not the vendor's own page
        price_checked_at: 2026-12-25
      sonnet-5-5:
        api_name: claude-sonnet-5-5
        cost_input_per_mtok: 2
        cost_cached_input_per_mtok: 0.10
        cost_cache_write_per_mtok: 2.50
        cost_cache_write_1h_per_mtok: 4
        cost_output_per_mtok: 10
        max_cost_per_call_usd: 2
        price_source: *tables
        price_checked_at: 2026-12-25
      opus-5-5:
        api_name: claude-opus-5-5
        cost_input_per_mtok: 4
        cost_cached_input_per_mtok: 0.20
        cost_cache_write_per_mtok: 5
        cost_cache_write_1h_per_mtok: 8
        cost_output_per_mtok: 20
        max_cost_per_call_usd: 5
        price_source: *tables
        price_checked_at: 2026-12-25

  codex:
    protocol: command
    output: codex
    command: [codex, exec, --json, --skip-git-repo-check, --ephemeral,
              --sandbox, workspace-write, -m, "{model}", "-"]
    max_concurrency: 2
    models:
      gpt-6.2-sol:
        cost_input_per_mtok: 2
        cost_cached_input_per_mtok: 0.10
        cost_output_per_mtok: 10
        max_cost_per_call_usd: 5
        price_source: *tables
        price_checked_at: 2026-12-25

  # The three below are on no rung. To use one, add a model with its prices and name it in a tier.
  gemini:
    protocol: command
    output: gemini
    # Gemini refuses a folder that you have not trusted: trust `work` in ladder's state folder.
    command: [gemini, --output-format, stream-json, -m, "{model}", --approval-mode, auto_edit]

  kimi:
    protocol: command
    output: kimi
    # Kimi Code reads no stdin, and approves its own tool calls in this mode.
    command: [kimi, -p, "Do the task that is written in {prompt_file}",
              --output-format, stream-json, -m, "{model}"]

  opencode:
    protocol: command
    output: opencode
    # Version 2 also needs --standalone, or the work runs in a server that ladder cannot stop.
    command: [opencode, run, --format, json, --model, "{model}"]

routing:
  tier_map:
    agent-light: {provider: claude, model: haiku-5-5}
    agent-medium: {provider: claude, model: sonnet-5-5}
    agent-heavy:
      provider: claude
      model: opus-5-5
      fallback: [{provider: codex, model: gpt-6.2-sol}]
  escalation_order: [agent-light, agent-medium, agent-heavy]
  grader: agent-medium

policy:
  stop_after_rejections: 25
  max_total_attempts: 6
  cost_ceiling_multiple: 130
  timeout_s: 1800

budget:
  daily_usd: 25
