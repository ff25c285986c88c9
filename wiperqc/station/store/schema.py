"""The store's tables. Times are ISO 8601 in UTC, and days are local.

Every query of a page runs on an index or on the tallies, so that pages do not slow down as results pile up.
"""

SCHEMA_VERSION = 2
OLDEST_SQLITE = (3, 35)  # For an upsert that names no index.
APPLICATION_ID = int.from_bytes(b"wpqc")

# The columns that version 2 has added, by table. The migration adds the same, in the same order.
ADDED_COLUMNS = {
    "results": [
        "arrived TEXT NOT NULL DEFAULT ''",  # When the station first saw it.
        "day TEXT NOT NULL DEFAULT ''",
        "lot TEXT NOT NULL DEFAULT ''",
        "operator TEXT NOT NULL DEFAULT ''",
        "rig TEXT NOT NULL DEFAULT ''",
        "take TEXT NOT NULL DEFAULT ''",  # first, retest or master. Empty for an invalid take of a part, or the pool.
        "final TEXT NOT NULL DEFAULT ''",  # With a part's first take, the verdict on its last.
        "cause TEXT NOT NULL DEFAULT ''",  # A few words for why it did not pass.
    ],
    "decisions": [
        "expert TEXT",
        "stands INTEGER",  # The decision that holds after this step: itself, or what an undo has brought back.
    ],
    "watched": ["sha256 TEXT"],  # Of what the file last held.
    "alarms": [
        "first INTEGER",  # With `last`, the results that it concerns.
        "last INTEGER",
        "acknowledged TEXT",  # By whom.
        "ended_by TEXT",  # changeover, if the line has moved on to another group.
    ],
}
TOTALED = "day", "part_group", "lot", "operator", "rig", "verdict", "take", "final", "cause"


def _count(row: str, change: int) -> str:
    values = ", ".join(f"{row}.{column}" for column in TOTALED)
    return f"INSERT INTO totals VALUES ({values}, {change}) ON CONFLICT DO UPDATE SET count = count + {change};"


ADDED_IN_2 = f"""
CREATE INDEX results_by_arrival ON results (arrived, time) WHERE source != 'pool';
CREATE INDEX results_by_rig ON results (rig, arrived, time) WHERE source != 'pool' AND rig != '';
CREATE INDEX results_by_lot ON results (lot, time) WHERE lot != '';
CREATE INDEX first_takes ON results (serial, part_group) WHERE take = 'first' AND serial IS NOT NULL;

-- How many results of the line have each combination of these columns.
CREATE TABLE totals (
    {", ".join(f"{column} TEXT" for column in TOTALED)}, count INTEGER NOT NULL, PRIMARY KEY ({", ".join(TOTALED)})
) WITHOUT ROWID;
CREATE TRIGGER total_arrival AFTER INSERT ON results WHEN new.source != 'pool' BEGIN {_count("new", 1)} END;
CREATE TRIGGER total_change AFTER UPDATE OF take, final ON results BEGIN {_count("old", -1)} {_count("new", 1)} END;
"""
_ADDED = {table: ", ".join(columns) for table, columns in ADDED_COLUMNS.items()}

SCHEMA = f"""
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,         -- when it was recorded: that of a watched file, or else that of its arrival
    source TEXT NOT NULL,       -- upload, watch or pool
    file TEXT NOT NULL,
    serial TEXT COLLATE NOCASE,
    part_group TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    suffix TEXT NOT NULL,       -- of the stored audio
    model TEXT NOT NULL REFERENCES models,
    verdict TEXT NOT NULL,
    score REAL,
    audit INTEGER NOT NULL,
    lane INTEGER,               -- with urgency, its place in the review queue
    urgency REAL,
    decision TEXT,              -- the answer that stands
    conditions TEXT NOT NULL,   -- JSON
    traits TEXT NOT NULL,       -- JSON: what the drift alarm follows
    {_ADDED["results"]}
);
CREATE INDEX results_by_time ON results (time);
CREATE INDEX results_by_serial ON results (serial, time) WHERE serial IS NOT NULL;
CREATE INDEX results_by_verdict ON results (verdict, time);
CREATE INDEX results_by_content ON results (sha256);
CREATE INDEX results_of_line ON results (model, id) WHERE source != 'pool';
CREATE INDEX results_of_group ON results (model, part_group, id) WHERE source != 'pool' AND score IS NOT NULL;
CREATE INDEX results_waiting ON results (lane, urgency) WHERE lane IS NOT NULL AND decision IS NULL;
CREATE INDEX results_to_audit ON results (id) WHERE audit AND decision IS NULL;
CREATE INDEX results_decided ON results (id) WHERE decision IS NOT NULL;

-- Apart from the results, because it is a hundred times as wide.
CREATE TABLE inspections (result INTEGER PRIMARY KEY REFERENCES results, json TEXT NOT NULL);

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    result INTEGER NOT NULL REFERENCES results,
    time TEXT NOT NULL,
    answer TEXT NOT NULL,
    kind TEXT,
    note TEXT,
    {_ADDED["decisions"]}
);
CREATE INDEX decisions_by_result ON decisions (result);

CREATE TABLE watched (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, {_ADDED["watched"]}) WITHOUT ROWID;

CREATE TABLE models (
    id TEXT PRIMARY KEY,
    time TEXT NOT NULL,
    parent TEXT REFERENCES models,  -- the model that was live when this one was retrained
    root TEXT NOT NULL,             -- the given model that it descends from, which names its base table
    candidate INTEGER NOT NULL,
    review TEXT                     -- JSON: what retraining used, and the comparison with the parent
);

-- The last row names the live model.
CREATE TABLE switches (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    action TEXT NOT NULL,       -- given, accepted, adjusted or rolled back
    model TEXT NOT NULL REFERENCES models,
    previous INTEGER REFERENCES switches  -- the switch that a rollback returns to
);

CREATE TABLE alarms (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    ended TEXT,
    result INTEGER NOT NULL REFERENCES results,
    model TEXT NOT NULL REFERENCES models,
    part_group TEXT,            -- null for the alarm about invalid recordings
    message TEXT NOT NULL,
    {_ADDED["alarms"]}
);
CREATE INDEX alarms_ringing ON alarms (model) WHERE ended IS NULL;

{ADDED_IN_2}
CREATE TABLE tallies (waiting INTEGER NOT NULL, decided INTEGER NOT NULL);
INSERT INTO tallies VALUES (0, 0);
CREATE TRIGGER tally_arrival AFTER INSERT ON results WHEN new.audit OR new.lane IS NOT NULL BEGIN
    UPDATE tallies SET waiting = waiting + 1;
END;
CREATE TRIGGER tally_decision AFTER UPDATE OF decision ON results BEGIN
    UPDATE tallies SET
        decided = decided + (old.decision IS NULL) - (new.decision IS NULL),
        waiting = waiting + (new.audit OR new.lane IS NOT NULL) * ((new.decision IS NULL) - (old.decision IS NULL));
END;
"""
