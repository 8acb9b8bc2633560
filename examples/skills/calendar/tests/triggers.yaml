cases:
  - name: is chosen for an appointment
    request: Put the dentist in my calendar for 6 May 2030 at 09:30.
    arguments: {action: add, date: "2030-05-06", time: "09:30"}
  - name: is not chosen for arithmetic
    request: What is 12 times 12?
    triggers: false
