from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from pyds import MassFunction

import halocline
from halocline.errors import InputError
from halocline.evidence.field import field_fusion
from halocline.evidence.fusion import dve_nds
from halocline.evidence.fuzzy import ais_mass, association_degree
from halocline.evidence.masses import dempster, negation
from halocline.evidence.method import FIELD, PAPER

PAPERS_CASE = [(0.5, 0.3, 0.2), (0.6, 0.1, 0.3), (0.26, 0.48, 0.26)]
MATCH = (0.9, 0.05, 0.05)


def printed(*figures):
    return pytest.approx(figures, abs=5e-5)


def test_the_papers_case_to_four_decimals():
    working = halocline.fuse(PAPERS_CASE)
    assert working.quality_weights == printed(0.3269, 0.3564, 0.3167)
    assert working.consensus_weights == printed(0.3591, 0.3264, 0.3145)
    assert working.weights == printed(0.3522, 0.3490, 0.2988)
    assert working.distances == printed(0.0284, 0.1621, 0.1996)
    assert working.mean_distance == pytest.approx(0.130, abs=5e-4)
    assert working.replaced.tolist() == [False, True, True]
    assert working.belief == printed(0.7060, 0.2679, 0.0261)
    assert working.dempster == printed(0.6783, 0.2878, 0.0339)
    assert halocline.fuse(PAPERS_CASE, replace(PAPER, correct=False)).belief == printed(0.6783, 0.2878, 0.0339)


@pytest.mark.parametrize("sources", [1, 2, 3, 6])
def test_dempsters_rule_agrees_with_pyds(sources):
    cases = np.random.default_rng(sources).dirichlet([0.7] * 3, (30, sources))
    for masses, belief, conflict in zip(cases, *dempster(cases), strict=True):
        functions = [MassFunction(dict(zip(["s", "u", "su"], mass, strict=True))) for mass in masses]
        joint = reduce(lambda one, other: one.combine_conjunctive(other, normalization=False), functions)
        assert conflict == pytest.approx(joint[""], abs=1e-12)
        assert belief == pytest.approx([reduce(MassFunction.__and__, functions)[key] for key in ("s", "u", "su")])


@pytest.mark.parametrize("profile", ["paper", "field"])
@pytest.mark.parametrize("sources", [1, 2, 3, 5])
def test_a_batch_gives_masses_that_depend_on_neither_order_nor_the_other_contacts(profile, sources):
    cases = np.random.default_rng(0).dirichlet([0.4] * 3, (60, sources))
    beliefs = halocline.fuse(cases, profile).belief
    assert beliefs.min() >= 0
    assert beliefs.sum(axis=1) == pytest.approx(1)
    assert beliefs == pytest.approx(np.array([halocline.fuse(case[::-1], profile).belief for case in cases]))
    assert beliefs == pytest.approx(halocline.fuse(cases[..., [1, 0, 2]], profile).belief[:, [1, 0, 2]])


def test_an_absent_source_is_as_if_never_given():
    masses = np.array([*PAPERS_CASE, (0.0, 0.0, 1.0)])
    assert dve_nds(masses, np.array([True, True, True, False]), PAPER).belief == printed(0.7060, 0.2679, 0.0261)


def test_sources_that_agree_exactly_are_kept():
    assert not halocline.fuse([(0.3, 0.5, 0.2)] * 3).replaced.any()


def test_total_conflict_is_uncertain():
    assert halocline.fuse([(1, 0, 0), (0, 1, 0)], "field").belief.tolist() == [0, 0, 1]


def test_two_weak_guesses_do_not_outvote_a_sure_match():
    masses = [(0.3, 0.5, 0.2), (0.3, 0.5, 0.2), MATCH]
    assert halocline.fuse(masses).belief[1] == pytest.approx(0.59, abs=0.005)
    assert halocline.fuse(masses, "field").belief[0] == pytest.approx(0.83, abs=0.005)
    assert halocline.fuse(masses, "field").label == "surface"


