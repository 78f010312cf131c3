# Is the large model better than the small one at totalling an order? Both are simulated.
cases: questions.csv

models:
  small:
    provider: simulated
    max_tokens: 300
    price: {input: 0.40, output: 1.60}
    simulate: {accuracy: 0.55, right: "It is ${{ total }}.", wrong: "It is $99."}
  large:
    provider: simulated
    max_tokens: 300
    price: {input: 2.50, output: 10}
    simulate: {accuracy: 0.92, right: "It is ${{ total }}.", wrong: "It is $99."}

arms:
  current: {model: small, prompt: "{{ question }}"}
  new: {model: large, prompt: "{{ question }} Check your working."}

graders:
  correct: {number: "{{ total }}"}

limits: {usd: 1}
decide: {baseline: current}
