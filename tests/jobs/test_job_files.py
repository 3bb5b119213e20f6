"""`ladder run`: what flows from step to step, and what is bought."""

import csv
import json

import openpyxl
import pytest

from tests.stress.job_histories import random_job_history
from tests.support.batch_service import use_batches
from tests.support.documents import picture
from tests.support.nights import Nights, truth
from tests.support.server import Answer
from tests.support.support_job import SupportJob, answer


@pytest.fixture
def job(ladder, server):
    return SupportJob(ladder, server)


def edited(ladder, key, changes, name="table.csv"):
    """Exports the table, and changes some cells of its rows."""
    ladder("results", key, "--table", "-o", name, "--overwrite")
    with (ladder.folder / name).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with (ladder.folder / name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | changes.get(at, {}) for at, row in enumerate(rows))
    return name


def test_two_steps_run_once_and_write_their_table(job, ladder):
    job.edit({"output": "support.xlsx"})
    assert len(job.run()) == 10
    header, *rows = openpyxl.load_workbook(ladder.folder / "job/support.xlsx").active.values
    assert header[:7] == (
        *("id", "text", "triage.team", "triage.urgent", "triage.status"),
        *("reply", "reply.status"),
    )
    assert [row[2:8] for row in rows[:2]] == [
        (
            "billing",
            True,
            "accepted",
            "Re: Reply to this billing ticket: Ticket 0",
            *["accepted"] * 2,
        ),
        ("bug", False, "accepted", None, "skipped", "accepted"),
    ]
    assert job.run() == []
    assert ladder("run", "job/support.yaml", "-q").err == ""
    assert [x["key"] for x in ladder.rows("results", "support/reply")] == ["0", "2", "3", "5"]
    assert ladder.json("report", "--batch", "support")["total"]["tasks"] == 10


def test_paths_start_at_the_job_and_checks_run_there(job, ladder, server):
    ladder.write("job/notes.txt", "Be kind.")
    ladder.write("job/check.sh", 'grep -q triage.team "$LADDER_ROW_FILE" && test -f triage.json')
    job.edit(reply={"check": "sh check.sh", "files": "notes.txt", "output": "out/{{key}}.txt"})
    job.run()
    assert "Be kind." in server.seen[-1].prompt
    assert str(ladder.folder) not in server.seen[-1].prompt
    assert sorted(x.name for x in (ladder.folder / "job/out").iterdir())[0] == "0.txt"
    sent = len(server.seen)
    ladder("run", ladder.folder / "job/support.yaml", cwd="/")
    assert len(server.seen) == sent


def test_a_rejected_row_waits_and_a_later_run_carries_on(job, ladder, server):
    server.on("small", lambda seen: "?" if "Classify: Ticket 3" in seen.prompt else answer(seen))
    job.run(code=3)
    assert (job.table()[3]["triage.status"], job.table()[3]["reply.status"]) == (
        "staged",
        "pending",
    )
    assert ladder.json("queue", "--batch", "support")["count"] == 1
    ladder("promote", "--all", "--batch", "support", "--budget", 1)
    assert job.run() == ["Reply to this billing ticket: Ticket 3"]


def test_an_edit_to_one_prompt_buys_that_step_alone_and_going_back_is_free(job):
    job.run()
    job.correct("reply", 0, "My own reply")
    job.edit(reply={"prompt": "Answer {{triage.team}}: {{text}}"})
    assert [x[:6] for x in job.run()] == ["Answer"] * 3
    assert job.column("reply")[0] == "My own reply"
    job.edit(triage={"prompt": "Classify it: {{text}}"})
    assert len(job.run()) == 6  # the same teams come back, so no reply is bought again
    job.edit(reply={"prompt": "Reply to this {{triage.team}} ticket: {{text}}"})
    assert job.run() == []


