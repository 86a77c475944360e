"""`tachograph gate`: one run of an agent's hook, from its request to its answer."""
