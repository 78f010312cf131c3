cases: sums.csv

models:
  mini: {provider: openai, name: gpt-4o-mini, max_tokens: 300}

arms:
  direct:
    model: mini
    prompt: "{{ question }} Reply with the amount only."
  stepwise:
    model: mini
    prompt: "{{ question }} Work it out in steps, and end with the amount."

graders:
  total: {number: "{{ total }}"}
  clear:
    judges: [mini]
    assertions:
      plain: Uses no jargon

limits: {usd: 0.50}
decide: {grader: total, margin: 0.05}
