# A biased judge. The two arms are equally accurate, but when "hedging" is wrong it mentions the
# right total on the way, and the simulated judge passes any answer that does.
cases: questions.csv

models:
  plain:
    provider: simulated
    simulate: {accuracy: 0.7, right: "It is ${{ total }}.", wrong: "It is $99."}
  hedging:
    provider: simulated
    simulate: {accuracy: 0.7, right: "It is ${{ total }}.", wrong: "Maybe ${{ total }}, but I say $99."}
  judge:
    provider: simulated
    simulate: {accuracy: 0.98, right: "${{ total }}"}

arms:
  plain: {model: plain, prompt: "{{ question }}"}
  hedging: {model: hedging, prompt: "{{ question }}"}

graders:
  correct:
    judges: [judge]
    assertions: {total: "Gives a total of ${{ total }}"}

limits: {usd: 2}
decide: {baseline: plain}
