name: evals
on: pull_request

concurrency: evals-${{ github.ref }}

jobs:
  evals:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v5

      # Set the repository variable EVALLEDGER_GIT_URL to the address that you cloned evalledger from.
      - name: Install
        run: uv tool install "git+${{ vars.EVALLEDGER_GIT_URL }}"

      - uses: actions/cache/restore@v4
        with:
          path: journal.jsonl
          key: evals-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            evals-${{ github.run_id }}-
            evals-

      - name: Run
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          if [ -f journal.jsonl ]; then evalledger import journal.jsonl ledger; fi
          evalledger run evals/support.yaml --journal ledger

      - name: Export and report
        if: always()
        run: |
          evalledger export ledger --output journal.jsonl
          evalledger report ledger --markdown - >> "$GITHUB_STEP_SUMMARY"
          evalledger report ledger --html out/report.html --junit out/junit.xml --csv out/results.csv

      - uses: actions/cache/save@v4
        if: always() && hashFiles('journal.jsonl') != ''
        with:
          path: journal.jsonl
          key: evals-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evals-${{ github.run_attempt }}
          path: out
