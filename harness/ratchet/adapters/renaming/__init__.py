"""`rename`: gives a field another name in the schemas, the adapters, gold and the config, as one change."""
