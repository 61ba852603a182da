from hypothesis import given
from hypothesis import strategies as st

from holist.backends.hf.tree.prefixes import PrefixTree, group_for_decoding

sequences = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=12), min_size=1, max_size=12)


@given(sequences)
def test_there_is_one_node_for_each_distinct_prefix(rows):
    tree = PrefixTree(rows, [len(row) for row in rows])
    assert len(tree.tokens) == len({tuple(row[: n + 1]) for row in rows for n in range(len(row))})
    for row, nodes in zip(rows, tree.tails, strict=True):
        assert [tree.tokens[node] for node in nodes] == row
        assert [tree.depths[node] for node in nodes] == list(range(len(row)))


@given(sequences, st.integers(1, 9), st.dictionaries(st.integers(0, 11), st.integers(0, 12)))
def test_a_node_sees_exactly_its_own_prefix_whatever_is_packed_or_recalled(rows, budget, known):
    tree = PrefixTree(rows, [1] * len(rows), known)
    seen, cache = {}, []
    for pack in tree.packs(budget, 2 * budget):
        assert len(pack.fed) <= budget
        cache = [cache[slot] for slot in pack.kept] + [None] * len(pack.nodes)
        for node in pack.fed:
            cache[pack.slot(node)] = tree.tokens[node]
        for index, depths, slot in pack.recalled:
            assert depths.stop <= known[index]
            cache[slot : slot + len(depths)] = rows[index][depths.start : depths.stop]
        assert len(cache) <= max(map(len, rows)) + 2 * budget
        seen |= {node: [cache[slot] for slot in pack.path(node)] for node in pack.fed}
    assert [seen[node] for (node,) in tree.tails] == rows


@given(sequences, st.integers(1, 5), st.integers(1, 60))
def test_groups_share_a_prefix_and_keep_to_their_limits(rows, max_rows, max_slots):
    rows = sorted(rows)
    groups = group_for_decoding(rows, [3] * len(rows), max_rows, max_slots)
    assert [member for group in groups for member in group.members] == list(range(len(rows)))
    for group in groups:
        assert len({tuple(rows[member][: group.shared]) for member in group.members}) == 1
        running = group.rows(max_rows, max_slots)
        assert running <= max_rows
        assert group.reach == max(len(rows[member]) for member in group.members) + 3
        assert running == 1 or group.shared + running * (group.reach - group.shared) <= max_slots
