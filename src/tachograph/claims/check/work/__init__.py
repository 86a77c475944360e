"""The rules for claims about work in a project: checks, version control and files."""
