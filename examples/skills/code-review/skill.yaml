name: code-review
description: Review source code and list its faults, worst first. Use when asked to review or check code.
version: 1.0.0
trigger: {type: command, pattern: /review}
temperature: 0.1
timeout: 180
inputs:
  - {name: code, description: The code or diff to review, required: true, type: text}
  - name: focus
    description: What to look for
    type: string
    enum: [bugs, security, performance, readability]
    default: bugs
execute:
  - type: prompt
    template: |
      ```
      {{input.code}}
      ```

      Review this code for {{input.focus}}. List at most five faults, worst first. For each, name the function,
      say what goes wrong and give the fix in one sentence. If you find none, say so.
    chunk:
      over: input.code
      combine: |
        {{results}}

        These are reviews of parts of one file. Merge them into one list, worst first, without repeats.
