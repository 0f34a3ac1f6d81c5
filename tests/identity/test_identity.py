import numpy as np
import polars as pl
import pytest

from behavgenome import InputError
from behavgenome.core.footage import DetectorClass
from behavgenome.core.study import Identity
from behavgenome.identity import assign, headpiece
from behavgenome.identity.evidence import Evidence
from behavgenome.readers.trackers import native
from benchmarks import made_detections
from benchmarks.video_identity import PAIR, score
from tests.video.made import animal, bare, marked, stored

GROUP = [DetectorClass(name, "body", 0.9, 0.9) for name in "ABC"]


def named(rows, roster=None, kinds=made_detections.PUBLISHED, **settings):
    clip = native.to_clip(*stored(rows, kinds=kinds))
    return assign.identify(clip, roster or {}, Identity(**settings)).clip.rows


def by_track(rows):
    return {track: set(animals) for track, animals in rows.group_by("track").agg("animal").rows()}


@pytest.mark.slow
def test_published_error_rates():
    named, right, _ = score(PAIR, 6, made_detections.Faults(), "joint", range(100, 120))
    assert named >= 0.9 and right >= 0.95
    assert score(PAIR, 6, made_detections.Faults(), "majority", range(100, 105))[1] < 0.8


def test_a_group_with_a_class_for_each():
    named, right, _ = score(4, 6, made_detections.Faults(), "joint", range(100, 105))
    assert named >= 0.9 and right >= 0.95


def test_the_simulated_detector_has_the_published_rates():
    rows = pl.concat(made_detections.clip(np.random.default_rng(seed), PAIR)[0] for seed in range(10))
    bodies = rows.filter(part="body")
    assert bodies["truth"].is_not_null().mean() == pytest.approx(0.905, abs=0.01)
    wearing = bodies.filter(truth=1)
    shown = len(rows.filter(part="headpiece")) * 0.837 / (len(wearing) * 0.78)
    assert shown == pytest.approx(0.58, abs=0.05)


def test_a_headpiece_in_under_half_the_frames_still_counts():
    rows = marked(range(0, 300, 5), 1, 100) + marked(range(1, 300, 5), 1, 100)
    rows += [row for start in (2, 3, 4) for row in bare(range(start, 300, 5), 1, 100)]
    assert by_track(named(rows, recall={"headpiece": 0.4})) == {1: {"2"}}
    assert by_track(named(rows, identity="majority")) == {1: {"1"}}


def test_tracks_that_swap_are_cut():
    def rightwards(frame):
        return 100 + 3 * frame

    def leftwards(frame):
        return 700 - 3 * frame

    first, second = range(100), range(100, 200)
    rows = marked(first, 1, rightwards) + marked(second, 2, rightwards)
    found = named(rows + bare(first, 2, leftwards) + bare(second, 1, leftwards))
    apart = found.filter((pl.col("frame") - 100).abs() > 20)
    assert apart["animal"].to_list() == np.where(apart["x"] == rightwards(apart["frame"]), "2", "1").tolist()


def test_a_body_that_shows_no_head_is_named_by_its_track_or_not_at_all():
    rows = marked(range(50), 1, 100) + animal(range(55, 200), 2, 110) + animal(range(200), 3, 600)
    assert by_track(named(rows)) == {1: {"2"}, 2: {"2"}, 3: {None}}


def test_a_glimpse_is_named_only_by_who_else_is_there():
    glimpse = bare(range(100, 102), 2, 600)
    assert by_track(named(glimpse)) == {2: {None}}
    assert by_track(named(glimpse + marked(range(200), 1, 100))) == {1: {"2"}, 2: {"1"}}


def test_two_bodies_that_look_alike_are_not_named():
    assert by_track(named(marked(range(200), 1, 100) + marked(range(200), 2, 600))) == {1: {None}, 2: {None}}


def test_a_part_between_two_bodies_goes_by_their_outlines():
    rows = animal([0], 1, 100) + animal([0], 2, 140) + marked([0], 3, 110)[2:]
    clip = native.to_clip(*stored(rows))
    assert headpiece.bodies_with_part(clip.rows, clip.footage.parts, "headpiece").tolist() == [False, False]
    outlines = pl.Series([[50, 250, 120, 250, 120, 350, 50, 350], [120, 250, 190, 250, 190, 350, 120, 350]])
    bodies = clip.rows.sort("x").with_columns(outline=outlines)
    assert headpiece.bodies_with_part(bodies, clip.footage.parts, "headpiece").tolist() == [True, False]


@pytest.mark.parametrize("animals", [PAIR, [True, True], 7])
@pytest.mark.parametrize("rule", ["joint", "majority"])
def test_one_animal_is_in_one_place_whatever_the_order_of_rows(animals, rule):
    rows, about = made_detections.clip(np.random.default_rng(1), animals, seconds=120)
    results = []
    for table in (rows, rows.sample(fraction=1, shuffle=True, seed=0)):
        results.append(assign.identify(native.to_clip(table, about), {}, Identity(identity=rule)).clip.rows)
    assert results[0].equals(results[1])
    assert results[0].drop_nulls("animal").select("frame", "animal").is_unique().all()


def test_classes_outlast_a_run_of_errors():
    rows = animal(range(100), 1, 100) + animal(range(100, 130), 1, 100, kind=1) + animal(range(130, 300), 1, 100)
    assert by_track(named(rows + animal(range(300), 2, 600, kind=1), kinds=GROUP)) == {1: {"A"}, 2: {"B"}}


def test_an_animal_that_the_study_does_not_list_stays_unnamed():
    rows = animal(range(100), 1, 100) + animal(range(200, 300), 2, 600, kind=2)
    assert by_track(named(rows, {"A": "Alice"}, GROUP)) == {1: {"A"}, 2: {None}}
    with pytest.raises(InputError, match="knows the animals A, B, C"):
        named(rows, {"D": "D"}, GROUP)


def test_an_animal_that_lives_alone_needs_no_marker():
    assert by_track(named(animal(range(9), 1, 100) + animal(range(9, 20), 2, 600), {"BM": "BM"})) == {
        1: {"BM"},
        2: {"BM"},
    }


def test_a_headpiece_cannot_name_three():
    with pytest.raises(InputError, match="a class for each animal"):
        named(bare([0], 1, 100), {"1": "A", "2": "B", "3": "C"})


@pytest.mark.parametrize("roster, rule", [({}, "joint"), ({}, "majority"), ({}, "tracks"), ({"BM": "BM"}, "joint")])
def test_identifying_leaves_the_clip_as_it_was(roster, rule):
    clip = native.to_clip(*stored(marked(range(20), 1, 100) + bare(range(20), 2, 600)))
    rows, labels, individuals = clip.rows.clone(), clip.labels, list(clip.individuals)
    assign.identify(clip, roster, Identity(identity=rule))
    assert clip.rows.equals(rows) and (clip.labels, clip.individuals) == (labels, individuals)


@pytest.mark.parametrize("rule", ["joint", "majority"])
def test_evidence_from_any_source_names_the_animals(rule):
    clip = native.to_clip(*stored(animal(range(200), 1, 100) + animal(range(200), 2, 600)))
    side = (clip.rows["x"].to_numpy() > 300).astype(int)
    votes = np.where(np.arange(len(side)) % 7 == 0, 1 - side, side)
    found = Evidence(2.0 * np.eye(2)[votes], votes, headed=np.ones(len(side), bool))
    assert assign.assign(clip, clip.footage, found, Identity(identity=rule)).animal.tolist() == side.tolist()
