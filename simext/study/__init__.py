"""Studies: which measure suits a corpus, and the papers' experiments."""
