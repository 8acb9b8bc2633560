cases:
  - name: names what changed
    git_diff: |
      --- a/client.py
      +++ b/client.py
      @@ -1 +1 @@
      -TIMEOUT_SECONDS = 5
      +TIMEOUT_SECONDS = 30
    expect: {pattern: (?i)timeout}
  - name: is chosen for a commit
    request: Write a commit message for what I have staged.
  - name: is not chosen for small talk
    request: What is the capital of France?
    triggers: false
