import pytest

from wiperqc.dataset.folders import list_recordings
from wiperqc.errors import WiperQCError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_audio_is_found_and_other_files_are_counted(tmp_path):
    audio = ["A.WAV", "lot [1]/a.flac", "lot [1]/b.m4a", "ロット/a.flac"]
    touch(tmp_path, *audio, "._A.WAV", ".DS_Store", "notes.txt", "lot [1]/a.wav.pk", ".Trash/old.wav")
    listing = list_recordings(tmp_path)
    assert (listing.names, listing.skipped) == (audio, 4)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("a.wav", "normal"),
        ("lot/a.wav", "normal"),
        ("n.i.O./lot/a.wav", "faulty"),
        ("NG/Unlabelled/a.wav", "unlabeled"),
    ],
)
def test_the_nearest_folder_with_a_label_gives_it(tmp_path, name, label):
    touch(tmp_path / "OK", name)
    assert list_recordings(tmp_path / "OK").stated_label(name) == label


def test_folders_above_the_source_give_no_label(tmp_path):
    touch(tmp_path, "faulty/lot/good.wav")
    assert list_recordings(tmp_path / "faulty/lot").stated_label("good.wav") is None


def test_links_are_followed_but_list_nothing_twice(tmp_path):
    touch(tmp_path, "data/normal/a.wav", "archive/b.wav")
    for link, target in {"latest": "data/normal", "loop": "data", "pool": "archive"}.items():
        (tmp_path / "data" / link).symlink_to(tmp_path / target)
    assert list_recordings(tmp_path / "data").names == ["normal/a.wav", "pool/b.wav"]


def test_a_folder_without_audio_is_refused(tmp_path):
    touch(tmp_path, "notes.txt")
    with pytest.raises(WiperQCError, match="no audio among its 1 file"):
        list_recordings(tmp_path)
    with pytest.raises(WiperQCError, match="no such file or folder"):
        list_recordings(tmp_path / "none")
