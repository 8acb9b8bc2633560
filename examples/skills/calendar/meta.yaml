name: calendar
description: Add, list and delete events in a personal calendar. Use for meetings, appointments and plans.
version: 1.0.0
env: [CALENDAR_DB] # the SQLite file; calendar.db in the current folder if unset
parameters:
  - {name: action, type: string, required: true, enum: [add, list, delete]}
  - {name: title, type: string, description: What the event is}
  - {name: date, type: string, description: "The day, as YYYY-MM-DD"}
  - {name: time, type: string, description: "The start, as HH:MM on a 24-hour clock"}
  - {name: id, type: integer, description: The number of the event to delete}
