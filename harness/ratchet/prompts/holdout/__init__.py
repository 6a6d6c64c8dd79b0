"""Tests a finalist on the holdout, and keeps the ledger of those tests."""
