"""PowerShell and `cmd`, read into the same commands as Bash is. Their grammars load only when they are needed."""
