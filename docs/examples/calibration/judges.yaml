# The labels are synthetic: each answer was built to state its policy or to contradict it, and no person
# judged them. The judges are simulated, so the figures show the method and say nothing of these rubrics.
models:
  careful:
    provider: simulated
    max_tokens: 200
    price: {input: 2.50, output: 10}
    simulate: {seed: 1, accuracy: 0.97, right: "{{ policy }}"}
  cheap:
    provider: simulated
    max_tokens: 200
    price: {input: 0.15, output: 0.60}
    simulate: {seed: 2, accuracy: 0.88, right: "{{ policy }}"}

calibrate:
  labels: synthetic-labels.csv
  candidates: {current: rubrics/current.yaml, stricter: rubrics/stricter.yaml}
  allow_added: [no_promises]
  profiles: [careful, cheap]
  repeats: 2
  require:
    coverage: {min: 0.95}

limits: {usd: 2}
