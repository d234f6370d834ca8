"""Waits for one hint, uses COPY, and claims twice in a pipeline."""
import sys

import psycopg

CLAIM = """UPDATE jobs SET status = %s WHERE id = (
  SELECT id FROM jobs WHERE status = 'pending' LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id"""

with psycopg.connect(sys.argv[1], autocommit=True) as db:
    print(db.execute("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").fetchone()[0])
    db.execute("LISTEN bell")
    hints = db.notifies()
    next(hints)
    hints.close()
    with db.cursor().copy("COPY jobs (status) FROM STDIN") as copy:
        copy.write_row(["done"])
    with db.pipeline():
        for _ in range(2):
            db.execute(CLAIM, ["done"], prepare=True)
