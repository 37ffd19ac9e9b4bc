"""The corpora that come with the lab: IMDB, and two made-up tasks."""
