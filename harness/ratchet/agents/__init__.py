"""Runs read-only agents, and keeps them away from the evidence. It knows a track only by what the track hands it."""
