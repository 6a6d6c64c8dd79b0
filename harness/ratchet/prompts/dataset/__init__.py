"""The labelled data: its rows, and their split into train and holdout."""
