import json
import shutil
import subprocess
import sys

import pytest
import pyvista as pv

from surrogate_engine.cli import main

from .manual import documented
from .support import DAT, FLOW, RAE_WALL, ROOT, read_rows

CONDITIONS = ["--aoa", "4", "--reynolds", "3e6"]


def test_predict(airfoil, tmp_path, capsys):
    out, picture = tmp_path / "flow.vtu", tmp_path / "flow.png"
    assert (
        main(
            ["predict", str(DAT), *CONDITIONS, "-o", str(out), "--picture", str(picture), "--json"]
        )
        == 0
    )
    row, expected = json.loads(capsys.readouterr().out), airfoil.predict(DAT, **FLOW)
    assert (row["model"], row["CD"]) == ("airfoil", expected.coefficients["CD"])
    assert (pv.read(out)["AI_Cp"] == expected.mesh["AI_Cp"]).all()
    assert picture.stat().st_size > 20_000


def test_automatic_follows_the_mesh_and_the_conditions(capsys):
    assert main(["predict", str(RAE_WALL), "--aoa", "2", "--mach", "0.73", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["model"] == "rae2822"
    assert main(["predict", str(DAT), *CONDITIONS, "--mach", "0.73"]) == 1
    assert "compressible" in capsys.readouterr().err


def test_sweep(tmp_path):
    polar = tmp_path / "polar.csv"
    assert (
        main(
            [
                "sweep",
                str(DAT),
                "--aoa=-4:14:1",
                "--reynolds",
                "3e6",
                "-o",
                str(polar),
                "--picture",
                str(tmp_path / "p.png"),
            ]
        )
        == 0
    )
    lift = [float(row["CL"]) for row in read_rows(polar)]
    assert len(lift) == 19
    assert lift == sorted(lift)
    assert lift[8] - lift[4] == pytest.approx(0.44, abs=0.02)
    assert main(["sweep", str(DAT), "--aoa", "40,4", "--reynolds", "3e6", "-o", str(polar)]) == 1
    assert [row["verdict"] for row in read_rows(polar)] == ["outside", "ok"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", "nowhere.vtu", *CONDITIONS], "does not exist"),
        (["predict", str(DAT), "--aoa", "4"], "needs reynolds"),
        (["predict", str(DAT), "--aoa", "4,5", "--reynolds", "3e6"], "use sweep"),
        (["predict", str(DAT), *CONDITIONS, "-o", "flow.xlsx"], ".vtu"),
        (["predict", str(DAT), *CONDITIONS, "--model", "wnig"], "no model 'wnig'"),
        (["predict", str(DAT), *CONDITIONS, "--set", "speed=3"], "speed"),
        (["sweep", str(DAT), "--aoa", "0:1:1e-9"], "limited"),
        (["sweep", str(DAT), "--aoa", "0:1:0"], "START:STOP:STEP"),
    ],
)
def test_errors_are_one_message(capsys, arguments, cause):
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err


def test_the_input_is_not_overwritten(tmp_path):
    shutil.copyfile(RAE_WALL, mesh := tmp_path / "wall.vtu")
    assert main(["predict", str(mesh), *CONDITIONS, "-o", str(mesh)]) == 1
    assert mesh.read_bytes() == RAE_WALL.read_bytes()


def test_models(capsys):
    assert main(["models"]) == 0
    shown = capsys.readouterr().out
    assert all(
        text in shown for text in ("airfoil:", "AI_Cf", "reynolds", "wall Cp relative L2", "SU2")
    )


def test_the_documented_commands(tmp_path, monkeypatch):
    """test_paraview.py runs those that start pvpython."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "2")
    shutil.copytree(ROOT / "samples", "samples", ignore=shutil.ignore_patterns("cases"))
    for command in documented("(?!pvpython)"):
        assert main(command) == 0
    written = {path.name for path in tmp_path.iterdir()}
    assert written >= {"flow.vtu", "flow.png", "around.vtu", "polar.csv", "polar.png", "fields"}
    assert len(read_rows(tmp_path / "forces.csv")) == 8


def test_help_imports_nothing_heavy():
    code = "import sys, surrogate_engine.cli, trainer.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_doctor_names_a_wrong_interpreter(monkeypatch, capsys):
    monkeypatch.setenv("AI_SURROGATE_PYTHON", "no-such-python")
    assert main(["doctor"]) == 1
    assert "AI_SURROGATE_PYTHON is no-such-python" in capsys.readouterr().out


def test_the_demo_works_without_paraview(tmp_path, monkeypatch):
    monkeypatch.setenv("AI_SURROGATE_PARAVIEW", str(tmp_path))
    subprocess.run([sys.executable, ROOT / "samples" / "demo.py"], cwd=tmp_path, check=True)
    assert "AI_Velocity" in pv.read(tmp_path / "demo" / "flow.vtu").point_data
    assert (tmp_path / "demo" / "flow.png").exists()
