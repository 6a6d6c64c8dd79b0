"""What every track shares: the cycle, both gates, the applier, commits, receipts, audits and their views."""
