"""Each case that has a peer gives its values and gradients. Some need scripts/python-env --mmcv."""

import pytest
from cases import CASES, MEDIUM, Model, those
from comparing import assert_near


@pytest.mark.parametrize("name", those(lambda each: each.peer))
def test_the_peer_agrees(device, name):
    peer, ours = CASES[name].peer, Model([name], device=device)
    theirs = Model([name]) if callable(peer) else Model([name], pytest.importorskip(peer))
    inputs = theirs.draw(MEDIUM)
    expected = theirs.both_passes(inputs, function=peer if callable(peer) else None)
    assert_near(ours.both_passes(ours.take(inputs)), expected, 2e-5)
