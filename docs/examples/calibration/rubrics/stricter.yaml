assertions:
  correct: "Gives the same terms as the policy, including every number: {{ policy }}"
  no_promises: {rubric: "Promises nothing beyond the policy: {{ policy }}", weight: 0.5}
