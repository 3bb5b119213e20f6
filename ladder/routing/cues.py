"""The words that point to each class. Underscores join a phrase, and endings do not matter."""

# For each class: words that settle it, words that suggest it, and words that hint at it.
CUES = {
    "code_generation": (
        "implement scaffold boilerplate one_liner oneliner unit_tests_for tests_for regex_for "
        "regex_that regex_to script_that script_to function_that function_to query_that query_to "
        "program_that class_that code_that code_to endpoint_that component_that cli_that",
        "write create build generate add make_a make_me need_a need_an give_me code_up whip_up "
        "port set_up hook_up wire_up support_for that_takes that_returns new_endpoint stub_out",
        "script function query regex endpoint component feature flag dockerfile tests that_reads "
        "should_accept extend convert",
    ),
    "code_review": (
        "review code_review audit critique look_over go_over once_over sanity_check second_pair "
        "pair_of_eyes lgtm nitpick nits safe_to_merge ok_to_merge ready_to_merge before_i_merge "
        "would_you_approve poke_holes red_flags code_smells reviewer roast",
        "feedback pull_request pr mr diff any_issues any_problems any_concerns anything_wrong "
        "anything_risky point_out look_good look_ok look_right looks_fine spot_any did_i_miss "
        "check_this check_my check_the assess evaluate vet thoughts_on idiomatic dont_change "
        "dont_fix dont_rewrite approve vulnerabilities scan inspect take_a_look how_good "
        "anything_i is_it_safe flag_any flag_anything go_through read_through rate grade",
        "patch merge merging commit changes concerns quality safe opinion honest comments_on "
        "junior teammate issues mistakes severity submission ship",
    ),
    "refactoring": (
        "refactor restructure deduplicate dedupe dry_up untangle without_changing same_behavior "
        "same_behaviour no_behavior no_behaviour no_functional behavior_identical "
        "behaviour_identical dead_code decouple early_returns guard_clauses modularize "
        "no_logic_changes behavior_the_same behaviour_the_same extract_method extract_function",
        "rename clean_up cleanup tidy simplify split break_up break_it break_this reorganize "
        "reorganise consolidate inline modernize modernise more_readable duplicated duplication "
        "copy_pasted pull_out factor_out move flatten magic_numbers unused same_output "
        "same_results stay_the_same into_smaller into_separate into_its_own a_mess spaghetti "
        "god_class collapse hoist get_rid_of swap_out easier_to_read into_a_helper shared_helper "
        "must_not_change shouldnt_change exactly_the_same identical unchanged",
        "replace rewrite convert nested helper instead_of readable cleaner repeated smaller pull "
        "extract behavior behaviour keep switch turn merge remove constants",
    ),
    "documentation": (
        "docstring readme changelog jsdoc javadoc godoc rustdoc doc_comments documentation "
        "release_notes man_page runbook api_reference document_the document_this document_how "
        "document_all document_our document_every document_what undocumented contributing_md "
        "getting_started quickstart migration_guide upgrade_guide user_guide inline_comments",
        "docs guide tutorial add_comments comment_this comment_the wiki onboarding usage_examples "
        "help_text faq write_up writeup walkthrough how_to_page manual sphinx mkdocs explaining "
        "describing comments header_comment reference_page confluence",
        "section page describe md markdown instructions newcomers new_hires usage examples",
    ),
    "debugging": (
        "debug debugging traceback stack_trace stacktrace segfault segmentation_fault root_cause "
        "troubleshoot diagnose flaky deadlock memory_leak doesnt_work not_working stopped_working "
        "whats_wrong went_wrong track_down nullpointerexception off_by_one",
        "fix bug crash fail failure error exception broken broke hang panic why_is why_does why_do "
        "why_am why_would figure_out regression throw times_out timeout leak undefined wrong "
        "incorrect freeze stuck intermittent randomly whats_going find_out wont never_fires "
        "worked_yesterday used_to_work but_get but_i_get even_though oom oomkilled denied refused "
        "cannot_read any_idea whats_causing the_cause works_locally 500 502 404 nan twice",
        "why getting keeps expected instead_of but never sometimes suddenly since returns null "
        "cause blank empty missing doesnt isnt cant logs prod slow investigate after",
    ),
    "design": (
        "design architect architecture trade_offs tradeoffs trade_off data_model system_design "
        "adr rfc pros_and_cons how_should_we how_should_i how_would_you should_we_use "
        "should_i_use best_way_to should_we_go",
        "propose sketch should_we should_i strategy approach plan schema_for vs versus "
        "high_level microservices monolith multi_tenant scale scalable options which_is_better "
        "recommend model_the boundaries weigh sharding shard think_through lay_out "
        "come_up_with no_code choose decide deciding compare look_like event_sourcing",
        "structure schema services components system queue tables million per_second layout "
        "storage consistency region versioning entities or which outline",
    ),
    "translation": (
        "translate translation localize localise do_you_say say_in traduce traduis traduire "
        "traducir übersetze übersetzen traduci traduza vertaal переведи",
        "",
        "locale native_speaker formal mean",
    ),
    "general": (
        "summarize summarise summary tldr tl_dr sentiment classify categorize categorise "
        "proofread poem haiku essay recipe itinerary cover_letter an_email a_reply product_review "
        "customer_review movie_review book_review who_wrote who_is who_was capital_of grammar",
        "extract_the extract_all as_json how_many how_much invoice receipt story tweet brainstorm "
        "positive_or negative spam meeting transcript article letter blog_post",
        "email what_is list customer names dates explain",
    ),
}

# These classes are about software, so their words count for little without a sign of it.
NEED_SOFTWARE = ("code_generation", "code_review", "refactoring", "debugging", "design")
SOFTWARE = """
    code codebase function func method class module package library script program api endpoint
    sql query database db schema table column regex python javascript js typescript ts java golang
    rust ruby php swift kotlin c++ c# bash shell powershell html css react vue angular svelte node
    django flask fastapi rails spring express pandas numpy pytest jest test docker dockerfile
    kubernetes k8s terraform helm nginx redis postgres postgresql mysql sqlite mongodb kafka
    graphql grpc rest http cli git github repo pr pull_request diff patch commit branch merge ci
    pipeline deploy server backend frontend service microservice monolith app component handler
    controller middleware hook callback async thread variable loop parser compiler cache queue
    webhook cron lambda aws s3 auth oauth jwt login config yaml makefile npm pip cargo build import
    bug debug debugging refactor traceback exception segfault stack_trace error crash algorithm
    architecture system interface struct enum helper logic implement implementation migration
    socket websocket worker sdk pod container prod production staging null array string linter
    decorator constructor data_model storage tenant latency sharding one_liner oneliner awk jq
    sync page button form upload user request job memory cpu file event client
"""
LANGUAGES = """
    english french spanish german italian portuguese dutch swedish norwegian danish finnish polish
    czech slovak hungarian romanian bulgarian greek turkish russian ukrainian arabic hebrew persian
    farsi hindi urdu bengali tamil thai vietnamese indonesian malay tagalog chinese mandarin
    cantonese japanese korean swahili latin catalan welsh irish croatian serbian español français
    deutsch inglés anglais englisch italiano português
"""
