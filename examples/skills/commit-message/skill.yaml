name: commit-message
description: Write a commit message for the staged change. Use when asked to describe a change for a commit.
version: 1.0.0
trigger: {type: command, pattern: /commit}
temperature: 0.2
inputs:
  - {name: scope, description: The area that changed, required: false, type: string, default: as the diff shows}
execute:
  - type: shell
    command: |
      test -n {{git_diff}} || { echo "There is no change to describe." >&2; exit 1; }
      git log -5 --format=%s 2>/dev/null || echo "(none yet)"
    capture: true
  - type: prompt
    template: |
      ```diff
      {{git_diff}}
      ```

      Say in two sentences what this diff changes, and why.
    chunk:
      over: git_diff
      combine: |
        {{results}}

        These notes describe parts of one change. Say in two sentences what the whole changes, and why.
    output_var: summary
  - type: prompt
    template: |
      Recent commit subjects, for their style:
      {{shell_output}}

      Area: {{input.scope}}
      Change: {{summary}}

      Write the commit message for this change: a short imperative subject, a blank line, and one sentence
      that says why. Reply with the message alone.
