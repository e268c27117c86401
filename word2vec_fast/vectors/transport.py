"""The cheapest way to move one weighted set of points onto another."""

import math

import numpy as np

_LARGEST_ASSIGNMENT = 300  # beyond this, the linear program is faster


def earth_movers_distance(
    first: np.ndarray, first_counts: list[int], second: np.ndarray, second_counts: list[int]
) -> float:
    from scipy import optimize, sparse, spatial

    costs = spatial.distance.cdist(first, second)
    n_units = math.lcm(sum(first_counts), sum(second_counts))
    supply, demand = (np.array(c) * (n_units // sum(c)) for c in (first_counts, second_counts))
    if n_units <= _LARGEST_ASSIGNMENT:  # in units of equal weight, transport is a matching
        costs = costs.repeat(supply, axis=0).repeat(demand, axis=1)
        return float(costs[optimize.linear_sum_assignment(costs)].mean())
    sources, targets = np.indices(costs.shape).reshape(2, -1)
    ends = np.column_stack([sources, len(supply) + targets]).reshape(-1)
    flows = sparse.csc_array((np.ones(len(ends)), ends, np.arange(0, len(ends) + 1, 2)))
    totals = np.append(supply, demand)
    balance = optimize.LinearConstraint(flows, totals, totals)
    result = optimize.milp(costs.reshape(-1), constraints=balance, options={"presolve": False})
    if result.fun is None:
        raise ValueError(f"the distance could not be found: {result.message}")
    return result.fun / n_units
