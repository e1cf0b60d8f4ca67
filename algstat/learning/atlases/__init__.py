"""All the Markov equivalence classes on a few nodes, and how they meet."""
