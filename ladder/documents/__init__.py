"""Private. Reads and writes the files that people bring: tables, documents and images."""
