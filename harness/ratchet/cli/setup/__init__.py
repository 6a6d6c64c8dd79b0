"""Makes a workspace, and tests its set-up."""
