name: evals

on:
  pull_request:
  # A pull request sees only its own caches and main's, so main must keep a journal.
  push:
    branches: [main]

permissions:
  contents: read

# One job at a time on each branch's journal.
concurrency: evals-${{ github.ref }}

jobs:
  evals:
    # Forks and Dependabot get no secrets.
    if: >-
      github.event_name != 'pull_request' ||
      (github.event.pull_request.head.repo.full_name == github.repository &&
      github.actor != 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # This action has no tag for a major version alone.
      - uses: astral-sh/setup-uv@v10.3.0

      # Set the repository variable EVALLEDGER_GIT_URL to the address that you cloned evalledger from.
      - name: Install
        env:
          URL: ${{ vars.EVALLEDGER_GIT_URL }}
        run: uv tool install "git+$URL"

      # The key is new each time, so the restore key finds the branch's newest journal, or else main's.
      # A narrower one, such as the run's id, would take a re-run back to an older journal.
      - uses: actions/cache/restore@v6
        with:
          path: journal.jsonl
          key: evals-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: evals-

      - name: Import
        id: import
        run: |
          if [ -f journal.jsonl ]; then
            echo "events=$(wc -l < journal.jsonl)" >> "$GITHUB_OUTPUT"
            evalledger import journal.jsonl ledger
          fi

      - name: Run
        timeout-minutes: 50 # Less than the job's, which leaves time to save the journal.
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # With exec, a cancellation reaches evalledger and not only the shell.
        run: exec evalledger run evals/support.yaml --journal ledger

      - name: Export
        id: export
        if: always() && hashFiles('ledger/data.mdb') != ''
        env:
          IMPORTED: ${{ steps.import.outputs.events }}
        run: |
          evalledger export ledger --output journal.jsonl
          work=$(evalledger log ledger --json --since "$((IMPORTED + 1))" --last 1 \
            --type attempt_started --type attempt_completed --type unit_written)
          if [ -n "$work" ]; then echo "worked=true" >> "$GITHUB_OUTPUT"; fi

      # A pull request that did no new work saves nothing, and so goes on following main's journal.
      - uses: actions/cache/save@v6
        if: >-
          always() && steps.export.outcome == 'success' &&
          (github.event_name != 'pull_request' || steps.export.outputs.worked == 'true')
        with:
          path: journal.jsonl
          key: evals-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Report
        if: always() && steps.export.outcome == 'success'
        run: |
          evalledger report ledger --markdown - >> "$GITHUB_STEP_SUMMARY"
          evalledger report ledger --html out/report.html --junit out/junit.xml --csv out/results.csv

      - uses: actions/upload-artifact@v7
        if: always() && steps.export.outcome == 'success'
        with:
          name: evals-${{ github.run_attempt }}
          path: out
