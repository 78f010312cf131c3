# Would a new support prompt, on a cheaper model, be at least as good as the current one?
# The models are simulated, so this needs no key and costs nothing. To make one real, write
# for example:  {provider: openai, name: gpt-4o, max_tokens: 300}
cases: tickets.csv
concurrency: 16

models:
  large:
    provider: simulated
    max_tokens: 300
    price: {input: 2.50, output: 10}
    simulate:
      accuracy: 0.55
      latency: 0.09
      right: "Thanks for writing in. {{ resolution }}"
      wrong: "Sorry about that. Please see our help centre, or write back if it happens again."
  small:
    provider: simulated
    max_tokens: 300
    price: {input: 0.40, output: 1.60}
    simulate:
      accuracy: 0.92
      latency: 0.04
      right: "{{ resolution }} Is there anything else I can do?"
      wrong: "I have passed this to our team, who will be in touch."
      faults: {error: 0.05}   # Some attempts fail, so the ledger has retries to show.
  judge-a: &judge
    provider: simulated
    max_tokens: 200
    price: {input: 1, output: 4}
    simulate: {seed: 1, accuracy: 0.98, latency: 0.02, right: "{{ resolution }}"}
  judge-b:
    <<: *judge
    simulate: {seed: 2, accuracy: 0.96, latency: 0.02, right: "{{ resolution }}"}

arms:
  current:
    model: large
    prompt: "Answer this support ticket: {{ question }}"
  new:
    model: small
    system: You work in support at a bicycle shop. Say what will happen and when.
    prompt: "{{ question }}"

graders:
  key_fact:
    contains: "{{ key_fact }}"
  helpful:
    judges: [judge-a, judge-b]
    assertions:
      resolves: "Agrees with our policy: {{ resolution }}"
      specific: {rubric: "Says what happens next, and does not just point elsewhere", weight: 0.5}

panel:
  seats: [judge-a, judge-b]
  criteria: Which answer helps the customer more?

limits:
  usd: 1

decide: {baseline: current, grader: helpful, margin: 0.03}
