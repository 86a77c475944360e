"""Many machines, one record: shipping sealed events to a server, and who may do so."""
