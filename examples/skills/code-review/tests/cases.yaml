cases:
  - name: finds the division by zero
    inputs:
      code: |
        def average(numbers):
            return sum(numbers) / len(numbers)
    expect: {pattern: (?i)empty|zero}
  - name: asks for the code
    expect:
      status: need_more_info
      fields: {missing_params: [code]}
