assertions:
  correct: "Agrees with the policy: {{ policy }}"
