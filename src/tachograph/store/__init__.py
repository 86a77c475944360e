"""Where sealed events are kept. `Writer` is the one way in; `reading` has the ways out."""
