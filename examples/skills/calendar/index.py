"""A calendar in one SQLite file."""

import datetime
import os
import sqlite3
from contextlib import closing

from skillpm import Skill

# AUTOINCREMENT never reuses a number, so a confirmed deletion cannot hit a newer event.
SCHEMA = """CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, date TEXT NOT NULL, time TEXT NOT NULL)"""
MATCHING = """SELECT * FROM events
              WHERE (:id IS NULL OR id = :id) AND (:date IS NULL OR date = :date)
                AND (:time IS NULL OR time = :time) AND (:title IS NULL OR instr(lower(title), lower(:title)))
              ORDER BY date, time, id"""


class Calendar(Skill):
    name = "calendar"

    def run(self, ctx, action, title=None, date=None, time=None, id=None, confirmed=False):
        try:
            date = datetime.date.fromisoformat(date).isoformat() if date else None
        except ValueError:
            return need(["date"], "Give the date as YYYY-MM-DD.")
        try:
            time = datetime.time.fromisoformat(time.zfill(5)).isoformat("minutes") if time else None
        except ValueError:
            return need(["time"], "Give the time as HH:MM.")
        details = {"title": title or None, "date": date, "time": time}
        with closing(sqlite3.connect(os.environ.get("CALENDAR_DB", "calendar.db"))) as db, db:
            db.row_factory = sqlite3.Row
            db.execute(SCHEMA)
            if action == "add":
                return add(db, ctx.state, details)
            events = [dict(row) for row in db.execute(MATCHING, {**details, "id": id})]
            if action == "list":
                return {"events": events}
            if id is None and not any(details.values()):
                return need(["id"], "Say which event to delete, by its number or title.")
            return delete(db, ctx.state, events, confirmed)


def add(db, state, details):
    """Details may come over several calls of one conversation. Another title starts afresh."""
    draft = state.pop("calendar_draft", {})
    if details["title"] and draft.get("title") not in (None, details["title"]):
        draft = {}
    event = {key: value or draft.get(key) for key, value in details.items()}
    if missing := [key for key, value in event.items() if not value]:
        state["calendar_draft"] = event
        return need(missing, f"The event still needs: {', '.join(missing)}.")
    row = db.execute("INSERT INTO events (title, date, time) VALUES (:title, :date, :time)", event)
    return {"message": f"Added {label(event)}.", "event": {"id": row.lastrowid, **event}}


def delete(db, state, events, confirmed):
    if not events:
        return {"message": "No event matches.", "deleted": 0}
    if len(events) > 1:
        return {**need(["id"], "Several events match; say which."), "events": events}
    event = events[0]
    if not confirmed:
        state["calendar_asked_about"] = event["id"]
        return {"needs_confirm": True, "message": f"Delete {label(event)}?"}
    if state.pop("calendar_asked_about", None) != event["id"]:
        return {"message": "The calendar has changed, so nothing was deleted.", "deleted": 0}
    db.execute("DELETE FROM events WHERE id = :id", event)
    return {"message": f"Deleted {label(event)}.", "deleted": 1}


def need(names, message):
    return {"status": "need_more_info", "missing_params": names, "message": message}


def label(event):
    return f"{event['title']} on {event['date']} at {event['time']}"
