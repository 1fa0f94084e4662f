"""`oobn screen`, its files, and where its chunks run."""

import csv
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from oobn.casework import read_case
from oobn.casework.cli import main
from oobn.casework.dvi import read_incident
from oobn.casework.dvi.output import tables
from oobn.casework.dvi.screen import scan
from oobn.casework.workers import local_runner
from oobn.errors import OobnError


def screen(*words):
    return main(["screen", "incident.toml", *words])


def rows(name):
    with open(name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_all_outputs_with_hostile_names(example, capsys):
    for name, old, new in [
        ("victims.csv", "V01,", '"=SUM(1,2)",'),
        ("victims.csv", "V06,", "a;-2+3,"),
        ("references.csv", "Costa", "<script>x</script>"),
    ]:
        Path(name).write_text(Path(name).read_text().replace(old, new))
    assert screen("-o", "p.csv", "--min-lr", "0", "--identifications", "i.csv", "--summary", "s.html") == 0
    assert "Identified: 6." in capsys.readouterr().out
    pairs = rows("p.csv")
    assert len(pairs) == 90
    assert {"'=SUM(1,2)", "a;'-2+3"} < {row["victim"] for row in pairs}
    assert [row["status"] for row in rows("i.csv")] == ["identified"] * 6 + ["tie"] * 4
    assert {row["family"] for row in pairs if row["check_family"] == "yes"} == {"Evans"}
    page = Path("s.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and page.count("<svg") == 7
    targets = set(re.findall(r'href="#(pair-\d+)"', page))
    assert len(targets) == 90 and all(f'id="{target}"' in page for target in targets)
    assert screen("--pair", "=SUM(1,2)", "<script>x</script>", "-o", "pair.toml") == 0
    [listed] = [row for row in pairs if row["victim"][0] == "'" and row["family"][0] == "<"]
    assert read_case("pair.toml").evaluate().log10_lr == pytest.approx(float(listed["log10_lr"]), abs=1e-9)


@pytest.mark.parametrize("suffix", ["fam", "svg", "html"])
def test_a_pair_as_a_case(example, capsys, suffix):
    assert screen("--pair", "V02", "Jonas", "Fischer", "-o", f"pair.{suffix}") == 0
    assert "V02 is Jonas of Fischer" in capsys.readouterr().out
    assert "V02 is Jonas of Fischer" in Path(f"pair.{suffix}").read_text(encoding="utf-8")


def test_the_summary_as_a_pdf(example):
    assert screen("--summary", "s.pdf", "--linkage", "none") == 0
    assert Path("s.pdf").read_bytes().startswith(b"%PDF")


def test_a_pair_has_the_other_victims_in_place_unless_it_is_asked_for_alone(example):
    for words, name in ((), "both.toml"), (("--alone",), "alone.toml"):
        assert screen("--pair", "V10", "Mateo", "-o", name, *words) == 0
    assert read_case("alone.toml").evaluate().lr < 1 and read_case("both.toml").evaluate().lr > 1e7


def test_a_pair_with_a_sex_conflict_opens(example):
    result = read_incident("incident.toml").case("V03", "Jonas").evaluate()
    assert any("Amelogenin shows X,X" in note for note in result.notes)


def test_a_family_is_drawn(example):
    assert screen("--family", "Bauer", "-o", "family.svg") == 0
    assert "R04" in Path("family.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o victims.csv", "one of the input files"),
        ("-o a.csv --identifications ./a.csv", "named for two outputs"),
        ("-o nowhere/a.csv", "does not exist"),
        ("-o a.xlsx", "End its name in .csv"),
        ("--min-lr -1", "0 or more"),
        ("--min-lr nan", "0 or more"),
        ("--prior 1", "below 1"),
        ("--workers 0", "at least 1"),
        ("--pair V01", "takes a victim and a missing person"),
        ("--pair V1 Adler", "There is no victim 'V1'"),
        ("--pair V01 Fischer", "may be Jonas in Fischer, Lukas in Fischer"),
        ("--pair V01 Adlre", "Did you mean 'Adler'"),
        ("--family Adler", "Name its file"),
    ],
)
def test_bad_options(example, capsys, words, message):
    before = {path: path.read_bytes() for path in example.iterdir()}
    assert screen(*words.split()) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in example.iterdir()} == before


def test_an_interrupted_run_leaves_nothing(example, monkeypatch):
    def interrupted(result):
        yield "victim"
        raise KeyboardInterrupt

    Path("p.csv").write_text("earlier")
    before = set(example.iterdir())
    monkeypatch.setattr(tables, "identification_lines", interrupted)
    assert screen("-o", "p.csv", "--identifications", "i.csv", "--no-links") == 130
    assert set(example.iterdir()) == before and Path("p.csv").read_text() == "earlier"


def test_processes_give_the_same_file(example):
    assert (
        screen("-o", "one.csv", "--min-lr", "0")
        == screen("-o", "two.csv", "--min-lr", "0", "--workers", "2")
        == 0
    )
    assert Path("one.csv").read_bytes() == Path("two.csv").read_bytes()


def test_a_dead_worker_is_an_error_with_advice():
    import os

    with local_runner(2) as runner, pytest.raises(OobnError, match="A worker process died"):
        list(runner.each([partial(os._exit, 1)], 1, ""))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_interruption_ends_the_workers_and_their_waiting_chunks():
    def jobs():
        yield from [partial(time.sleep, 20)] * 20
        workers.extend(runner.executor._processes.values())
        raise KeyboardInterrupt

    workers = []
    with pytest.raises(KeyboardInterrupt), local_runner(2) as runner:
        list(runner.each(jobs(), 20, ""))
    assert [worker.is_alive() for worker in workers] == [False, False]


def test_workers_end_with_a_parent_that_is_killed():
    program = (
        "import os, time\n"
        "from oobn.casework.workers import local_runner\n"
        "with local_runner(2) as runner:\n"
        "    print(runner.executor.submit(os.getpid).result(), flush=True)\n"
        "    runner.executor.submit(time.sleep, 100).result()\n"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        # The workers share the parent's output, so it ends only when they all have.
        assert parent.communicate(timeout=60)[0] == b""


def test_dask_survives_a_lost_worker(example, monkeypatch):
    distributed = pytest.importorskip("distributed")

    def run_or_die(chunk, marker):
        """The first worker to get the chunk ends at once, without a word to the scheduler."""
        import os

        if not os.path.exists(marker):
            Path(marker).touch()
            os._exit(1)
        return chunk()

    def doomed(*parts, make=scan.Chunk):
        chunk = make(*parts)
        return partial(run_or_die, chunk, str(example / "died")) if len(chunk.shape.typed) == 3 else chunk

    assert screen("-o", "here.csv", "--min-lr", "0") == 0
    monkeypatch.setattr(scan, "Chunk", doomed)
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **local,
    ) as cluster:
        assert screen("-o", "dask.csv", "--min-lr", "0", "--scheduler", cluster.scheduler_address) == 0
    assert Path("died").exists()
    assert Path("dask.csv").read_bytes() == Path("here.csv").read_bytes()
