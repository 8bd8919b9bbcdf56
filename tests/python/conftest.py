"""These tests run against the installed wheel, in a scratch folder."""

import os
import subprocess
import sys
from pathlib import Path

import metavox
import pytest

PROGRAM = Path(sys.executable).parent / "metavox"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pain.txt").write_text(metavox.example())
    return tmp_path


@pytest.fixture
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def shared():
    if "METAVOX_TEST_DATA" not in os.environ:
        pytest.skip("METAVOX_TEST_DATA is not set")
    return Path(os.environ["METAVOX_TEST_DATA"]) / "data"


@pytest.fixture
def command():
    return lambda line, check=True: subprocess.run(
        [PROGRAM, *line.split()], capture_output=True, text=True, check=check
    )


@pytest.fixture
def python():
    return lambda code: (
        subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout
    )


@pytest.fixture(scope="session")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for argument in ["--headless=new", "--no-sandbox", "--enable-unsafe-swiftshader", "--window-size=1100,900"]:
        options.add_argument(argument)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE", "performance": "ALL"})
    with webdriver.Chrome(options=options, service=webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        yield driver
