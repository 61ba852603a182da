"""The headings under which a long `--help` lists its flags."""

_TOPICS = {
    "To begin": "--model --limit --dry-run --max-cost --out --to",
    "Reading your data file (what you leave out is guessed)": "--task --input --target --choices "
    "--labels --group --cluster --context --schema --image --language",
    "Prompts": "--system --system-file --prompt --prompt-file --shots --examples --trials "
    "--prompt-variants --strategy",
    "Sampling": "--max-tokens --temperature --top-p --samples --seed",
    "Deciding what to ship": "--primary --margin --require --incumbent --prove --until-decided "
    "--precision",
    "What is measured": "--metrics --tolerance --reader --confidence --perturbations --timed "
    "--lexicon --toxicity-model --scorer --plugin",
    "Replies that you already have": "--replies --grades --grade-word --graded",
    "Grading by a judge": "--judge --rubric --scale --pairwise --baseline",
    "Tools and agents": "--tools --max-steps --tool-timeout --max-result --user",
    "Benchmarks": "--mirror --skip-unavailable --priority --groups",
    "How the work is done": "--fresh --concurrency --batch --executor --ray-address",
    "Output": "--json --private",
}
TOPIC_OF = {flag: title for title, flags in _TOPICS.items() for flag in flags.split()}
"""In the order of the help. A flag that is not here comes last."""
