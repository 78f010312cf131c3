# cases.jsonl needs the fields `question` and `final`, as in the GSM8K maths problems.
cases: cases.jsonl
concurrency: 2

models:
  local:
    provider: openai-compatible
    base_url: ${LOCAL_MODEL_URL}/v1
    name: smol
    max_tokens: 160
    params: {temperature: 0}
    price: {input: 0.20, output: 0.80}   # It is free. A price makes the ledger show what it would cost.
  judge:
    provider: openai-compatible
    base_url: ${LOCAL_MODEL_URL}/v1
    name: smol
    max_tokens: 120
    structured: true                     # A small model gives readable verdicts only under a schema.
    price: {input: 0.20, output: 0.80}

arms:
  brief:
    model: local
    prompt: "{{ question }}\nAnswer in one or two sentences."
    grade_truncated: true

graders:
  total: {number: "{{ final }}"}
  sound:
    judges: [judge]
    assertions:
      correct: "The final answer is {{ final }}"

limits: {usd: 0.10}
