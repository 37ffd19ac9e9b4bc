"""Reading the user's own texts, from files as people really save them."""
