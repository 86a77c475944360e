"""Running an agent again on its recorded answers, forking that run, and comparing one run with another."""
