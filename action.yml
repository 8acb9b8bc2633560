name: skillpm audit
description: Audit agent skills, and annotate each finding on the line where it is.
branding:
  icon: shield
  color: blue

inputs:
  paths:
    description: >-
      Folders, installed skills or sources to audit, one a line. By default, the installed and locked skills
      of a project with a skills.lock, or else every skill in the working directory.
    default: ""
  base:
    description: >-
      A branch, tag or commit. The step fails if skills.toml has gained an approval or loosened its policy
      since then. In a pull request, give github.event.pull_request.base.sha.
    default: ""
  fail-on:
    description: The severity that fails the step. By default the policy's, or else high.
    default: ""
  lint:
    description: Folders to lint as well, one a line.
    default: ""
  sarif-file:
    description: Also write the audit to this file as SARIF, for github/codeql-action/upload-sarif.
    default: ""
  working-directory:
    description: The project's folder.
    default: "."

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    # From the action's own checkout, so that pinning the action pins the rules.
    - name: Install skillpm
      id: install
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv skillpm
        programs="$RUNNER_TEMP/skillpm/bin"
        [ -d "$programs" ] || programs="$RUNNER_TEMP/skillpm/Scripts"
        "$programs/python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "skillpm=$programs/skillpm" >> "$GITHUB_OUTPUT"

    # Inputs arrive as variables, so that none can become shell syntax.
    - name: Audit skills
      id: audit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SKILLPM: ${{ steps.install.outputs.skillpm }}
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        LINT: ${{ inputs.lint }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        audit=(audit)
        [ -z "$FAIL_ON" ] || audit+=("--fail-on=$FAIL_ON")
        if [ -n "$BASE" ]; then
          if ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" > /dev/null; then
            git fetch --quiet --no-tags --depth=1 --end-of-options origin "$BASE"
            BASE=$(git rev-parse FETCH_HEAD)
          fi
          audit+=("--base=$BASE")
        fi
        [ -n "$PATHS" ] || [ -f skills.lock ] || PATHS=.
        paths=(--)
        while read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$PATHS"
        linted=(--)
        while read -r path; do [ -z "$path" ] || linted+=("$path"); done <<< "$LINT"

        status=0
        "$SKILLPM" "${audit[@]}" --format=github "${paths[@]}" || status=$?
        [ -z "$SARIF_FILE" ] || "$SKILLPM" "${audit[@]}" --format=sarif "${paths[@]}" > "$SARIF_FILE" || status=$?
        [ -z "$LINT" ] || "$SKILLPM" lint --format=github "${linted[@]}" || status=$?
        exit "$status"
