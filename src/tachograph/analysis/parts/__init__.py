"""A long session is diagnosed in parts, so that neither memory nor the cost of one more event grows with it."""
