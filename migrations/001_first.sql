CREATE TABLE inorder_migrations (
  -- The schema steps applied to this file. The greatest number of 'inorder' is its format.
  owner TEXT NOT NULL,          -- 'inorder' or 'app'
  number INTEGER NOT NULL,
  sql TEXT NOT NULL,
  applied_at INTEGER NOT NULL,  -- Unix nanoseconds, as are all times here
  PRIMARY KEY (owner, number)
) WITHOUT ROWID;

CREATE TABLE inorder_log (
  -- Every event, in the order of arrival. Public.
  ordinal INTEGER PRIMARY KEY,
  type TEXT NOT NULL,            -- empty for input that could not be read
  id TEXT,                       -- shared by redeliveries
  received_at INTEGER NOT NULL,  -- Unix nanoseconds
  fingerprint INTEGER,           -- internal: its entry in inorder_id_buckets
  erased INTEGER NOT NULL,       -- 1 once the payload was blanked for good
  payload NOT NULL               -- TEXT if it is UTF-8 without NUL, else a BLOB
);

CREATE TABLE inorder_state (
  -- Internal. One row.
  seed INTEGER NOT NULL,                      -- of fingerprints
  ids_through INTEGER NOT NULL DEFAULT 0,     -- inorder_id_buckets has the ids up to this ordinal
  marks_through INTEGER NOT NULL DEFAULT 0,   -- inorder_marks has the moves up to this step
  mentions_through INTEGER NOT NULL DEFAULT 0,-- inorder_mentions has the steps up to this one
  step_floor INTEGER NOT NULL DEFAULT 0,      -- the last step given out when one was deleted
  resets INTEGER NOT NULL DEFAULT 0,          -- tells other processes to drop cached watermarks
  erasures INTEGER NOT NULL DEFAULT 0,        -- above 0 while erased text may be in the WAL
  pruned INTEGER NOT NULL DEFAULT 0,          -- how many events were removed
  forgotten_through INTEGER NOT NULL DEFAULT 0,  -- no id above this ordinal was forgotten
  prune_cursor INTEGER NOT NULL DEFAULT 0,    -- how far the present round of `keep` has come
  pruned_at INTEGER NOT NULL DEFAULT 0        -- when the last round ended
);
INSERT INTO inorder_state (seed) VALUES (random());

CREATE TABLE inorder_rules (
  -- Internal. Every rule that has opened this store. Rule 0 stands for the whole event.
  rule INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  ordering TEXT NOT NULL,   -- what rules that share a key must agree on
  waiting TEXT NOT NULL,    -- if this changes, the rule's waiting events are decided again
  current INTEGER NOT NULL  -- 1 if it was among the rules that last opened the store
);

CREATE TABLE inorder_steps (
  -- Internal. Settled verdicts and moves of watermarks, in the order that they happened.
  step INTEGER PRIMARY KEY,
  ordinal INTEGER NOT NULL,  -- 0 for an `advance` outside a handler
  rule INTEGER NOT NULL,
  verdict INTEGER,           -- see inorder_verdict_words; NULL for an `advance`
  reason INTEGER NOT NULL,   -- see inorder_reason_words
  effect INTEGER,            -- on its key: NULL none, 0 joined its history, else as inorder_marks.kind
  key TEXT,
  version,                   -- an integer, or several with commas between them
  previous INTEGER,          -- the step before it in its key's history
  beaten_by INTEGER,
  settled_at INTEGER NOT NULL,
  deferred_at INTEGER,
  lateness INTEGER,          -- nanoseconds behind the watermark; NULL unless its version is a time
  attempts INTEGER NOT NULL,
  needs BLOB,                -- its prerequisites, each as length ':' text
  detail TEXT
);
CREATE INDEX inorder_steps_by_ordinal ON inorder_steps (ordinal);

CREATE TABLE inorder_marks (
  -- Internal, and written behind: read inorder_watermarks.
  key TEXT PRIMARY KEY,
  version,
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  kind INTEGER NOT NULL,  -- 1 once, 2 latest, 3 highest, 4 sequence, 5 advanced, 6 deleted, 7 erased
  head INTEGER NOT NULL   -- the last step of its history
) WITHOUT ROWID;

