"""The equivalence classes that lie one or two edges from a given one."""