def test_a_correction_redoes_only_that_rows_later_steps(job, ladder):
    job.run()
    for key, team in ((0, "account"), (1, "billing"), (2, "bug"), (3, "billing")):
        job.move(key, team)
    assert job.column("reply.status")[:4] == ["pending", "pending", "skipped", "accepted"]
    assert job.column("reply")[:3] == [None] * 3
    assert [x["answer"] for x in ladder.rows("results", "support/reply")][:2] == [None, None]
    assert job.run() == [
        "Reply to this account ticket: Ticket 0",
        "Reply to this billing ticket: Ticket 1",
    ]
    assert [x["key"] for x in ladder.rows("results", "support/reply")] == ["0", "1", "3", "5"]
    job.move(2, "account")
    assert job.run() == []


def test_an_outdated_bundle_is_not_promoted(job, ladder, server):
    server.on("small", lambda seen: "refund" if "Reply to" in seen.prompt else answer(seen))
    job.run(code=3)
    job.move(0, "bug")
    ran = ladder("promote", "--all", "--batch", "support", "--budget", 1)
    assert (server.models.count("middle"), "left 1 bundle" in ran.err) == (3, True)
    job.run()
    assert ladder.bundles() == []


def test_the_table_comes_back_with_edits_to_both_steps(job, ladder):
    job.run()
    changes = {0: {"triage.team": "account", "reply": "Mine"}, 1: {"triage.team": "billing"}}
    assert len(ladder.rows("verify", "--table", edited(ladder, "support", changes))) == 3
    assert job.column("reply")[0] == "Mine"
    assert job.run() == ["Reply to this billing ticket: Ticket 1"]
    assert ladder.rows("verify", "--table", "table.csv") == []
    job.edit(reply={"prompt": "Answer {{triage.team}}: {{text}}"})
    job.run()
    assert job.column("reply")[0] == "Mine"


def test_an_edited_output_is_kept_aside(job, ladder):
    job.edit({"output": "out.csv"})
    job.run()
    (path := ladder.folder / "job/out.csv").write_text(path.read_text().replace("bug", "mine"))
    job.run()
    assert "mine" in (ladder.folder / "job/out.edited-1.csv").read_text()


def test_an_answer_goes_in_as_text_and_only_once(job, server):
    job.edit(triage={"schema": ...}, reply={"where": ..., "prompt": "Reply: {{triage}}"})
    server.on("small", lambda seen: "{{text}} $(id)")
    assert job.run()[-1] == "Reply: {{text}} $(id)"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"triage.team": {"not": ["Bug", "billing"]}}, ["2", "5"]),
        ({"triage.urgent": "yes", "triage.team": "billing"}, ["0"]),
        ({"ID": [1, 4]}, ["1", "4"]),
    ],
)
def test_where(job, ladder, where, kept):
    job.edit(reply={"where": ...})
    job.edit(reply={"where": where})
    job.run()
    assert [x["key"] for x in ladder.rows("results", "support/reply")] == kept


def test_for_each_runs_once_an_item_and_follows_a_corrected_list(ladder, server):
    job = SupportJob(ladder, server, rows=2)
    items = {"type": "array", "items": {"properties": {"Name": {"type": "string"}, "n": {}}}}
    lists = iter(['{"items": [{"Name": "a", "n": 1.50}, {"Name": "b"}]}', '{"items": []}'])
    server.on("small", lambda seen: next(lists) if "Classify" in seen.prompt else answer(seen))
    job.edit(
        triage={"schema": {"type": "object", "properties": {"items": items}}},
        reply={"where": ..., "for_each": "triage.items", "prompt": "On {{item.name}} {{item.n}}"},
        total={"prompt": "Sum {{reply}}"},
    )
    sent = job.run("-j", 1)
    assert sent[2:] == ["On a 1.50", "On b ", 'Sum ["Re: On a 1.50", "Re: On b"]', "Sum []"]
    assert job.column("reply") == [["Re: On a 1.50", "Re: On b"], []]
    assert ladder.rows("verify", "--table", edited(ladder, "support", {})) == []
    refused = ladder("verify", "--table", edited(ladder, "support", {0: {"reply": "x"}}), code=2)
    assert "an answer for each item" in refused.err
    job.correct("triage", 0, '{"items": [{"Name": "c"}, {"Name": "b"}]}')
    assert job.run() == ["On c ", 'Sum ["Re: On c", "Re: On b"]']


