import pytest

from behavgenome.core import threads


@pytest.mark.parametrize(
    ("slurm", "cores"),
    [({}, 8), ({"SLURM_CPUS_PER_TASK": "3"}, 3), ({"SLURM_CPUS_ON_NODE": "2"}, 2), ({"SLURM_CPUS_PER_TASK": "64"}, 8)],
)
def test_the_cores_are_those_of_a_slurm_allocation_that_the_process_may_use(monkeypatch, slurm, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr("os.environ", slurm)
    found = threads.cores()
    monkeypatch.undo()
    assert found == cores
