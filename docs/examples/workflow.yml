# With no name, github.workflow is this file's path, so a copy of it has a journal of its own.

on:
  pull_request:
  # A pull request sees only its own caches and main's, so main must keep a journal.
  push:
    branches: [main]

permissions:
  contents: read

# One job at a time on each branch's journal.
concurrency: ${{ github.workflow }}-${{ github.ref }}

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
          key: ${{ github.workflow }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ github.workflow }}-

      - name: Import
        id: import
        run: |
          if [ -f journal.jsonl ]; then
            echo "events=$(wc -l < journal.jsonl)" >> "$GITHUB_OUTPUT"
            evalledger import journal.jsonl ledger
            cp -r ledger ledger-before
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
          new=(ledger --json --since "$((IMPORTED + 1))" --last 1)
          run=$(evalledger log "${new[@]}" --type run_started)
          if [ -n "$run" ]; then echo "began=true" >> "$GITHUB_OUTPUT"; fi
          work=$(evalledger log "${new[@]}" \
            --type attempt_started --type attempt_completed --type unit_written)
          if [ -n "$work" ]; then echo "worked=true" >> "$GITHUB_OUTPUT"; fi

      # A pull request that did no new work saves nothing, and so goes on following main's journal.
      - uses: actions/cache/save@v6
        if: >-
          always() && steps.export.outputs.began == 'true' &&
          (github.event_name != 'pull_request' || steps.export.outputs.worked == 'true')
        with:
          path: journal.jsonl
          key: ${{ github.workflow }}-${{ github.run_id }}-${{ github.run_attempt }}

      # If the run was refused, the journal has only an earlier commit's results.
      - name: Report
        if: always() && steps.export.outputs.began == 'true'
        run: |
          evalledger report ledger --markdown - >> "$GITHUB_STEP_SUMMARY"
          evalledger report ledger --html out/report.html --junit out/junit.xml --csv out/results.csv

      - name: What changed
        if: always() && steps.export.outputs.began == 'true' && steps.import.outputs.events != ''
        continue-on-error: true # The two may have nothing in common to compare.
        run: |
          echo "# Against the journal that this job started from" >> "$GITHUB_STEP_SUMMARY"
          evalledger report ledger --against ledger-before --markdown - >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: always() && steps.export.outputs.began == 'true'
        with:
          name: evals-${{ github.run_attempt }}
          path: out
