"""Where sealed events are kept. Every new event is sealed by a `Writer`; `reading` has the ways out."""
