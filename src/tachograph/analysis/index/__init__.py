"""What is kept of many diagnoses, so that they can be listed, searched and totalled."""
