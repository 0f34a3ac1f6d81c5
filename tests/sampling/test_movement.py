"""Movement is the animal's, whatever the tracker hides, loses or mixes up."""

import json
import warnings

import numpy as np
import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.core.tables import Clip, Poses
from behavgenome.sampling.centres import centre, running_mean
from behavgenome.sampling.poses import place
from tests.helpers import records, table, total, tracks, write
from tests.movers import FPS, MOUSE, converted, deeplabcut, hidden, plain, pose, still, toy_study, walking

pytestmark = pytest.mark.usefixtures("here")
JUMP, LOST = "impossible jump", "marked as lost"
MAZE = {"c1": 0j, "c2": 1000 + 10j, "c3": 1000 + 1000j, "c4": 10 + 1000j, "c5": 470 + 470j, "c6": 530 + 530j}


def places(samples):
    return samples.x.to_numpy() + 1j * samples.y.to_numpy()


def motion(file):
    """The percentage of time spent moving, and the mean speed."""
    speed = converted(file)[1].speed.dropna()
    return 100 * (speed >= 20).mean(), speed.mean()


def test_a_still_animal_stays_put_while_its_tail_flickers():
    points = pose(still(40, 0j), shape={"nose": 100 + 100j, "neck": 130 + 100j, "tail": 310 + 100j})
    account, samples = converted(deeplabcut("v.csv", points, {"tail": np.arange(40) % 2 == 1}), fps=2)
    assert (set(samples.x), samples.speed.max(), total("animal/moving")) == ({180}, 0, 0)
    assert "These keypoints gave the position: nose, neck, tail." in str(account)


@pytest.mark.parametrize("seen", ["in turns", "one and then the other"])
def test_keypoints_that_are_never_seen_together_do_not_move_a_still_animal(seen):
    first = np.arange(300) % 30 < 15 if seen == "in turns" else np.arange(300) < 150
    points = pose(still(300), shape={"nose": 50, "hip": -50})
    samples = converted(deeplabcut("v.csv", points, {"nose": first, "hip": ~first}))[1]
    assert (len(samples), samples.speed.max()) == (20, 0)


@pytest.mark.parametrize("part", ["nose", "tail_base"])
def test_a_hidden_keypoint_turns_with_the_animal_and_does_not_drift(part):
    heading = np.exp(1j * np.arange(3000) / 40)  # twelve laps of a circle
    centre = 500 + 500j - 200j * heading
    samples = converted(deeplabcut("v.csv", pose((centre, heading)), {part: np.arange(3000) >= 30}))[1]
    assert np.abs(places(samples) - centre.reshape(-1, 15).mean(axis=1)).max() < 2


def test_a_keypoint_that_lands_far_from_the_rest_is_left_out():
    points = pose(still(300))
    points["nose"][100:160] += 600
    assert converted(deeplabcut("v.csv", points))[1].speed.max() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("names", [("head", "neck", "hip", "hand"), ("kopf", "hals", "becken", "arm"), "abcd"])
@pytest.mark.parametrize("fps, wave", [(2, 150), (30, 150), (30, 90j)])
def test_a_sitting_animal_that_waves_is_not_moving(names, fps, wave):
    spots = [100 + 50j, 100 + 80j, 100 + 170j, 100 + 60j]
    points = pose(still(20 * fps, 0j), np.random.default_rng(0), 0.1, dict(zip(names, spots, strict=True)))
    points[names[3]] += wave * np.sin(np.arange(20 * fps) * np.pi / fps) ** 2
    account, samples = converted(deeplabcut("v.csv", points), fps=fps)
    assert np.abs(places(samples) - (100 + 100j)).max() < 0.5 and total("animal/moving") == 0
    assert f"gave the position: {', '.join(names[:3])}." in str(account)


