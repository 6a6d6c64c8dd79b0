"""For the person who was not there: which commits have a receipt, and whether its figures are true."""
