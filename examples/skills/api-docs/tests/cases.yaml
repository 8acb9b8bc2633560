cases:
  - name: documents each parameter
    inputs:
      request: |
        Document this function:

        def clamp(value, low, high):
            return max(low, min(value, high))
    expect:
      contains: [clamp, value, low, high]
