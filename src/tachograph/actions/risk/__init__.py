"""How risky a tool call is. `assess` is the one place where that is decided."""