CREATE TABLE inorder_held (
  -- Internal. Pending verdicts: read inorder_pending.
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  verdict INTEGER NOT NULL,
  reason INTEGER NOT NULL,
  key TEXT,
  version,
  place BLOB,          -- sorts the events of a sequence or a window
  first INTEGER,       -- in a sequence, its first number; else NULL
  waits_for TEXT,
  need INTEGER,        -- which row of inorder_needs that is
  beaten_by INTEGER,
  deferred_at INTEGER NOT NULL,
  started_at INTEGER,  -- when its time-out, retry or window began
  deadline INTEGER,
  due_at INTEGER,      -- the deadline, or the least integer once it is woken
  lateness INTEGER,
  attempts INTEGER NOT NULL,
  flags INTEGER NOT NULL,  -- 1 timed out, 2 may run late, 4 may run in conflict, 8 released,
                           -- 16 has rows in inorder_needs, 32 waits because its handler said so,
                           -- 64 timed out on a prerequisite
  detail TEXT,
  PRIMARY KEY (ordinal, rule)
) WITHOUT ROWID;
CREATE INDEX inorder_held_by_key ON inorder_held (key, reason, place) WHERE key IS NOT NULL;
CREATE INDEX inorder_held_by_wait ON inorder_held (waits_for) WHERE waits_for IS NOT NULL;
CREATE INDEX inorder_held_asking ON inorder_held (waits_for) WHERE flags & 32;
CREATE INDEX inorder_held_by_due ON inorder_held (rule, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX inorder_held_by_start ON inorder_held (rule, started_at) WHERE started_at IS NOT NULL;
CREATE INDEX inorder_held_overdue ON inorder_held (key, place) WHERE reason = 8 AND flags & 1;

CREATE TABLE inorder_needs (
  -- Internal. The prerequisites of a pending verdict, unless it waits for its only one.
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  need INTEGER NOT NULL,
  key TEXT NOT NULL,
  PRIMARY KEY (ordinal, rule, need)
) WITHOUT ROWID;
CREATE INDEX inorder_needs_by_key ON inorder_needs (key);

CREATE TABLE inorder_spans (
  -- Internal. Numbers that a sequence passes without running them in turn.
  key TEXT NOT NULL,
  last INTEGER NOT NULL,
  first INTEGER NOT NULL,
  kind INTEGER NOT NULL,  -- 0 below the first number seen, 1 skipped, 2 run late
  step INTEGER NOT NULL,  -- at which it ran late
  at INTEGER NOT NULL,
  PRIMARY KEY (key, last)
) WITHOUT ROWID;

CREATE TABLE inorder_milestones (
  -- Internal. Every 32nd number of a sequence: a short walk back from one finds any other.
  key TEXT NOT NULL,
  number INTEGER NOT NULL,
  step INTEGER NOT NULL,
  PRIMARY KEY (key, number)
) WITHOUT ROWID;

CREATE TABLE inorder_id_buckets (
  -- Internal, and written behind. A tree of fingerprints, by which redeliveries are found.
  bucket INTEGER PRIMARY KEY,  -- a 1 bit, then the leading bits that its fingerprints share
  entries BLOB NOT NULL        -- each a fingerprint and an ordinal, as 6 + 6 little-endian bytes
);

CREATE TABLE inorder_pruned_ids (
  -- Internal. Enough of a pruned event to know its redelivery.
  ordinal INTEGER PRIMARY KEY,
  id TEXT,
  received_at INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL,
  digest INTEGER  -- of its type and payload; NULL if it was erased
);

CREATE TABLE inorder_mentions (
  -- Internal. Which events have a key or prerequisite. Filled only where tombstones erase.
  key TEXT NOT NULL,
  ordinal INTEGER NOT NULL,
  PRIMARY KEY (key, ordinal)
) WITHOUT ROWID;

CREATE TABLE inorder_positions (
  -- The app's named positions, such as a broker's offset. Public.
  name TEXT PRIMARY KEY,
  value NOT NULL
) WITHOUT ROWID;

CREATE TABLE inorder_readers (
  -- How far each named reader has come in inorder_applied. Public.
  name TEXT PRIMARY KEY,
  step INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE inorder_actions (
  -- The operator actions taken. Public.
  number INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  action TEXT NOT NULL,
  key TEXT,
  ordinal INTEGER,
  rule TEXT,
  detail TEXT
);

CREATE TABLE inorder_verdict_words (
  -- Internal. The words for stored verdicts.
  verdict INTEGER PRIMARY KEY,
  word TEXT NOT NULL
);
INSERT INTO inorder_verdict_words VALUES
  (0, 'applied'), (1, 'stale'), (2, 'waiting'), (3, 'delayed'), (4, 'parked'), (5, 'discarded'),
  (6, 'unhandled');

CREATE TABLE inorder_reason_words (
  -- Internal. The words for stored reasons. 0 is no reason.
  reason INTEGER PRIMARY KEY,
  word TEXT NOT NULL
);
INSERT INTO inorder_reason_words VALUES
  (1, 'tie'), (2, 'timeout'), (3, 'late'), (4, 'older'), (5, 'deleted'), (6, 'repeat'),
  (7, 'after'), (8, 'gap'), (9, 'window'), (10, 'future'), (11, 'retry'), (12, 'error'),
  (13, 'invalid'), (14, 'conflict');

CREATE VIEW inorder_recent_moves AS
  -- Internal. The watermarks that have moved since inorder_marks was last written.
  SELECT key, version, ordinal, effect AS kind, max(step) AS step
  FROM inorder_steps
  WHERE step > (SELECT marks_through FROM inorder_state) AND effect > 0
  GROUP BY key;

CREATE VIEW inorder_watermarks AS
  -- For each key that is set: the greatest version applied, and the event that holds it. Public.
  SELECT key, version, nullif(ordinal, 0) AS ordinal, kind >= 6 AS deleted
  FROM inorder_recent_moves
  UNION ALL
  SELECT key, version, nullif(ordinal, 0), kind >= 6
  FROM inorder_marks
  WHERE key NOT IN (SELECT key FROM inorder_steps
                    WHERE step > (SELECT marks_through FROM inorder_state) AND effect > 0);

CREATE VIEW inorder_pending AS
  -- The waiting, delayed and parked verdicts. Public.
  SELECT ordinal,
         (SELECT name FROM inorder_rules r WHERE r.rule = h.rule) AS rule,
         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = h.verdict) AS verdict,
         (SELECT word FROM inorder_reason_words w WHERE w.reason = h.reason) AS reason,
         key,
         coalesce(detail, 'waits for ' || waits_for, 'beaten by event ' || beaten_by) AS detail,
         version,
         beaten_by,
         waits_for,                                   -- the key that it needs next
         deferred_at AS since,                        -- when it was first put off
         deadline AS until,                           -- when its time-out, retry or window ends
         attempts,                                    -- how often its handler has failed
         due_at IS NOT deadline AS due                -- 1: woken, for a process with its rule
  FROM inorder_held h;

CREATE VIEW inorder_verdicts AS
  -- The current verdict of each event and rule. `rule` is NULL for the whole event. Public.
  SELECT ordinal,
         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,
         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = s.verdict) AS verdict,
         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,
         key,
         coalesce(detail, 'beaten by event ' || beaten_by) AS detail,
         version,
         beaten_by,
         deferred_at,  -- when it was first put off, if it was
         settled_at    -- NULL while it is pending
  FROM inorder_steps s
  WHERE s.verdict IS NOT NULL
  UNION ALL
  SELECT ordinal, rule, verdict, reason, key, detail, version, beaten_by, since, NULL
  FROM inorder_pending;

