import errno

import numpy as np
import pytest

from evoframe import AskTell, DataError, Evaluation, EvoframeError, RecipeError, resume, run
from evoframe.engine.checkpoints import folder
from long_runs import essence, sphere

BOX = {"representation": {"size": 3, "low": -5, "high": 5}, "population.size": 8, "stop.generations": 4}
SEVERAL_BATCHES = {"operators.random_immigrants.count": 2, "fitness.noisy": 4}


@pytest.mark.parametrize(
    ("recipe", "settings"), [("cma-es", {}), ("de", SEVERAL_BATCHES), ("pso", {"fitness.maximise": True})]
)
def test_resuming_before_every_call_gives_what_run_gives(recipe, settings, tmp_path):
    AskTell(recipe, overrides=BOX | settings, seed=3, out=tmp_path)
    while not AskTell.resume(tmp_path).done:
        values = sphere(AskTell.resume(tmp_path).ask())
        AskTell.resume(tmp_path).tell(values)
    unbroken = run(recipe, fitness=sphere, overrides=BOX | settings, seed=3)
    assert essence(AskTell.resume(tmp_path).result()) == essence(unbroken)


def test_named_genes_evaluations_and_a_result_on_the_way():
    genes = {"minutes": {"integer": [1, 60]}, "flour": {"choice": ["rye", "wheat"]}}
    start = {"minutes": 50, "flour": "rye"}
    study = AskTell("mixed", overrides={"representation.genes": genes, "population.start": start}, seed=0)
    with pytest.raises(EvoframeError, match="no result until"):
        study.result()
    loaves = study.ask()
    assert loaves[0] == start and loaves.tolist() == study.ask().tolist()
    study.tell([np.nan, *(Evaluation(loaf["minutes"], 30 - loaf["minutes"]) for loaf in loaves[1:])])
    result = study.result()
    assert result.value == result.best["minutes"] == min(m for loaf in loaves if (m := loaf["minutes"]) >= 30)
    assert (result.reason, result.generations, result.evaluations) == ("waiting", 0, 100)


def test_a_mistake_loses_nothing(tmp_path, monkeypatch):
    study = AskTell("de", overrides=BOX, seed=0, out=tmp_path)
    with pytest.raises(EvoframeError, match="call ask before each tell"):
        study.tell(np.zeros(8))
    values = sphere(study.ask())
    for wrong in values[1:], [None] * 8, [Evaluation(1.0)]:
        with pytest.raises(EvoframeError, match=r"tell takes .*8"):
            study.tell(wrong)

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(folder, "write_atomically", full_disk)
        study.tell(values)
    study.tell(values)
    with pytest.raises(EvoframeError, match="call ask before each tell"):
        AskTell.resume(tmp_path).tell(values)
    AskTell.resume(tmp_path).ask()
    with pytest.raises(DataError, match="another run has written"):
        study.ask()
    assert AskTell.resume(tmp_path).result().value == values.min()


def test_a_finished_run_can_be_extended(tmp_path):
    study = AskTell("de", overrides=BOX | {"stop.generations": 0}, out=tmp_path)
    study.tell(sphere(study.ask()))
    with pytest.raises(EvoframeError, match="the run is done"):
        study.ask()
    assert len(AskTell.resume(tmp_path, overrides={"stop.generations": 1}).ask()) == 8


def test_each_kind_of_run_points_to_its_own_way_to_resume(tmp_path):
    AskTell("de", overrides=BOX, out=tmp_path / "told")
    with pytest.raises(EvoframeError, match=r"AskTell\.resume"):
        resume(tmp_path / "told")
    run("de", fitness=sphere, overrides=BOX, out=tmp_path / "own")
    with pytest.raises(DataError, match=r"evoframe\.resume"):
        AskTell.resume(tmp_path / "own")
    with pytest.raises(RecipeError, match="no islands"):
        AskTell("de", overrides=BOX | {"islands.count": 2})
