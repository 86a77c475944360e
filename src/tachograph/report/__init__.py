"""Reports. `outline` decides what a report says; the terminal, Markdown and HTML renderers decide how it looks."""