def test_the_one_source_that_knows_is_not_thrown_out():
    masses = [(0.02, 0.02, 0.96), (0.02, 0.02, 0.96), MATCH]
    assert halocline.fuse(masses).belief[2] == pytest.approx(0.71, abs=0.005)
    assert halocline.fuse(masses, "field").belief == pytest.approx(MATCH)


def test_a_flat_conflict_does_not_read_as_certainty():
    masses = [MATCH, (0.1, 0.8, 0.1)]
    assert halocline.fuse(masses).belief[0] == pytest.approx(0.92, abs=0.005)
    working = halocline.fuse(masses, "field")
    assert (working.label, working.replaced.any()) == ("uncertain", False)
    assert working.belief[0] < 0.55 < working.conflict


def test_a_source_that_knows_nothing_changes_nothing():
    two = [(0.6, 0.2, 0.2), (0.55, 0.25, 0.2)]
    assert [halocline.fuse(masses).belief[0] for masses in (two, [*two, (0, 0, 1)])] == pytest.approx(
        [0.77, 0.81], abs=0.005
    )
    assert halocline.fuse([*two, (0, 0, 1)], "field").belief == pytest.approx(halocline.fuse(two, "field").belief)
    assert halocline.fuse([(0, 0, 1)], "field").belief.tolist() == [0, 0, 1]


def test_a_real_majority_replaces_a_source_unless_it_is_a_confirmed_match():
    masses = np.array([(0.03, 0.92, 0.05), (0.05, 0.9, 0.05), MATCH])
    outvoted = halocline.fuse(masses, "field")
    assert (outvoted.replaced.tolist(), outvoted.label) == ([False, False, True], "underwater")
    anchored = field_fusion(masses, np.ones(3, bool), FIELD, np.array([False, False, True]))
    assert (anchored.replaced.any(), anchored.label) == (False, "uncertain")
    assert outvoted.conflict == anchored.conflict > 0.7


@pytest.mark.parametrize(
    "masses", [[], [0.5, 0.3, 0.2], [(0.5, 0.5)], [(1, 1, 1)], [(2, -1, 0)], [(np.nan, 0, 1)], "S"]
)
def test_what_is_no_mass_is_refused(masses):
    with pytest.raises(InputError, match="mass"):
        halocline.fuse(masses)


def test_a_remainder_that_rounds_below_zero_is_zero():
    assert 1 - 0.8 - 0.2 < 0
    assert halocline.fuse([(0.8, 0.2, 1 - 0.8 - 0.2)]).belief.tolist() == [0.8, 0.2, 0.0]


def test_many_contacts_have_no_single_label():
    with pytest.raises(InputError, match="2 contacts"):
        _ = halocline.fuse([PAPERS_CASE, PAPERS_CASE]).label


def test_an_unknown_profile_is_refused():
    with pytest.raises(InputError, match='"field" or "paper"'):
        halocline.fuse(PAPERS_CASE, "feild")


def test_the_degree_of_association_drops_terms_that_are_unknown():
    one_sigma, nan = np.exp(-0.5), np.nan
    bearing_deg, range_m = PAPER.sigma_bearing_deg, PAPER.sigma_range_m
    cases = np.array([(bearing_deg, 0, 12), (0, range_m, 12), (bearing_deg, nan, 12), (nan, nan, 12), (nan, nan, nan)])
    expected = [0.6 * one_sigma + 0.4, 0.25 * one_sigma + 0.75, 0.8 * one_sigma + 0.2, 1, 0]
    assert association_degree(*cases.T, PAPER) == pytest.approx(expected)


def test_the_mass_of_ais_in_both_modes():
    masses = ais_mass(np.array([0.0, 0.3, 1.0]), replace(PAPER, alpha=0.9, epsilon=0.5))
    assert masses[[0, 2]] == pytest.approx(np.array([(0.25, 0.5, 0.25), MATCH]))
    unnormalised = np.array([0.25, negation(np.array([0.27, 0, 0.73]))[0], 0.25])  # Eq. 13
    assert masses[1] == pytest.approx(unnormalised / unnormalised.sum())
