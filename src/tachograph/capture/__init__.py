"""Records a running program."""
