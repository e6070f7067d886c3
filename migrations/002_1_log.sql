-- Public: the fields that came beside the payload, as a JSON object of strings. NULL if none did.
ALTER TABLE inorder_log ADD COLUMN meta TEXT;

DROP VIEW inorder_gaps;
DROP VIEW inorder_applied;
DROP VIEW inorder_verdicts;
DROP VIEW inorder_pending;
DROP VIEW inorder_watermarks;
DROP VIEW inorder_recent_moves;

-- Each ALTER reads the whole schema again, so the rest come while it is small.

-- Internal: the step that came next as it was logged, which is nearly always its only verdict.
ALTER TABLE inorder_log ADD COLUMN first_step INTEGER;

-- Its keys and prerequisites, each as length ':' text, by which `forget` finds it.
ALTER TABLE inorder_pruned_ids ADD COLUMN keys BLOB;

-- 1 once the rule's seed has run.
ALTER TABLE inorder_rules ADD COLUMN seeded INTEGER NOT NULL DEFAULT 0;
-- 1 if it deletes its keys.
ALTER TABLE inorder_rules ADD COLUMN tombstone INTEGER NOT NULL DEFAULT 0;
-- The names of the ways in which its events got their ids, and were compared. Empty if not known.
ALTER TABLE inorder_rules ADD COLUMN ids TEXT NOT NULL DEFAULT '';
ALTER TABLE inorder_rules ADD COLUMN content TEXT NOT NULL DEFAULT '';

CREATE TABLE inorder_values (
  -- Internal. The store's own counters and choices. One that is absent is 0.
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO inorder_values SELECT 'seed', seed FROM inorder_state;
INSERT INTO inorder_values SELECT 'ids_through', ids_through FROM inorder_state;
INSERT INTO inorder_values SELECT 'keys_through', marks_through FROM inorder_state;
INSERT INTO inorder_values SELECT 'step_floor', step_floor FROM inorder_state;
INSERT INTO inorder_values SELECT 'erasures', erasures FROM inorder_state;
INSERT INTO inorder_values SELECT 'pruned', pruned FROM inorder_state;
INSERT INTO inorder_values SELECT 'forgotten_through', forgotten_through FROM inorder_state;
INSERT INTO inorder_values SELECT 'prune_cursor', prune_cursor FROM inorder_state;
INSERT INTO inorder_values SELECT 'pruned_at', pruned_at FROM inorder_state;
INSERT INTO inorder_values SELECT 'format_1_through', coalesce(max(ordinal), 0) FROM inorder_log;
-- Format 1 moved rows as it pruned and erased, which can leave copies of them in unused space.
INSERT INTO inorder_values
  SELECT 'log_has_strays', pruned > 0 OR (SELECT 1 FROM inorder_log WHERE erased) NOT NULL
  FROM inorder_state;
DROP TABLE inorder_state;

CREATE TABLE inorder_details (
  -- Internal. The details of verdicts. An error may quote a payload, so they are kept as the log
  -- is: only appended, where erasing can reach every copy.
  number INTEGER PRIMARY KEY,
  ordinal INTEGER NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX inorder_details_by_ordinal ON inorder_details (ordinal);
INSERT INTO inorder_details (ordinal, text)
  SELECT ordinal, detail FROM inorder_steps WHERE detail NOT NULL;
INSERT INTO inorder_details (ordinal, text)
  SELECT ordinal, detail FROM inorder_held WHERE detail NOT NULL;

CREATE TABLE inorder_clock_jumps (
  -- Internal. Where the clock jumped, so that `keep` and `expire` count only time that passed.
  number INTEGER PRIMARY KEY,
  ordinal INTEGER NOT NULL,  -- the last event before the jump
  step INTEGER NOT NULL,     -- and the last step
  doubted INTEGER NOT NULL   -- how many nanoseconds of it are not believed; below 0 if it went back
);
INSERT INTO inorder_values
  SELECT 'clock_seen', received_at FROM inorder_log ORDER BY ordinal DESC LIMIT 1;

CREATE TABLE inorder_grace (
  -- Internal. Time-outs and windows that ran out while the store was closed, and still wait.
  through INTEGER PRIMARY KEY,  -- their deadlines are up to this, and above the row before
  remaining INTEGER NOT NULL    -- nanoseconds for which the store has still to be open
);

CREATE TABLE inorder_expired (
  -- Internal. For a `latest` rule with `expire`, the greatest version that a key had as it expired.
  rule INTEGER PRIMARY KEY,
  version NOT NULL,
  sorted BLOB
);
