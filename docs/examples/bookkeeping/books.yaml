# The bank lines are made up. Start the operator first:
#   python operator_service.py &
#   export OPERATOR_URL=http://127.0.0.1:8765
cases: lines.csv

models:
  general:
    provider: simulated
    max_tokens: 20
    price: {input: 3, output: 15}
    simulate: {accuracy: 0.7, right: "{{ account or 'open' }}", wrong: open}

arms:
  prompted:
    model: general
    prompt: "Name the account for this bank line, or say open: {{ description }}, {{ amount }}"
    approve: "books:commit"
  operator:
    job:
      submit:
        url: ${OPERATOR_URL}/runs
        json: {description: "{{ description }}", amount: "{{ amount }}"}
      id: operation_id
      poll: {url: "${OPERATOR_URL}/operations/{{ job_id }}/status", every: 0.1, timeout: 60}
      status: status
      done: [completed]
      failed: [failed, cancelled]
      answer: result.account
      stop_reason: result.stop
      usage: {input: result.tokens.input, output: result.tokens.output, credits: result.credits}
    priced_as: general
    max_usd: 0.05
    skip: "kind == 'close'"
    approve: "books:commit"

graders:
  books: {python: "books:score"}

limits: {usd: 1}
