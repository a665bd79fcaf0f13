"""`abot import`, from a folder and from a stand-in for Hugging Face."""

import json
import shutil
import signal
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub.utils import filter_repo_objects

RELEASED = Path(__file__).parents[1] / "wam" / "released"
LIBERO = ["--preset", "libero", "--stats", "libero_goal"]
SPARE = ["base_checkpoint/transformer/model.safetensors", "base_checkpoint/vae/model.bin"]


def files(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def copy(names, source, target):
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """The authors' layout, with files that an import has no use for."""
    monkeypatch.chdir(tmp_path)
    copy([name for name in files(RELEASED) if "/" in name], RELEASED, root := Path("root"))
    for name in SPARE:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()
    handler = signal.getsignal(signal.SIGTERM)
    yield root
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def downloads(root, monkeypatch):
    """Any repository is `root`. Gives the folder that its files are downloaded to."""
    (cache := Path("cache")).mkdir()

    def snapshot_download(_, allow_patterns):
        copy(filter_repo_objects(files(root), allow_patterns=allow_patterns), root, cache)
        return cache

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    return cache


def test_the_result_can_be_inspected_and_holds_no_pickle(abot, root):
    settings = ["--settings", '{"num_inference_steps": 3}']
    assert abot("import", root, *LIBERO, *settings, "--out", "out")[:2] == (0, "Wrote out\n")
    result = json.loads(abot("inspect", "out", "--json")[1])
    assert (result["robot"], result["modes"]) == ("libero", ["dream"])
    assert result["sampling"]["video"]["steps"] == 3
    assert "eps: 1e-06\n" in abot("inspect", "out")[1]
    assert {Path(name).suffix for name in files(Path("out"))} == {".json", ".safetensors"}


def test_the_output_may_be_a_link_to_an_empty_folder(abot, root):
    Path("disk").mkdir()
    Path("out").symlink_to("disk")
    assert abot("import", root, *LIBERO, "--out", "out")[0] == 0
    assert Path("disk/config.json").is_file()


def test_a_tokenizer_without_its_vocabulary_is_refused(abot, root):
    (root / "base_checkpoint/tokenizer/tokenizer.json").unlink()
    code, _, err = abot("import", root, *LIBERO, "--out", "out")
    assert (code, "neither tokenizer.json nor spiece.model" in err) == (1, True)
    assert list(Path().iterdir()) == [root]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_import_leaves_nothing(abot, root, monkeypatch, number):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A regression must not end the test run.
    monkeypatch.setattr(shutil, "copyfile", lambda *_: signal.raise_signal(number))
    assert abot("import", root, *LIBERO, "--out", "out")[0] == 130
    assert list(Path().iterdir()) == [root]


def test_only_what_is_used_is_downloaded(abot, root, downloads):
    assert abot("import", "some/weights", *LIBERO, "--out", "out")[0] == 0
    assert files(downloads) == files(root) - set(SPARE)


def test_a_diffusers_pipeline_is_found_in_a_repository(abot, root, downloads):
    shutil.rmtree(root / "base_checkpoint/transformer")
    for part in list(root.glob("*/*")):
        part.rename(root / part.name)
    assert abot("import", "some/weights", *LIBERO, "--out", "out")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "some/weights", *LIBERO, "--out", "root"], "not empty"),
        (["import", "some/weights", *LIBERO, "--out", "out"], "enable_m3"),
        (["bench", "--checkpoint", "some/weights"], "abot import"),
    ],
)
def test_a_refusal_comes_before_any_weights_are_downloaded(
    abot, root, downloads, arguments, message
):
    (root / "checkpoint_step/transformer/config.json").write_text('{"enable_m3": true}')
    code, _, err = abot(*arguments)
    assert (code, err.count("\n"), message in err) == (1, 1, True)
    assert not list(downloads.rglob("*.safetensors"))
