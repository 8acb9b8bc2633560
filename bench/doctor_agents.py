"""Check what `skill doctor` says against what Gemini CLI and OpenCode really list, in a throw-away home."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench import tables
from tests.support.files import Link, skill_md, write_files

OFFLINE = {
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "npm_config_offline": "true",
    "GEMINI_TELEMETRY_ENABLED": "false",
    "NO_COLOR": "1",
}
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "skills": {"disabled": ["Switched-Off"]},
}
TRUSTED = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
FLAWED = {
    "crlf": skill_md("crlf").replace("\n", "\r\n"),
    "bom": "\ufeff" + skill_md("bom"),
    "utf16": skill_md("utf16").encode("utf-16"),
    "latin1": skill_md("latin1", "café").encode("latin-1"),
    "blank-start": "\n" + skill_md("blank-start"),
    "no-frontmatter": "# Title\n",
    "unclosed": "---\nname: unclosed\ndescription: Open.\n\n# Title\n\nSome text: here: too\n- a\n",
    "no-name": "---\ndescription: Nameless.\n---\n",
    "no-description": "---\nname: no-description\n---\n",
    "colon": skill_md("colon", description="Use when: asked"),
    "open-quote": skill_md("open-quote", description='"Never closed'),
    "brackets": skill_md("brackets", extra="argument-hint: [a] [b]\n"),
    "twice": skill_md("twice", extra="license: a\nlicense: b\n"),
    "list": skill_md("list", description="[a, b]"),
    "2048": skill_md("2048"),
    "no": skill_md("no"),
    "folder-differs": skill_md("Another Name"),
    "long": skill_md("long", description="word " * 400),
    "unknown-field": skill_md("unknown-field", extra="colour: red\n"),
    "switched-off": skill_md("switched-off"),
}
PLACES = [
    *(
        f"project/{folder}/skills/in{folder.replace('.', '-')}"
        for folder in (".gemini", ".claude", ".opencode")
    ),
    *(f"home/{folder}/skills/user{folder.replace('.', '-')}" for folder in (".agents", ".gemini", ".claude")),
    "home/.config/opencode/skills/user-config",
    "home/.opencode/skills/user-opencode",
    "home/moved/.gemini/skills/moved-home",
    "project/.opencode/skill/singular",
    "project/.opencode/skills/.hidden/own-hidden",
    "project/.agents/skills/group/two-deep",
    "project/.agents/skills/a/b/c/four-deep",
    "project/.agents/skills/.dotted",
    "project/.agents/skills/crlf/inner",
    "project/.github/skills/in-github",
    "project/sub/.agents/skills/in-subfolder",
    "project/elsewhere/linked",
]
CLASHES = {
    "project-or-user": ("project/.agents", "home/.agents"),
    "agents-or-gemini": ("project/.agents", "project/.gemini"),
    "user-agents-or-gemini": ("home/.agents", "home/.gemini"),
}


class Case(NamedTuple):
    title: str
    variables: dict[str, str]
    start: str = "project"
    trust: str = ""


def cases(root: Path) -> Iterator[Case]:
    yield Case("trusted by variable", TRUSTED)
    yield Case("not trusted", {})
    yield Case("trusted in trustedFolders.json", {}, trust="TRUST_FOLDER")
    yield Case("distrusted in trustedFolders.json", {}, trust="DO_NOT_TRUST")
    yield Case("started in a subfolder", TRUSTED, "project/sub")
    moved = {"GEMINI_CLI_HOME": str(root / "home/moved"), "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS": "1"}
    yield Case("folders moved or turned off by variables", TRUSTED | moved)


def lay_out(root: Path) -> None:
    files = {f"project/.agents/skills/{name}/SKILL.md": text for name, text in FLAWED.items()}
    files |= {f"{place}/SKILL.md": skill_md(Path(place).name.lstrip(".")) for place in PLACES}
    for name, folders in CLASHES.items():
        files |= {f"{folder}/skills/{name}/SKILL.md": skill_md(name, folder) for folder in folders}
    files |= {
        "project/.agents/skills/linked": Link("../../elsewhere/linked"),
        "project/.agents/skills/dangling": Link("../../nowhere"),
        "project/.agents/skills/lower-case/skill.md": skill_md("lower-case"),
        "project/.agents/skills/loose.md": skill_md("loose"),
        "project/.gemini/skills/SKILL.md": skill_md("no-folder"),
        "home/.gemini/settings.json": json.dumps(GEMINI_SETTINGS),
        "home/moved/.gemini/settings.json": json.dumps(GEMINI_SETTINGS),
        "source/added/SKILL.md": skill_md("added"),
    }
    write_files(root, files)
    subprocess.run(["git", "init", "-q", root / "project"], check=True)


class Machine(NamedTuple):
    root: Path
    programs: Path
    case: Case

    def run(self, *command: object) -> str:
        path = os.pathsep.join([str(self.programs), os.defpath])
        variables = {"HOME": str(self.root / "home"), "PATH": path, **OFFLINE, **self.case.variables}
        # Through a file, because both agents may exit before a pipe has taken all of their output.
        with tempfile.TemporaryFile("w+") as out:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": subprocess.DEVNULL}
            subprocess.run(
                list(map(str, command)),
                cwd=self.root / self.case.start,
                env=variables,
                timeout=180,
                **streams,
            )
            out.seek(0)
            return out.read()

    def skill(self, *arguments: object) -> dict:
        return json.loads(self.run(sys.executable, "-m", "skillpm", *arguments, "--json"))

    def offered(self, agent: str) -> set[Path]:
        """The folders of the skills that the agent would offer to its model."""
        if agent == "opencode":
            listed = json.loads(self.run(self.programs / "opencode", "debug", "skill"))
            files = [skill["location"] for skill in listed if "description" in skill]
        else:
            listing = self.run(self.programs / "gemini", "skills", "list")
            files = re.findall(r"\[Enabled\].*?^ *Location: +([^\n]+)", listing, re.DOTALL | re.MULTILINE)
        return {Path(file).parent for file in files if Path(file).is_relative_to(self.root)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.doctor_agents", description=__doc__)
    parser.add_argument("programs", type=Path, help="a node_modules/.bin with node 22, gemini and opencode")
    programs = parser.parse_args().programs.absolute()
    rows, failures = [], []
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        lay_out(root)
        Machine(root, programs, Case("", {})).skill("add", root / "source/added", "--yes", "-a", "universal")
        places = {path.parent for path in root.rglob("*") if path.name.lower() == "skill.md"}
        places.add(root / "project/.agents/skills/linked")
        for number, case in enumerate(cases(root)):
            trust = {str(root / "project"): case.trust} if case.trust else {}
            write_files(root, {"home/.gemini/trustedFolders.json": json.dumps(trust)})
            machine = Machine(root, programs, case)
            skills = machine.skill("doctor", "-a", "gemini-cli", "-a", "opencode")["skills"]
            for agent in ("gemini-cli", "opencode"):
                said = {Path(skill["path"]): skill["agents"].get(agent) for skill in skills}
                offered = machine.offered(agent)
                claims = [place for place in places | offered if said.get(place) != "unsure"]
                wrong = [place for place in claims if (said.get(place) == "loaded") != (place in offered)]
                failures += [
                    f"{case.title}, {agent}: {place.relative_to(root)} is not {said.get(place)}"
                    for place in wrong
                ]
                if number == 0 and root / "project/.agents/skills/added" not in offered:
                    failures.append(f"{agent} does not list the skill that `skill add` installed")
                rows.append(
                    [case.title, agent, len(offered), len(claims), len(wrong), len(places) - len(claims)]
                )
    print(tables.markdown(["case", "agent", "skills offered", "claims", "wrong", "left open"], rows))
    sys.exit("\n".join(sorted(failures)) or 0)


main()
