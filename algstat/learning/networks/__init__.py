"""Learning a class of graphs from a table of counts."""
