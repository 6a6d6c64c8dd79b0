"""Proposes candidates and picks a finalist on train. Nothing here may import the `holdout` package."""
