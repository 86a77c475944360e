"""From a source into the store, and from the store to sinks. Each side keeps its own place, so neither waits."""
