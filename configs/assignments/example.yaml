# An instructor's file, for --assignment. docs/instructors.md explains each key.
title: What matters in a small transformer?
course: Machine Learning 1
must_vary: [model.num_heads]
vary_at_least: 2
seeds: 3
full_data: true
discussion: 150
personal_seeds: true
prompts:
  - What did you expect, and why?
  - Which differences are larger than the noise?
  - What does that say about how the model reads a review?
points: 5
