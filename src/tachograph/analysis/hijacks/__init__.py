"""Which orders outside content held, which acts served them, and the signs by which those are weighed."""
