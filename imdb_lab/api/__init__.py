"""What the commands do, as functions. `imdb_lab` itself offers them all."""
