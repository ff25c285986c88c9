"""The store's tables. Times are ISO 8601 in UTC, and days are local.

Every query of a page runs on an index or on the tallies, so that pages do not slow down as results pile up.
"""

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"wpqc")

SCHEMA = """
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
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
    traits TEXT NOT NULL        -- JSON: what the drift alarm follows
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
    note TEXT
);
CREATE INDEX decisions_by_result ON decisions (result);

CREATE TABLE watched (name TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;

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
    action TEXT NOT NULL,       -- given, accepted or rolled back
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
    message TEXT NOT NULL
);
CREATE INDEX alarms_ringing ON alarms (model) WHERE ended IS NULL;

CREATE TABLE days (day TEXT, verdict TEXT, count INTEGER NOT NULL, PRIMARY KEY (day, verdict)) WITHOUT ROWID;
CREATE TRIGGER tally_day AFTER INSERT ON results WHEN new.source != 'pool' BEGIN
    INSERT INTO days VALUES (date(new.time, 'localtime'), new.verdict, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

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
