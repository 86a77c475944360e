"""Where the trouble began: the causal graph, weak signs, their ranking, and the story."""
