"""What a session is made of, and what can be concluded from it. Imports nothing else of Tachograph."""