def test_one_budget_covers_every_step(job, server):
    server.on("small", lambda seen: Answer(answer(seen), tokens=(100, 900)))
    sent = job.run("--budget", 0.016, "-j", 1, code=6)
    assert (len(sent), job.result["cost_usd"]) == (8, pytest.approx(8 * 0.0019))
    assert len(job.run()) == 2


def test_limit_and_step(job):
    assert job.run("--limit", 1, code=3)[1:] == ["Reply to this billing ticket: Ticket 0"]
    assert [x[:8] for x in job.run("--step", "triage")] == ["Classify"] * 5
    assert len(job.run()) == 3


def test_a_dry_run_quotes_each_step_and_stores_nothing(job, ladder):
    assert job.run("--dry-run") == []
    assert not ladder.state.exists()
    assert [step["to_run"] for step in job.result["steps"]] == [6, 6]
    assert "`where` keeps all of the 6 rows" in job.result["steps"][1]["assumptions"][0]
    worst = job.result["max_cost_usd"]
    job.run("--step", "triage")
    job.run("--dry-run")
    assert [(x["to_run"], x["assumptions"]) for x in job.result["steps"]] == [(0, []), (4, [])]
    job.run()
    assert 0 < job.result["cost_usd"] < worst


def test_added_rows_wait_from_night_to_night_and_keep_their_prompt(job, ladder, server):
    job.edit({"append": True})
    server.on("small", lambda seen: "?" if "Classify: Ticket 3" in seen.prompt else answer(seen))
    job.run(code=3)
    ladder.age(40)
    ladder("prune", "--older-than", "30d")
    ladder("promote", "--all", "--batch", "support", "--budget", 1)
    job.tickets([6])
    job.edit(triage={"prompt": "Classify it: {{text}}"})
    assert job.run() == [
        "Classify it: Ticket 6",
        "Reply to this billing ticket: Ticket 3",
        "Reply to this billing ticket: Ticket 6",
    ]
    assert job.column("reply.status").count("accepted") == 5
    assert b"Ticket 0" not in ladder.stored()


def test_rows_that_run_every_night_are_not_pruned(job, ladder):
    job.run()
    ladder.age(40)
    job.run()
    assert ladder.json("prune", "--older-than", "30d")["chains"] == 0


def test_rows_with_no_id_keep_their_answers_when_they_get_one(job):
    job.edit({"id_column": ...})
    job.run()
    table = job.table()
    job.tickets([5, 4, 3, 2, 1, 0])
    job.edit({"id_column": "id"})
    assert (job.run("--dry-run"), job.result["max_cost_usd"]) == ([], 0)
    assert (job.run(), job.table()) == ([], table[::-1])


def test_a_removed_step_takes_its_bundles_with_it(job, ladder, server):
    server.on("small", lambda seen: "refund" if "Reply to" in seen.prompt else answer(seen))
    job.run(code=3)
    job.edit(reply=...)
    job.run()
    assert (ladder.bundles(), "reply" in job.table()[0]) == ([], False)


def test_each_file_goes_to_the_steps_that_want_it(job, ladder, server):
    ladder.write("job/mail/a.txt", "Ticket 0")
    job.edit(
        {"batch": ..., "id_column": ..., "each": "mail"},
        triage={"prompt": "Classify: {{content}}"},
        reply={"prompt": "Reply as {{triage.team}}", "output": "mail/{{stem}}.out.txt"},
        title={"prompt": "A title for {{reply}}", "send_file": False},
    )
    server.on("small", lambda seen: answer(seen) if "Classify" in seen.prompt else "Hello")
    job.run()
    assert ["Ticket 0" in seen.prompt for seen in server.seen] == [True, True, False]
    assert (job.run(), job.column("path")) == ([], ["mail/a.txt"])
    assert (ladder.folder / "job/mail/a.out.txt").read_text() == "Hello"
    ladder.write("job/mail/a.txt", "Ticket 3")
    assert len(job.run()) == 2  # the title is made from the reply alone, and that is the same


