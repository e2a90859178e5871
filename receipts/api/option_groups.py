"""List the options that each function uses, and the headings under which `--help` shows them.

The options themselves are declared in `receipts.domain.settings`. This file imports nothing, so that
`receipts --help` can read it without loading pydantic.
"""

SELECTION = ("limit", "cases", "split", "resolved_after")
VIEW = ("evidence", "condition", "evidence_tokens")
ASKING = ("examples", "max_steps")
RULES = ("min_claims", "penalty", "prompts")
PARAMETERS = ("repeats", "temperature", "max_tokens", "reasoning_effort", "param", "params", "context_tokens")
PRICES = ("input_price", "output_price")
PACE = ("rpm", "tpm")
CONNECTION = ("api_base", "api_key_env", "concurrency", "timeout", "retries")
JUDGE = ("judge", "judge_api_base")
JUDGING = (*JUDGE, "reader", "reader_api_base", "checks", "online")
FILES = ("config", "db", "quiet")

HEADINGS = {
    "Cases": SELECTION,
    "Prompt": (*VIEW, *ASKING, "prompts"),
    "Model parameters": PARAMETERS,
    "Grading": JUDGING,
    "Scoring": ("min_claims", "penalty"),
    "Connecting": CONNECTION,
    "Limits": (*PACE, "shard", "fail_on_contamination"),
    "Cost": ("max_cost", *PRICES),
    "Input/output": (*FILES, "encoding"),
}

_PROMPT = (*SELECTION, *VIEW, *ASKING, *RULES, "encoding")
_CALLS = (*CONNECTION, "max_cost", *FILES)
_ASK = (*_PROMPT, *PARAMETERS, *PRICES, *JUDGING, *_CALLS)
_RUN = (*_ASK, *PACE, "shard", "fail_on_contamination")

USED_BY = {
    "run": _RUN,
    "prompts": (*_PROMPT, "config"),
    "grade": (*SELECTION, *VIEW, *RULES, *JUDGING, *_CALLS, "encoding"),
    "grade_answer": (*VIEW, *RULES, *JUDGING, *CONNECTION, "max_cost", "config", "encoding"),
    "inspect_task": (*_PROMPT, *JUDGING, *CONNECTION, "repeats", "config"),
    "regrade": (*RULES, *JUDGING, *_CALLS, "encoding"),
    "audit_corpus": (*_PROMPT, *JUDGE, *_CALLS),
    "probe": (*_ASK, *PACE),
    "export_batch": (*_ASK, "shard", "fail_on_contamination"),
    "import_batch": (*JUDGING, *_CALLS),
    "calibrate": (*JUDGE, "limit", "prompts", *_CALLS, "encoding"),
    "weigh": ("prompts", *PRICES, *PACE, *_CALLS),
}
"""By the name of the public function. Its command has these as flags, and it warns of any other option."""
