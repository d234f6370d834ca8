export const bell = (table, channel, payload = "''", on = 'INSERT') => `
  CREATE FUNCTION ring_${channel}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN PERFORM pg_notify('${channel}', ${payload}); RETURN NULL; END $$;
  CREATE TRIGGER ring AFTER ${on} ON ${table} FOR EACH ROW EXECUTE FUNCTION ring_${channel}();`;

/** An application's tables that share something with a queue. */
export const LOOKALIKES = `
  CREATE TABLE users (id serial PRIMARY KEY, status text, encrypted_password text, attempts int, locked_at timestamptz);
  CREATE TABLE orders (id serial PRIMARY KEY, status text DEFAULT 'pending', data jsonb, completed_at timestamptz);
  ${bell('orders', 'changes', 'NEW.id::text', 'INSERT OR UPDATE OR DELETE')}
  CREATE TABLE customers (id serial PRIMARY KEY, status text); ${bell('customers', 'signed_up')}
  CREATE TABLE posts (id serial PRIMARY KEY, body text, published_at timestamptz, scheduled_at timestamptz, state text);
  CREATE TABLE tasks (id serial PRIMARY KEY, title text, status text, due_at timestamptz, completed_at timestamptz);
  CREATE TABLE job_applications (id serial PRIMARY KEY, job_id int, status text);
  CREATE TABLE failed_jobs (id serial PRIMARY KEY, queue text, payload text, failed_at timestamptz);
  CREATE TABLE "JobHistory" (id serial PRIMARY KEY, status text, payload jsonb, attempts int, run_at timestamptz);
  CREATE TABLE events (id serial PRIMARY KEY, payload jsonb, created_at timestamptz); ${bell('events', 'appended')}
  CREATE TABLE chat (id serial PRIMARY KEY, body text, sent_at timestamptz NOT NULL); ${bell('chat', 'said')}
  CREATE TABLE artworks (id serial PRIMARY KEY, status text);
  CREATE TABLE frameworks (id serial PRIMARY KEY, metadata jsonb);
  CREATE TABLE homework (id serial PRIMARY KEY, completed bool);
  CREATE TABLE todo_tasks (id serial PRIMARY KEY, name text, status text, due_date date);
  CREATE TABLE board_jobs (id serial PRIMARY KEY, job_title text, status text);
  CREATE TABLE queues (id serial PRIMARY KEY, name text, paused bool);
  CREATE TABLE networks (id serial PRIMARY KEY, status text);`;