def test_a_restriction_in_a_column_binds_every_step(job, ladder, server):
    ladder.write("job/tickets.csv", "id,text,tags\n0,Ticket 0,private\n")
    job.run()
    assert [body for (body,) in ladder.sql("SELECT body FROM tasks") if "private" not in body] == []


def test_keys_of_batches_and_of_jobs_do_not_mix(job, ladder):
    words = ("dispatch", "{{text}}", "--batch", "job/tickets.csv", "--key")
    ladder(*words, "taken")
    job.run()
    assert "belongs to a job file" in ladder(*words, "support", code=2).err
    assert "Name one of them" in ladder("calibrate", "support", "--match", 0.9, code=2).err
    job.edit({"key": "taken"})
    assert "already the key" in ladder("run", "job/support.yaml", code=2).err


class TestMatch:
    @pytest.fixture
    def job(self, job, ladder, server):
        nights = Nights(ladder, server)
        for model, label in (("small", nights._cheap), ("large", None)):
            server.on(model, lambda seen, label=label: self.reply(seen, label))
        job.tickets(range(150))
        job.edit(
            triage={"schema": ..., "choices": ["billing", "bug", "account"], "match": 0.8},
            reply={"where": ..., "prompt": "Reply as {{triage}}: {{text}}"},
        )
        return job

    @staticmethod
    def reply(seen, label):
        if "Classify" not in seen.prompt:
            return answer(seen)
        return label(seen) if label else truth(int(seen.prompt.split("\n")[0].split()[-1]))

    def test_it_needs_approval_before_anything_is_spent(self, job, ladder, server):
        assert "--budget" in ladder("run", "job/support.yaml", code=2).err
        assert server.seen == []

    @pytest.mark.parametrize("append", [False, True])
    def test_only_covered_answers_flow_on(self, job, ladder, append):
        job.edit({"append": append})
        sent = job.run("--budget", 0.03, code=6)
        covered = [x for x in ladder.rows("results", "support/triage") if x["covered"]]
        assert sum(x.startswith("Reply") for x in sent) <= len(covered) < 150
        job.run("--budget", 9, "--auto-climb")
        assert "at least 80%" in job.result["steps"][0]["claim"]
        assert all(x["reply"].startswith(f"Re: Reply as {x['triage']}:") for x in job.table())
        assert job.run() == []


def test_provider_batches_take_one_step_at_a_time(job, ladder, server):
    service = use_batches(ladder, server)
    job.run("--provider-batch", code=3)
    assert len(ladder.json("queue", "--batch", "support")["at_provider"]) == 1
    service.end()
    ladder("collect", "support")
    job.run("--provider-batch", code=3)
    before = ladder.json("report")["spend_usd"]["total"]
    service.end()
    job.run("--provider-batch")
    collected = ladder.json("report")["spend_usd"]["total"] - before
    assert job.result["cost_usd"] == job.result["steps"][1]["cost_usd"] == pytest.approx(collected)
    assert collected > 0
    assert job.column("reply.status").count("accepted") == 4


@pytest.mark.parametrize("seed", range(3))
def test_edits_and_corrections_end_in_the_table_of_a_clean_run(ladder, server, seed):
    random_job_history(ladder, server, 25, seed, kills=False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3, 6))
def test_kills_change_nothing_of_that(ladder, server, seed):
    random_job_history(ladder, server, 30, seed)


def test_a_pruned_row_keeps_its_id_in_the_id_column(job, ladder):
    job.edit({"append": True})
    job.run()
    ladder("prune", "--older-than", "0s")
    job.tickets([0])
    job.run()
    assert "key" not in job.table()[0] and job.column("id") == list("012345")


