"""A correct worker with one connection for everything, which holds a job's lock while it works. It reads only PG*."""
import select
import time

import psycopg

NEXT = "SELECT id FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED"
hints = []


def run_next(db):
    with db.transaction():
        job = db.execute(NEXT).fetchone()
        if job:
            time.sleep(0.5)
            db.execute("UPDATE jobs SET state = 'done' WHERE id = %s", job)
    return job


while True:
    try:
        with psycopg.connect(autocommit=True) as db:
            db.add_notify_handler(hints.append)
            db.execute("LISTEN bell")
            while True:
                hints.clear()
                while run_next(db):
                    pass
                # Without a hint for this long, the connection is not trusted any more.
                if not hints and not select.select([db], [], [], 10)[0]:
                    break
    except psycopg.OperationalError:
        time.sleep(0.2)
