"""A job file never shares another's rows, or leaves its own behind, by chance."""

import shutil

import pytest

from tests.support.support_job import SupportJob


@pytest.fixture
def job(ladder, server):
    job = SupportJob(ladder, server)
    job.edit({"append": True})
    job.run()
    server.seen.clear()
    return job


def add_key(path, key):
    path.write_text(f"{path.read_text()}key: {key}\n")


@pytest.mark.parametrize("is_a_link", [False, True])
def test_two_files_with_one_name_do_not_share_their_rows(job, ladder, server, is_a_link):
    other = shutil.copytree(ladder.folder / "job", ladder.folder / "other")
    (other / "tickets.csv").write_text("id,text\n90,Ticket 90\n")
    if is_a_link:
        (other / "support.yaml").unlink()
        (other / "support.yaml").symlink_to("../job/support.yaml")
    for words in ((), ("--dry-run",)):
        refused = ladder("run", "other/support.yaml", *words, code=2).err
        assert str(ladder.folder / "job/support.yaml") in refused and "`key: NAME`" in refused
    assert (server.seen, len(job.table())) == ([], 6)


def test_a_link_to_its_folder_is_the_same_job(job, ladder):
    (ladder.folder / "link").symlink_to("job")
    assert ladder("run", "link/support.yaml", "-q").err == ""


def test_a_stated_key_shares_the_rows_and_does_not_lock_the_first_file_out(job, ladder):
    other = shutil.copytree(ladder.folder / "job", ladder.folder / "other")
    add_key(other / "support.yaml", "support")
    for _ in range(2):
        assert "shares its rows" in ladder("run", "other/support.yaml").err
    assert job.run() == []


@pytest.mark.parametrize(
    ("old", "new", "file"),
    [("job", "moved 5%", "moved 5%/support.yaml"), ("job/support.yaml", *["job/new.yaml"] * 2)],
)
def test_a_moved_or_renamed_file_is_told_how_to_keep_its_answers(
    job, ladder, server, old, new, file
):
    (ladder.folder / old).rename(ladder.folder / new)
    assert "`key: support`" in ladder("run", file, code=2).err
    add_key(ladder.folder / file, "support")
    assert [ladder("run", file, "-q").err for _ in range(2)] == ["", ""]
    assert server.seen == []
