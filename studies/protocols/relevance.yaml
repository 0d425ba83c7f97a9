# After MedPAIR (Hao et al., arXiv 2505.24040).
title: "Relevance: answer a question, then mark the sentences that mattered"
instructions: |
  Read the case and choose the best answer. Then mark how much each sentence mattered to that answer.

  - **High**: you needed it.
  - **Low**: it helped, but you could have answered without it.
  - **Irrelevant**: it made no difference.
questions:
  - key: answer
    kind: choice
    options: per_item
    text: Which is the best answer?
  - key: relevance
    kind: sentences
    stage: 2
    text: How relevant is each sentence to your answer?
