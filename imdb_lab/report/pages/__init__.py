"""The pages for a browser: the results page, explanations and the walkthrough."""