@pytest.mark.parametrize("seed", range(5))
def test_any_pose_gives_finite_positions_or_none(seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        frames, names = rng.choice([0, 1, 2, 40]), ["nose", "hip", "paw", "corner", "a", "b", "c"]
        names = rng.choice(names, rng.integers(1, 7), replace=False).tolist()
        odd = rng.choice([np.nan, np.inf, 0, -1, 3e8], (frames, len(names)))
        x, y, z = np.where(rng.random(odd.shape) < rng.choice([0, 0.5, 1]), odd, rng.uniform(1, 99, (3, *odd.shape)))
        one = Poses(None, names, rng.integers(0, 50, frames), x, y, rng.random(odd.shape), z if seed % 2 else None)
        with warnings.catch_warnings(action="error"):
            clip = place(Clip(poses=[one]), [], None)
        assert np.isfinite(clip.rows.drop("track").to_numpy()).all()
        assert len(clip.rows) + clip.set_aside.total() <= frames


def test_limbs_carry_the_position_while_the_body_is_hidden():
    path = 300 + 300j + np.arange(300), np.ones(300)
    behind = (np.arange(300) >= 90) & (np.arange(300) < 210)
    points = pose(path, shape={"head": 20, "hip": -20, "left_foot": 70j})
    samples = converted(deeplabcut("v.csv", points, {"head": behind, "hip": behind}))[1]
    assert places(samples) == pytest.approx(path[0].reshape(-1, 15).mean(axis=1))


def maze(name, travel, shape=MOUSE):
    """A mouse that walks `travel` px from the middle of a maze, two of whose corners flicker."""
    rng, path = np.random.default_rng(1), (500 + 500j + np.linspace(0, travel, 300), np.ones(300))
    points = pose(still(300, 5 + 5j), rng, 0.5, MAZE) | pose(path, rng, 0.5, shape)
    points["c5"] += 60 * hidden(300, rng, run=5)
    deeplabcut(name, points, {"c2": hidden(300, rng, 0.5)})
    return path[0].reshape(-1, 15).mean(axis=1)


@pytest.mark.parametrize("travel, named", [(400, True), (40, True), (0, True), (400, False), (60, False)])
def test_maze_corners_are_never_the_animal(travel, named):
    true = maze("v.csv", travel, MOUSE if named else dict(zip("vwxyz", MOUSE.values(), strict=True)))
    account, samples = converted("v.csv")
    assert np.abs(places(samples) - true).max() < 1
    assert not travel or "landmarks of the room: c1, c2, c3, c4, c5, c6." in str(account)


def test_a_sleeping_animal_beside_a_walking_one_needs_a_list_only_if_no_name_tells():
    true = [*maze("p/a.csv", 0), *maze("p/b.csv", 400)]
    assert np.abs(places(converted("p")[1]) - true).max() < 1
    nameless = dict(zip("vwxyz", MOUSE.values(), strict=True))
    maze("p/a.csv", 0, nameless), maze("p/b.csv", 400, nameless)
    with pytest.raises(InputError, match=r'a.csv.*keypoints = \["v", "w", "x", "y", "z"\]'):
        converted("p")
    assert np.abs(places(converted("p", keypoints=list(nameless))[1]) - true).max() < 1


def test_the_real_maze_from_when_the_mouse_is_in_it(data):
    lines = (data / "dlc/mouse_epm_single.csv").read_text().splitlines()
    write("m.csv", "\n".join([*lines[:3], *lines[453:], ""]))
    corners = {"centre": [(561, 438), (627, 502)], "open": [(225, 438), (970, 502)]}
    boxes = {name: [[a, b], [c, b], [c, d], [a, d], [a, b]] for name, ((a, b), (c, d)) in corners.items()}
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [box]}}
        for name, box in boxes.items()
    ]
    write("z.geojson", json.dumps({"type": "FeatureCollection", "features": features}))
    seconds = converted("m.csv", fps=25, zones="z.geojson")[1].location.value_counts() / 2
    assert seconds.to_dict() == pytest.approx({"centre": 3, "open": 17}, abs=1)


def test_an_animal_that_deeplabcut_never_detected_is_never_seen():
    head = ["scorer" + ",s" * 6, "individuals" + ",animal0" * 3 + ",animal1" * 3, "bodyparts" + ",nose" * 6]
    rows = [f"{n},{f'{100 + 10 * n},50,0.99' if n < 20 else '-1,-1,-1'},-1,-1,-1" for n in range(40)]
    account, samples = converted(write("v.csv", "\n".join([*head, "coords" + ",x,y,likelihood" * 2, *rows, ""])), 2)
    assert account.animals.visible_share.tolist() == [0.5, 0]
    assert (samples.x.mean(), samples.speed.max(), account.set_aside) == (195, 20, {LOST: 60})


@pytest.mark.parametrize("mark", [0, -1, -999, 9999])
def test_a_mark_for_lost_is_not_a_place(mark):
    path = 200 + 200j + np.arange(300.0)
    path[:30] = path[90:150] = path[201] = mark * (1 + 1j)
    account, samples = converted(plain("t.csv", {"A": path, "B": np.full(300, mark * (1 + 1j))}))
    assert (account.set_aside, account.animals.visible_share.tolist()) == ({LOST: 391}, [0.7, 0])
    assert samples.speed.max() < 32


def test_marks_are_known_between_rows_that_are_far_apart():
    path = np.random.default_rng(0).uniform(20, 400, (100, 2)) @ [1, 1j]
    path[[10, 40, 41, 70]] = 0
    assert converted(plain("t.csv", {"A": path}), fps=2)[0].set_aside == {LOST: 4}


def test_the_origin_is_a_place_like_any_other_in_a_centred_arena():
    path = np.concatenate([np.arange(-30.0, 0), np.zeros(60), np.arange(1.0, 31)]) * (1 + 1j)
    account = converted(plain("t.csv", {"A": path}))[0]
    assert (account.set_aside, total("A/visible")) == ({}, 4000)


