"""m-separation straight from its definition, by listing paths: the independent answer for small graphs."""

from itertools import combinations


def subsets(items):
    items = list(items)
    return [frozenset(chosen) for size in range(len(items) + 1) for chosen in combinations(items, size)]


def paths(graph, start, end):
    """Each path as its nodes, its inner colliders, and its other inner nodes."""
    steps = {node: [] for node in graph.nodes}
    for u, arrow, v in graph.edges:
        steps[u].append((v, arrow[0] == "<", arrow[-1] == ">"))
        steps[v].append((u, arrow[-1] == ">", arrow[0] == "<"))
    stack = [((start,), False, frozenset())]
    while stack:
        path, arrived_at_head, colliders = stack.pop()
        if path[-1] == end:
            yield path, colliders, set(path[1:-1]) - colliders
            continue
        for node, head_here, head_there in steps[path[-1]]:
            if node not in path:
                stack.append(
                    ((*path, node), head_there, colliders | {path[-1]} if arrived_at_head and head_here else colliders)
                )


def connecting(graph, candidates, given):
    given = set(given) | graph.selection
    above = graph.ancestors(given)
    return [path for path, colliders, others in candidates if colliders <= above and not others & given]


def separations(graph):
    """All (pair, separator) among the observed nodes."""
    found = set()
    for pair in combinations(graph.observed, 2):
        candidates = list(paths(graph, *pair))
        others = [node for node in graph.observed if node not in pair]
        found |= {(frozenset(pair), given) for given in subsets(others) if not connecting(graph, candidates, given)}
    return frozenset(found)
