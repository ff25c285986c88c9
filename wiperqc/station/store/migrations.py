"""Bring a store of an earlier schema up to date, in one transaction."""

import json
import sqlite3

from wiperqc.station.store.causes import cause_of
from wiperqc.station.store.schema import ADDED_COLUMNS, ADDED_IN_2, TOTALED

_FILL = f"""
DROP TRIGGER tally_day;
DROP TABLE days;
UPDATE results SET arrived = time, day = date(time, 'localtime');
UPDATE results SET cause = (SELECT cause_of(json) FROM inspections WHERE result = results.id) WHERE verdict != 'pass';
UPDATE results SET take = iif(takes.place = 1, 'first', 'retest'), final = iif(takes.place = 1, takes.last, '')
FROM (
    SELECT id, row_number() OVER part AS place, last_value(verdict) OVER part AS last
    FROM results WHERE source != 'pool' AND verdict != 'invalid'
    WINDOW part AS (
        PARTITION BY serial, part_group, iif(serial IS NULL, id, 0) ORDER BY time, id
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
    )
) AS takes WHERE takes.id = results.id;
UPDATE decisions SET stands = id WHERE answer != 'undo';
UPDATE watched SET sha256 = latest.sha256
FROM (SELECT file, sha256, max(id) FROM results WHERE source = 'watch' GROUP BY file) AS latest WHERE file = name;
UPDATE alarms SET first = result, last = result;
{ADDED_IN_2}
INSERT INTO totals
SELECT {", ".join(TOTALED)}, count(*) FROM results WHERE source != 'pool' GROUP BY {", ".join(TOTALED)};
"""


def script_from_1(db: sqlite3.Connection) -> str:
    """The statements that turn schema 1 into schema 2, to be run on this connection."""
    db.create_function("cause_of", 1, lambda text: cause_of(json.loads(text)))
    added = (f"ALTER TABLE {table} ADD COLUMN {each};" for table, columns in ADDED_COLUMNS.items() for each in columns)
    return "".join(added) + _FILL
