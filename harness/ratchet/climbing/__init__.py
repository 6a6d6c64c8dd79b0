"""The order of steps on the prompt track."""
