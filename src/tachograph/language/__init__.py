"""One reading of words, verbs, sentences and values, for everything that reads text."""
