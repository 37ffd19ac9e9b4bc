# An instructor's file, for --assignment. docs/instructors.md explains each key.
title: What matters in a small transformer?
course: Machine Learning 1
must_vary: [model.num_heads]
vary_at_least: 2
seeds: 3
full_data: true
tokens_at_least: 100
discussion: 150
personal_seeds: true
prompts:
  - What did you expect, and why?
  - Which differences are larger than the noise?
  - What does that say about how the model reads a review?
rubric:
  Experiments: 4
  Reading the results: 3
  Explanation: 3
points: 5
