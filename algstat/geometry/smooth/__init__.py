"""Geometry at smooth points, by power series. docs/methods.md gives the methods and their guarantees.

| Step | Modules |
|---|---|
| Curves in a chart that equations cut | `germs` |
| The order to which equations vanish there | `contact` |
| Smoothness, and overlap | `manifolds`, `closures` |
| Exact answers in the users' coordinates | `frames`, `leading`, `discrepancy`, `witness` |
"""
