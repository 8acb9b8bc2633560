# Each hook checks a whole folder, so that skills are compared with each other and a deleted file is missed.
# Name other folders with `args`.
- id: skillpm-audit
  name: Audit agent skills
  description: Refuse a commit while any skill has a blocking finding that is not approved.
  entry: skillpm audit
  args: ["."]
  language: python
  pass_filenames: false
  always_run: true

- id: skillpm-lint
  name: Lint agent skills
  description: Check skills against the Agent Skills spec and good practice.
  entry: skillpm lint
  args: ["."]
  language: python
  pass_filenames: false
  always_run: true

- id: skillpm-verify
  name: Verify installed skills
  description: Check that skills.toml, skills.lock and the agents' folders agree.
  entry: skillpm verify
  language: python
  pass_filenames: false
  always_run: true
