"""What the other tools leave on disk, in the shapes that their real runs gave."""

import json

import yaml

from tests.support.files import Link

REPO = "example/demo"


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def npx_lock(version=1, **skills):
    entries = {
        name: {"source": REPO, "sourceType": "github", "skillPath": f"skills/{name}/SKILL.md", **fields}
        for name, fields in skills.items()
    }
    return json.dumps({"version": version, "skills": entries}, indent=2) + "\n"


def npx_install(name, files):
    """One copy without metadata.json, and a link to it for Claude Code."""
    copied = {path: content for path, content in files.items() if path != "metadata.json"}
    link = Link(f"../../.agents/skills/{name}")
    return {**under(f".agents/skills/{name}", copied), f".claude/skills/{name}": link}


def apm_lock(*packages):
    defaults = {"repo_url": REPO, "host": "github.com", "package_type": "claude_skill"}
    return yaml.safe_dump({"lockfile_version": "1", "dependencies": [{**defaults, **p} for p in packages]})


def dotagents_manifest(*skills):
    tables = ("[[skills]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in s.items()) for s in skills)
    return 'version = 1\nagents = ["claude"]\n\n' + "\n".join(tables)


def dotagents_lock(name, commit, source=REPO):
    pin = f'source = "{source}"\nresolved_path = "skills/{name}"\nresolved_commit = "{commit}"\n'
    return f"version = 1\n\n[skills.{name}]\n{pin}"


def gh_rewritten(text, **metadata):
    _, fields, body = text.split("---\n", 2)
    fields = yaml.safe_load(fields)
    added = {"repo": f"https://github.com/{REPO}", "path": f"skills/{fields['name']}", **metadata}
    fields.setdefault("metadata", {}).update({f"github-{k.replace('_', '-')}": v for k, v in added.items()})
    return f"---\n{yaml.safe_dump(fields, indent=4)}---\n{body.lstrip()}"
