"""What makes a record trustworthy: redaction, the hash chain, and the key that vouches for it."""
