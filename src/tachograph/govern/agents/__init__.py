"""What differs from one agent to the next: how it is set up to call the gate, asks, and is answered."""
