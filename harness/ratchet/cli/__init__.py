"""The command line. Each command parses its options, makes one call, and shows the result."""
