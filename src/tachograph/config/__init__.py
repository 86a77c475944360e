"""What the user has set: the variables, the config file and its sections, and where the files are."""
