import pytest

import hypergraph_xmc as hx


def test_a_note_from_deep_in_a_fit_points_at_the_callers_line(write):
    with pytest.warns(hx.InputWarning) as caught:
        hx.WalkEmbedding(num_walks=1).fit(write("a b\nb c\nc a\nc c\n"))
    assert {one.filename for one in caught} == {__file__}
