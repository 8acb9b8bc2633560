import signal
import zipfile

import pytest

from tests.runtime.builders import SKILLS, configure, eraser, function, has_ended, wait_until
from tests.support.files import read_files, write_files

HANG = """
    command = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
    child = subprocess.Popen(command, start_new_session=ALONE)
    with open("pids.part", "w") as record:
        record.write(f"{os.getpid()} {child.pid}")
    os.rename("pids.part", "pids")
    time.sleep(60)
"""


def result(world, *arguments):
    return world.run("run", *arguments, "--json").json["result"]


def hanging(alone, **fields):
    return function("hang", HANG, f"import os, subprocess, sys, time\nALONE = {alone}", **fields)


def all_ended(world):
    return all(map(has_ended, (world.project / "pids").read_text().split()))


@pytest.mark.parametrize(("module", "prefix"), [("ponytail", ""), ("skillpm", "async ")])
def test_a_function_runs_and_leaves_its_folder_as_it_was(world, module, prefix):
    files = function(
        "say_hello",
        "print('noise'); return {'message': f'Hello, {who}'}",
        f"from {module} import Skill",
        run=f"{prefix}def run(self, ctx, who)",
        parameters=[{"name": "who", "default": "friend"}],
    )
    before = read_files(world.write(files))
    assert world.run("run", "say_hello").json == {"message": "Hello, friend"}
    assert read_files(world.project) == before


def test_arguments_are_converted_and_checked_first(world):
    parameters = [
        {"name": "n", "type": "integer", "required": True},
        {"name": "unit", "enum": ["m", "ft"], "required": True},
        {"name": "exact", "type": "boolean"},
        {"name": "tags", "type": "array"},
    ]
    world.write(function("f", "open('ran', 'w'); return given", parameters=parameters))
    missing = {"status": "need_more_info", "missing_params": ["n", "unit"]}
    assert world.run("run", "f", code=2).json == missing
    assert world.run("run", "f", "--json", code=2).json.items() >= missing.items()
    refused = world.run("run", "f", "-i", "n=1.5", "-i", "unit=yd", code=2).err
    assert "`n` must be of type integer" in refused
    assert "`unit` must be one of m, ft" in refused
    assert not (world.project / "ran").exists()
    given = result(world, "f", "-in=3", "-iunit=m", "-iexact=No", '-itags=["a"]')
    assert given == {"n": 3, "unit": "m", "exact": False, "tags": ["a"]}


def test_only_declared_variables_are_seen_and_errors_do_not_show_them(world, monkeypatch):
    monkeypatch.setenv("WANTED", "wanted-value")
    world.write(function("f", "return [name for name in os.environ]", "import os", env=["WANTED", "UNSET"]))
    world.write(function("g", "raise ValueError(os.environ['WANTED'])", "import os", env=["WANTED"]))
    # Python and macOS set these two in every process.
    assert set(result(world, "f")) - {"LC_CTYPE", "__CF_USER_TEXT_ENCODING"} == {"WANTED"}
    assert "ValueError: ***\n  at index.py, line 8" in world.run("run", "g", code=2).err


def test_only_the_persons_yes_confirms(world):
    world.write(eraser())
    assert "--yes" in world.run("run", "erase", "all", code=2).err
    assert "not an input" in world.run("run", "erase", "all", "-i", "confirmed=true", code=2).err
    assert not (world.project / "erased").exists()
    assert result(world, "erase", "all", "--yes") == {"erased": "all"}


@pytest.mark.parametrize(("fields", "tries"), [({}, 1), ({"idempotent": True}, 3)])
def test_only_an_idempotent_function_is_tried_again(world, fields, tries):
    world.write(function("f", "open('tries', 'a').write('x'); raise OSError('busy')", **fields))
    assert "OSError: busy" in world.run("run", "f", code=2).err
    assert (world.project / "tries").read_text() == "x" * tries


def test_the_time_limit_also_ends_children_that_left_the_group(world):
    world.write(hanging(alone=True, timeout=0.7))
    assert "timed out after 0.7 s" in world.run("run", "hang", code=2).err
    wait_until(lambda: all_ended(world))


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_function_does_not_outlive_skillpm(world, sent, code):
    world.write(hanging(alone=False))
    with world.spawn("run", "hang") as process:
        wait_until((world.project / "pids").exists)
        process.send_signal(sent)
        process.communicate()
    assert process.returncode == code
    wait_until(lambda: all_ended(world))


@pytest.mark.parametrize(
    ("body", "head", "cause"),
    [
        ("os._exit(7)", "import os", "crashed with exit code 7"),
        ("raise SystemExit(0)", "", "SystemExit"),
        ("return object()", "", "JSON"),
        ("input()", "", "EOFError"),
        ("pass", "import yaml", "Add PyYAML to "),
        ("import absent_module", "", "requirements.txt"),
        ("pass\nIt.name = 'f'", "name = 1 +", "SyntaxError"),
        ("ctx.get_service('db')", "", "no service named 'db'"),
    ],
)
def test_a_failure_names_its_cause(world, body, head, cause):
    world.write(function("f", body, head))
    assert cause in world.run("run", "f", code=2).err


def test_the_class_must_have_the_name_in_meta(world):
    files = function("f", "pass")
    world.write({path: text.replace("'f'", "'other'") for path, text in files.items()})
    assert "names the skill 'other', but meta.yaml names it 'f'" in world.run("run", "f", code=2).err


def test_a_function_imports_its_own_modules_and_finds_its_data(world):
    head = "import helper, pathlib\nfrom lib.deep import B\nfrom .helper import A"
    body = "return [helper.A, A, B, pathlib.Path(__file__).with_name('data.txt').read_text()]"
    others = {"helper.py": "\ufeffA = 'é'\r\n", "lib/deep.py": "B = 2", "data.txt": "three"}
    world.write(function("f", body, head) | {f"{SKILLS}/f/{path}": text for path, text in others.items()})
    assert result(world, "f") == ["é", "é", 2, "three"]


def test_a_service_is_a_real_object_built_once_in_the_worker(world):
    module = "import os\nclass Store:\n    def __init__(self, size): self.facts = [size, os.getpid()]"
    write_files(world.config, {"lib/stores.py": module})
    configure(world, '[services]\nstore = {factory = "stores:Store", path = "lib", arguments = {size = 3}}')
    body = "it = ctx.get_service('store'); return [it is ctx.get_service('store'), os.getpid(), *it.facts]"
    world.write(function("f", body, "import os"))
    same, worker, size, builder = result(world, "f")
    assert (same, size, builder) == (True, 3, worker)


def test_requirements_go_into_an_environment_that_is_built_once(world, monkeypatch):
    with zipfile.ZipFile(world.root / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "VALUE = 5")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(world.root))
    world.write(
        function("f", "return tiny.VALUE", "import tiny") | {f"{SKILLS}/f/requirements.txt": "tiny==1\n"}
    )
    first, second = world.run("run", "f"), world.run("run", "f")
    assert (first.out, second.out) == ("5\n", "5\n")
    assert "Installing" in first.err
    assert "Installing" not in second.err
    world.write(function("g", "pass", "import tiny"))
    assert "not installed" in world.run("run", "g", code=2).err
