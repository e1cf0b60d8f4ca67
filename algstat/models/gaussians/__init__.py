"""Gaussian models of ancestral and chain graphs, and the algebra of covariance matrices that they rest on."""