CREATE VIEW inorder_applied AS
  -- The applied verdicts. ORDER BY step gives the order in which their handlers ran. Public.
  SELECT step,
         ordinal,
         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,
         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,
         key,
         version,
         settled_at AS applied_at
  FROM inorder_steps s
  WHERE verdict = 0;

CREATE VIEW inorder_gaps AS
  -- The numbers of each sequence that are missing (skipped = 0) or were passed over (1). Public.
  WITH waits AS (
    SELECT h.key, max(h.version) AS top,
           coalesce(r.version + 1, m.version + 1, min(h.first)) AS next
    FROM inorder_held h
    LEFT JOIN inorder_recent_moves r ON r.key = h.key
    LEFT JOIN inorder_marks m ON m.key = h.key
    WHERE h.key IS NOT NULL AND h.reason = 8 AND coalesce(r.kind, m.kind, 0) < 6
    GROUP BY h.key
  ), known AS (
    SELECT w.key, w.next, h.version AS first, h.version AS last
    FROM waits w CROSS JOIN inorder_held h ON h.key = w.key
    WHERE h.first IS NOT NULL AND h.version BETWEEN w.next AND w.top
    UNION ALL
    SELECT w.key, w.next, s.first, s.last
    FROM waits w CROSS JOIN inorder_spans s ON s.key = w.key
    WHERE s.last >= w.next AND s.first <= w.top
  ), holes AS (
    SELECT key, first - 1 AS last,
           coalesce(1 + max(last) OVER (PARTITION BY key ORDER BY first
                                        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
                    next) AS first,
           first AS present
    FROM known
  )
  SELECT key, first, last, 0 AS skipped FROM holes WHERE first < present
  UNION ALL
  SELECT key, first, last, 1 FROM inorder_spans WHERE kind = 1;
