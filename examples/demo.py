"""Evans's example 3.2, and what reversing one arrow does to a real network."""

from algstat import compare, discrete, gaussian

a = gaussian("1 -> 2 <- 3; 2 -> 4 <- 3")
b = gaussian("1 -> 2 <-> 3 <-> 4; 2 -> 4")
comparison = compare(a, b)
print("Evans, Model selection and local geometry, example 3.2", end="\n\n")
print(a, a.constraints(), b, b.constraints(), comparison, comparison.explain(), sep="\n\n", end="\n\n\n")

# The chest clinic network of Lauritzen and Spiegelhalter (1988).
SHARED = "asia -> tub -> either -> xray; lung <- smoke -> bronc -> dysp <- either"
comparison = compare(discrete(f"{SHARED}; lung -> either"), discrete(f"{SHARED}; lung <- either"))
print("The chest clinic network, against itself with lung -> either reversed", end="\n\n")
print(comparison, comparison.explain(), sep="\n\n")
