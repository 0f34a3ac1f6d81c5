"""The pipeline's tasks one at a time, each in an empty folder with copies of what it declares."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import behavgenome
from behavgenome import InputError
from behavgenome.pipeline import plan
from behavgenome.readers import study_file
from behavgenome.workflow.nextflow import messages
from tests.helpers import CBC, cbc, command, contents, still, study, table, write
from tests.nextflow import listed, planned, task

pytestmark = pytest.mark.usefixtures("here")


def scheduled(own):
    read = [task("clips", one["job"], files=one["files"]) / "out/result.json" for one in own["clips"]]
    return task("schedule", own["schedule"]["job"], clips=read)


def merged(own):
    """Of a study with no clips."""
    return task("merge", own["merge"]["job"], files=own["merge"]["files"], settled=scheduled(own) / "out") / "out"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"study": None}, "no study is named. Add --study"),
        ({"study": []}, "no study is named"),
        ({"study": "nothing.toml"}, "no file matches 'nothing.toml'"),
        ({"keep-going": False}, "there is no parameter 'keep-going'. The nearest is --keep_going"),
        ({"outdir": "\0"}, "outdir = "),
        ({"gff": "perhaps"}, "gff = 'perhaps' cannot be used"),
        ({"study": "study.toml,twin.toml"}, "twin.toml: is named 'Same', as"),
        ({"study": "lost.toml"}, "lost.toml: no file matches 'log.csv'"),
        ({"study": "late.toml"}, "late.csv, row 2: "),
        ({"outdir": "study.toml"}, "study.toml: is a file, not a folder"),
    ],
)
def test_the_plan_names_a_fault(params, message):
    cbc(still(range(10)))
    text = study(top='name = "same"').read_text()
    write("twin.toml", text.replace("same", "Same"))
    write("lost.toml", f'{text}[[events]]\nfile = "log.csv"')
    write("late.toml", f'{text}[[events]]\nfile = "late.csv"')
    write("late.csv", "start,end,event\n2022-05-12 10:00,2022-05-12 09:00,cleaning\n")
    assert message in planned(**params)


def test_a_sites_own_parameters_pass_and_text_is_read_as_a_switch():
    cbc(still(range(10)))
    study()
    own = planned(config_profile_name="ours", keep_going="false")
    assert json.loads(own["schedule"]["job"])["keep_going"] is False


def test_an_output_folder_is_named_as_nextflow_reads_it(here):
    cbc(still(range(10)))
    study()
    assert json.loads(planned(outdir="~x")["publish"]["job"])["out"] == str(here / "~x")


def test_jobs_come_through_as_they_were_planned():
    for start in ("20220512_090000", "20220512_091000"):
        table(f"p/a_{start}.csv", "f,who,px,py", [(0, 1, 1, 1)])
    write("map.txt", "# a long preamble\n" * 300 + "f frame\nwho animal\npx x\npy y\n")
    table("clips.csv", "clip,frames,seconds", [("a_20220512_090000", 100, 10)])
    path = study('files = "p/*.csv"\nmapping = "map.txt"\nclips = "clips.csv"\nfps = 10\nfrom = "2022-05-12"')
    (batch,) = planned()["clips"]
    jobs, _ = plan.clip_jobs(study_file.read(path), Path(), [])
    assert messages.ClipsTask.model_validate_json(batch["job"]).jobs == jobs and len(jobs) == 2


def test_a_day_needs_the_clips_that_reach_it_and_no_others():
    for start in ("20220512_235500", "20220513_090000", "20220514_090000"):
        cbc(still(range(6000)), start)
    study()
    before = listed(scheduled(planned()))["days"]
    assert [[need[-2:] for need in day["needs"]] for day in before] == [["12"], ["12", "13"], ["14"]]
    cbc(still(range(10)), "20220511_090000")
    study(CBC + "moving_speed = 3", 'lights = { on = "07:00", off = "19:00" }')
    assert listed(scheduled(planned()))["days"][1:] == before


def test_an_unreadable_clip_stops_the_study_only_if_asked_or_alone():
    good, bad = cbc(still(range(10))), cbc([], "20220512_091000")
    bad.write_bytes(b"\0")
    study()
    assert len(listed(scheduled(planned()))["days"]) == 1
    message = listed(scheduled(planned(keep_going=False)))["error"]
    assert message.startswith(f"{bad}: this is not a text file") and "--keep_going" in message
    good.unlink()
    assert "--keep_going" not in listed(scheduled(planned()))["error"]


def test_a_file_that_nextflow_cannot_stage_gets_a_lasting_name_that_follows_its_changes():
    clip = cbc(still(range(10)), folder="$p[1]")
    study(CBC.replace("p/*.csv", "$p[[]1]/*.csv"))
    (link,) = planned()["clips"][0]["files"]
    assert "$" not in link and Path(link).read_bytes() == clip.read_bytes()
    clip.unlink()
    cbc(still(range(20)), folder="$p[1]")
    assert planned()["clips"][0]["files"] == [link] and Path(link).read_bytes() == clip.read_bytes()


def assert_merges_without(folder):
    own = planned()
    behavgenome.tracks("study.toml", "run")
    Path(folder).rename("moved")
    own["merge"]["files"] = [file.replace(str(Path(folder).resolve()), "moved") for file in own["merge"]["files"]]
    assert contents(merged(own) / "tracks") == contents("run/tracks") != {}


def test_whole_paths_and_the_files_beside_a_jaaba_file_reach_the_merge(here):
    (here / "exp/perframe").mkdir(parents=True)
    savemat("exp/perframe/velmag.mat", {"data": np.array([np.array([[1.0, 3]]), np.array([[5.0]]), None], object)[:2]})
    savemat("exp/trx.mat", {"trx": np.array([(1,), (11,)], [("firstframe", "O")])})
    write("study.toml", f'timezone = "UTC"\n[[behaviours]]\nfile = "{here}/exp/perframe/*.mat"\nfps = 10')
    assert_merges_without("exp")


def test_an_investigations_files_reach_the_merge(data):
    shutil.copytree(data / "isatab", "isa", copy_function=shutil.copyfile)
    Path("isa").chmod(0o700)
    source = 'file = "isa/i_Investigation.txt"\nmapping = "phecomp"\nobserved = "continuous"'
    write("study.toml", f'timezone = "Europe/Madrid"\n[[behaviours]]\n{source}')
    assert_merges_without("isa")


def test_a_fault_that_only_merging_finds_names_the_users_file(here):
    table("bouts.csv", "start,end,animal,label", [("2022-05-12 09:00", "2022-05-12 09:01", "BM", "eat")])
    write("map.txt", "start start\nend end\nanimal animal\nlabel label\n")
    table("log.csv", "start,event,animal", [("2022-05-12 09:00", "sedation", "XY")])
    source = 'file = "bouts.csv"\nmapping = "map.txt"\nobserved = "continuous"'
    write("study.toml", f'timezone = "UTC"\n[[behaviours]]\n{source}\n[[events]]\nfile = "log.csv"')
    with pytest.raises(InputError, match="XY") as caught:
        merged(planned())
    assert str(caught.value).startswith(f"{here}/log.csv, row 2")


def test_an_edited_log_changes_no_job_before_the_merge():
    cbc(still(range(10)))
    study(rest='[[events]]\nfile = "log.csv"')
    write("log.csv", "start,event\n2022-05-12 09:00,cleaning\n")
    before = planned()
    log = write("log.csv", "start,event\n2022-05-12 09:00,washing\n")
    now = planned()
    assert [name for name in now if now[name] != before[name]] == ["merge"]
    assert now["merge"]["files"] == [str(log.resolve())]


def started(name, job, **environment):
    """Do a task as the command does, in the working folder. Returns the modules it loaded, and polars' threads."""
    report = "import polars; print(json.dumps([list(sys.modules), polars.thread_pool_size()]))"
    code = f"import json, sys; from behavgenome.cli.main import main\ntry: main()\nfinally: {report}"
    options = {"input": job, "env": os.environ | environment, "capture_output": True, "text": True, "check": True}
    return json.loads(subprocess.run([sys.executable, "-c", code, "stage", name], **options).stdout)


def test_the_many_small_tasks_load_little_and_keep_to_a_slurm_allocation(monkeypatch):
    monkeypatch.delenv("POLARS_MAX_THREADS", raising=False)
    cbc(still(range(10)))
    study()
    own = planned()
    (batch,), (day,) = own["clips"], listed(scheduled(own))["days"]
    shutil.copyfile(batch["files"][0], "files1")
    clips_loaded, _ = started("clips", batch["job"])
    Path("out").rename("clips1")
    day_loaded, threads = started("day", day["job"], SLURM_CPUS_PER_TASK="1")
    heavy = ("scipy", "matplotlib", "pandas", "shapely", "behavgenome.stats.", "behavgenome.video.")
    light = {"behavgenome.stats._registry"}  # the list of analyses, from which the command line makes its commands
    assert {name for name in (*clips_loaded, *day_loaded) if name.startswith(heavy)} <= light
    assert "behavgenome.pipeline.clip" in set(clips_loaded) - set(day_loaded)
    assert threads == 1


def test_an_unknown_task_is_refused():
    done = command("stage", "nothing", input="")
    assert done.returncode == 2 and "'nothing' is not one of plan, prepare" in done.stderr
