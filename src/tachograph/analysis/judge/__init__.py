"""A language model's second opinion."""
