"""Testing the marks of a learned graph."""
