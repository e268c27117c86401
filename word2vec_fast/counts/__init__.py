"""What the count-based models compute, as functions of plain data."""
