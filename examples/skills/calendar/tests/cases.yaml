cases:
  - name: asks for missing details
    env: &scratch {CALENDAR_DB: test.db}
    inputs: {action: add, title: Dentist}
    expect:
      status: need_more_info
      fields: {missing_params: [date, time]}
  - name: lists what was added
    env: *scratch
    before: [&dentist {action: add, title: Dentist, date: "2030-05-06", time: "9:30"}]
    inputs: {action: list, date: "2030-05-06"}
    expect:
      fields: {events.0.title: Dentist, events.0.time: "09:30"}
  - name: asks before deleting
    env: *scratch
    before: [*dentist]
    inputs: {action: delete, title: dentist}
    expect: {status: needs_confirm, contains: Delete Dentist}
  - name: deletes once confirmed
    env: *scratch
    before: [*dentist]
    inputs: {action: delete, id: 1}
    confirm: true
    expect:
      fields: {deleted: 1}