@pytest.mark.parametrize("column, kept", [("likelihood", 10), ("confidence", 20)])
def test_rows_of_low_confidence_are_not_seen_but_show_that_the_camera_ran(column, kept):
    plain("t.csv", {"A": np.full(30, 50 + 50j)}, **{column: np.repeat([0.9, 0.3, 0.01], 10)})
    account = converted("t.csv", fps=2)[0]
    assert account.set_aside == {"low confidence": 30 - kept}
    assert (total("A/visible"), total("A/recorded")) == (kept * 500, 15_000)
    assert converted("t.csv", fps=2, min_confidence=0)[0].set_aside == {}


@pytest.mark.parametrize("rows", [[0], [50], [99], range(40, 80)])
@pytest.mark.parametrize("fps", [2, 30])
def test_a_wild_point_is_set_aside(rows, fps):
    path = np.full(100, 50 + 50j)
    path[list(rows)] = 3e8 + 50j
    account, samples = converted(plain("t.csv", {"A": path}), fps=fps)
    assert (account.set_aside, samples.speed.max()) == ({JUMP: len(rows)}, 0)


@pytest.mark.parametrize(
    "fps, frames", [(30, [50]), (30, [50, 52, 53, 54, 57]), (30, range(50, 70)), (2, [50, 60, 61])]
)
def test_animals_whose_identities_swap_stay_where_they_are(fps, frames):
    swapped = np.isin(np.arange(120), frames)
    paths = {"A": np.where(swapped, 400 + 90j, 100 + 50j), "B": np.where(swapped, 100 + 50j, 400 + 90j)}
    account, samples = converted(plain("t.csv", paths), fps=fps)
    assert samples.groupby("animal").x.agg(set).to_dict() == {"A": {100}, "B": {400}}
    assert 2 * len(frames) <= account.set_aside[JUMP] <= 2 * len(frames) + 2


def test_animals_may_change_places_between_fixes_and_pace_within_one_stamp():
    swapped = np.arange(20) == 10
    paths = {"A": np.where(swapped, 400, 100) + 50j, "B": np.where(swapped, 100, 400) + 50j}
    assert converted(plain("t.csv", paths), fps=0.1)[0].set_aside == {}
    rows = [(f"2024-05-02 10:00:{n // 2:02}", "A", 100 + 200 * (n == 11), 50 + n) for n in range(30)]
    assert converted(table("t.csv", "time,animal,x,y", rows), timezone="UTC")[0].set_aside == {}


def test_a_box_that_jumps_and_comes_back_is_set_aside():
    write("m.txt", "".join(f"{n + 1},1,{700 if n == 20 else 100},50,20,20,0.9,-1,-1,-1\n" for n in range(60)))
    account, samples = converted("m.txt")
    assert (account.set_aside, set(samples.x)) == ({JUMP: 1}, {110})


@pytest.mark.parametrize("fps", [2, 4, 10, 30, 120])
def test_a_leap_a_back_flip_and_pacing_stay(fps):
    second = np.arange(20 * fps) / fps
    leap = 500 * np.clip((second - 5) / 0.4, 0, 1)
    paths = {
        "leaps": leap,
        "leaps_back": leap - 500 * np.clip((second - 5.6) / 0.4, 0, 1),
        "flips": 80j - 80j * np.exp(2j * np.pi * np.clip(second % 3 / 0.6, 0, 1)),
        "paces": 300 * np.abs(second % 1 * 2 - 1),
    }
    paths = {name: path + 200 + 200j for name, path in paths.items()}
    assert converted(plain("t.csv", paths), fps=fps)[0].set_aside == {}


def test_height_counts_in_speed_and_distance_and_keeps_its_unit():
    rows = [row for n in range(4) for row in [(n, "A", 10, 10, 0.05 * n), (n, "B", 40, 10, 0.05 * n + 0.04)]]
    samples = converted(table("t.csv", "frame,animal,x (mm),y (mm),z (m)", rows), fps=2)[1].query("animal == 'A'")
    assert (samples.z.tolist(), set(samples.unit)) == (pytest.approx([0, 5, 10, 15]), {"cm"})
    assert [{value for *_, value in records(name)} for name in ("A/speed", "A--B/distance")] == [{10}, {5}]
    assert converted(table("t.csv", "frame,x,y", [(0, 1, 2)]))[1].z.isna().all()


