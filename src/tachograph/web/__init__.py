"""The console, its JSON API and the OTLP receiver."""
