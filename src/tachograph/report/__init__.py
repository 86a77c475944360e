"""Reports. `outline` decides what a report says; the terminal, Markdown, HTML and PDF renderers, how it looks."""
