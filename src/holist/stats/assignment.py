"""The best one-to-one pairing, by shortest augmenting paths (the Hungarian method)."""

import numpy as np

from holist.stats.resampling import Floats


def best_pairs(gains: Floats) -> list[tuple[int, int]]:
    """(row, column) pairs with the greatest total gain, as many as the shorter side has."""
    rows, columns = gains.shape
    if rows > columns:
        return sorted((row, column) for column, row in best_pairs(gains.T))
    if len(set(favourites := gains.argmax(axis=1).tolist())) == rows:
        return list(enumerate(favourites))
    # One more column is where each search starts.
    owner = np.full(columns + 1, -1)
    row_price, column_price = np.zeros(rows), np.zeros(columns + 1)
    for row in range(rows):
        owner[column := columns] = row
        distance, before = np.full(columns, np.inf), np.zeros(columns, np.intp)
        reached = np.zeros(columns + 1, bool)
        while (holder := owner[column]) >= 0:
            reached[column] = True
            costs = -gains[holder] - row_price[holder] - column_price[:-1]
            nearer = ~reached[:-1] & (costs < distance)
            distance[nearer], before[nearer] = costs[nearer], column
            ahead = np.where(reached[:-1], np.inf, distance)
            nearest = np.flatnonzero(ahead == (step := ahead.min()))
            # Of equally near columns, a free one ends the search.
            column = int(nearest[owner[nearest].argmin()])
            row_price[owner[reached]] += step
            column_price[reached] -= step
            distance -= step
        while column != columns:
            owner[column], column = owner[before[column]], int(before[column])
    return sorted((row, column) for column, row in enumerate(owner[:-1].tolist()) if row >= 0)
