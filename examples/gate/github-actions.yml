# Copy to .github/workflows/, with policy.toml and your own tickets.csv at the repository's root.
# The rule on latency_p95 needs 60 rows or more.
# Set the variables HOLIST_SOURCE (a path or git address of holist, for pip), CANDIDATE and
# PRODUCTION (models, as for -m), and the secret that their provider needs.
name: Model gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      HOLIST_SOURCE: ${{ vars.HOLIST_SOURCE }}
      CANDIDATE: ${{ vars.CANDIDATE }}
      PRODUCTION: ${{ vars.PRODUCTION }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$HOLIST_SOURCE"

      # Stored replies are not paid for again, so a second attempt asks only for what is missing.
      - uses: actions/cache/restore@v4
        with:
          path: holist-results
          key: holist-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: holist-

      - name: Evaluate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >
          holist run tickets.csv --metrics accuracy,robustness,efficiency --timed 120 --max-cost 5
          -m "$CANDIDATE,label=candidate" -m "$PRODUCTION,label=production"

      - uses: actions/cache/save@v4
        if: always()
        with:
          path: holist-results
          key: holist-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Gate
        run: holist gate holist-results policy.toml --to gate/junit.xml --to gate/summary.md

      - name: Show the result
        if: always() && hashFiles('gate/summary.md') != ''
        run: cat gate/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate
          path: gate