def test_a_jobs_key_in_place_of_a_rows_says_what_to_run(job, ladder):
    job.run()
    assert "promote --all --batch support" in ladder("promote", "support", code=2).err


def test_a_file_that_no_model_can_read_is_skipped_until_one_can(ladder, server):
    ladder.write("in/a.txt", "A letter")
    ladder.write("in/b.png", picture())
    steps = [{"name": "sum", "prompt": "Sum up"}, {"name": "title", "prompt": "Title: {{sum}}"}]
    ladder.write("job.json", json.dumps({"each": "in", "skip_unreadable": True, "steps": steps}))
    for _ in range(2):
        assert "skipped: in/b.png" in ladder("run", "job.json").err
        table = ladder.rows("results", "job", "--table")
        assert [x["ladder_status"] for x in table] == ["unverified", "skipped"]
    ladder.configure_model("small", accepts=["image"])
    assert ladder.json("run", "job.json")["statuses"] == {"unverified": 2}
    assert len(server.seen) == 4

    ladder.configure_model("small", accepts=[])
    (ladder.folder / "in/a.txt").unlink()
    assert ladder.json("run", "job.json")["statuses"] == {"unverified": 1}
    assert len(server.seen) == 4


def test_a_bundle_that_no_model_can_read_any_more_stays_staged(ladder, server):
    ladder.configure_model("large", accepts=["image"])
    image = ladder.write("a.png", picture())
    ladder("dispatch", "Read it", "-f", image, "--tier", "medium", "--key", "k", code=3)
    ladder.configure_model("large", accepts=[])
    assert "accepts: [image]" in ladder("promote", "k", code=2).err
    ladder.configure_model("large", accepts=["image"])
    assert ladder.json("promote", "k")["status"] == "unverified"


def test_a_table_inside_the_input_folder_is_no_row(ladder, server):
    ladder.write("in/a.txt", "A letter")
    steps = [{"name": "sum", "prompt": "Sum up"}]
    ladder.write("job.json", json.dumps({"each": "in", "steps": steps, "output": "in/out.csv"}))
    for _ in range(3):
        assert ladder.json("run", "job.json")["rows"] == 1
        with (ladder.folder / "in/out.csv").open("a") as file:
            file.write("\n")
    assert (ladder.folder / "in/out.edited-1.csv").exists() and len(server.seen) == 1


def test_the_table_of_a_job_that_reads_another_jobs_table_takes_corrections(job, ladder):
    job.edit({"output": "first.csv"})
    job.run()
    steps = [{"name": "title", "prompt": "A title for {{text}}"}]
    ladder.write("job/next.json", json.dumps({"batch": "first.csv", "steps": steps}))
    ladder("run", "job/next.json")
    ladder("verify", "--table", edited(ladder, "next", {1: {"title": "Mine"}}))
    assert ladder.rows("results", "next", "--table")[1]["title"] == "Mine"


def test_another_jobs_table_is_kept_if_it_is_the_last_copy_of_its_answers(job, ladder):
    job.edit({"output": "out.csv"})
    job.run()
    table = (ladder.folder / "job/out.csv").read_bytes()
    ladder("prune", "--older-than", "0s")
    job.edit({"key": "other"})
    job.run()
    assert (ladder.folder / "job/out.edited-1.csv").read_bytes() == table


def test_a_table_is_written_again_only_if_it_would_differ(job, ladder):
    job.edit({"output": "out.xlsx"})
    path = ladder.folder / "job/out.xlsx"

    def is_written():
        before = path.stat().st_ino if path.exists() else None
        job.run()
        return path.stat().st_ino != before

    assert [is_written(), is_written()] == [True, False]
    job.correct("reply", 0, "Mine")
    assert [is_written(), is_written()] == [True, False]
    path.unlink()
    assert is_written()