def test_a_3d_pose_in_units_of_its_own():
    head = "scorer" + ",DLC_3D" * 6 + "\nbodyparts" + ",nose" * 3 + ",hip" * 3 + "\ncoords" + ",x,y,z" * 2 + "\n"
    rows = (f"{n},3,2,{5 * n + 2}," + (f"3,2,{5 * n - 2}\n" if n % 3 else ",,\n") for n in range(40))
    write("v_20220512_090000DLC_3D.csv", head + "".join(rows))
    account = tracks('files = "v_*.csv"\nfps = 2')
    samples = behavgenome.load_samples("out")
    assert (samples.z.tolist(), set(samples.speed[1:])) == (list(range(0, 200, 5)), {10})
    assert "at least 1 units/s" in str(account) and total("animal/moving") == 19_500
    assert "units/s" in behavgenome.run("study.toml", "out").report.read_text()
    tracks('files = "v_*.csv"\nfps = 2\npx_per_cm = 0.5')
    assert set(behavgenome.load_samples("out")[1:][["speed", "unit"]].itertuples(False)) == {(20, "cm")}


def test_degrees_are_refused():
    table(
        "fixes.csv",
        "timestamp,who,location-long,location-lat",
        [(f"2024-05-02 10:0{n}", "A", 36.9, n / 1000) for n in range(9)],
    )
    write("m.txt", "timestamp > start\nwho > track\nlocation-long > x\nlocation-lat > y")
    with pytest.raises(InputError, match=r"fixes.csv, row 1: the column 'location-long' holds degrees.*x \(m\)"):
        behavgenome.convert("fixes.csv", "out", mapping="m.txt", timezone="UTC")
    assert "If they are degrees" in str(converted(plain("t.csv", {"A": 36.9 + np.arange(30) * 0.001j}))[0])


def test_a_plain_table_accounts_for_every_column():
    table("t.csv", ",frame,time,x,y,width,Mouse,pulse", [(n, n, n / 2, 5, 6, 7, "Ada", 500) for n in range(4)])
    said = str(tracks('files = "t.csv"'))
    assert "Mouse" in said and "pulse" in said and "width" not in said and "column 1" not in said
    table("t.csv", "time,x,y,Mouse", [(n / 2, 5, 6, "Ada" if n < 2 else "Bo") for n in range(4)])
    with pytest.raises(InputError, match="Mouse"):
        tracks('files = "t.csv"', rest="[animals]\nAda = {}\nBo = {}")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("walks", [False, True])
def test_hiding_keypoints_changes_no_movement(seed, walks):
    rng, frames = np.random.default_rng(seed), 300 * FPS
    path = walking(frames, rng) if walks else still(frames)
    unsure = {name: hidden(frames, rng, run=(1, 5, 30)[seed]) for name in ("nose", "tail_base")}
    for jitter in (0, 1.5):
        points = pose(path, rng, jitter)
        (moving, speed), (moving_now, speed_now) = (motion(deeplabcut("v.csv", points, u)) for u in (None, unsure))
        assert abs(moving_now - moving) < 2
        # A still animal's speed is all jitter, 0.6 px/s here, and four keypoints average out less of it than five.
        assert speed_now == pytest.approx(speed, rel=0.15 if jitter and not walks else 0.05, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("walks", [False, True])
def test_lost_marks_and_swaps_change_no_movement(seed, walks):
    rng, frames = np.random.default_rng(seed), 120 * FPS
    paths = (walking(frames, rng, at) if walks else still(frames, at) for at in (9000 + 9000j, 9400 + 9000j))
    a, b = (pose(path, rng, 1.5, {"centre": 0})["centre"] for path in paths)
    moving, speed = motion(plain("t.csv", {"A": a, "B": b}))
    swapped = hidden(frames, rng, 0.01)
    a, b = (
        np.where(hidden(frames, rng, 0.02), -seed % 2 * (-1 - 1j), np.where(swapped, *two)) for two in ((b, a), (a, b))
    )
    moving_now, speed_now = motion(plain("t.csv", {"A": a, "B": b}))
    assert abs(moving_now - moving) < 2 and speed_now == pytest.approx(speed, rel=0.05)


def test_a_toy_that_only_hides_keypoints_changes_nothing():
    behavgenome.tracks(toy_study(0, "toy"), "out")
    found = behavgenome.stats.overlap("out", measures=["moving", "speed"], figures=False)
    assert set(found.measure) == {"moving", "speed"} and found.q.min() > 0.05


def test_an_animal_that_walks_on_from_the_origin_was_there():
    account, samples = converted(plain("t.csv", {"A": np.arange(3.0) * (3 + 4j)}), fps=2)
    assert (account.set_aside, samples.x.tolist()) == ({}, [0, 3, 6])


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_quick_centre_of_whole_poses_is_the_general_one(kind):
    x, y = np.random.default_rng(0).uniform(100, 200, (2, 50, 5)).astype(kind)
    general = centre(np.arange(50), lambda at: (x[:, at] + 1j * y[:, at]).astype(complex), range(5), [])
    assert running_mean(iter(x.T)).tolist() == general.real.tolist()
