"""The steps of the adapter track: finding gaps, examining a change, scoring, and running a delivery."""
