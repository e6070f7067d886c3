CREATE TABLE inorder_journal (
  -- Internal. Settled verdicts and moves of watermarks, in the order that they happened.
  step INTEGER PRIMARY KEY,
  ordinal INTEGER NOT NULL,  -- 0 for an `advance` outside a handler
  rule INTEGER NOT NULL,
  verdict INTEGER,           -- see inorder_verdict_words; NULL for an `advance`
  reason INTEGER NOT NULL,   -- see inorder_reason_words
  effect INTEGER,            -- on its key: NULL none, 0 joined its history, else as inorder_keys.kind
  key TEXT,
  version,                   -- an integer, or its terms with commas between them
  previous INTEGER,          -- the step before it in its key's history
  beaten_by INTEGER,
  settled_at INTEGER NOT NULL,
  deferred_at INTEGER,
  lateness INTEGER,          -- nanoseconds behind the watermark; NULL unless its version is a time
  attempts INTEGER NOT NULL,
  needs BLOB,                -- its prerequisites, each as length ':' text
  detail INTEGER,            -- its number in inorder_details
  sorted BLOB,               -- the version as bytes that sort, unless its terms are 64-bit integers
  range_from INTEGER,        -- the first number, if it stands for several: `version` is the last
  is_listed INTEGER          -- NULL if it is its event's `first_step`, and else 1
);
INSERT INTO inorder_journal
  SELECT step, ordinal, rule, verdict, reason, effect, key, version, previous, beaten_by,
         settled_at, deferred_at, lateness, attempts, needs,
         iif(detail IS NULL, NULL,
             (SELECT number FROM inorder_details WHERE ordinal = s.ordinal AND text = s.detail)),
         NULL, NULL, 1
  FROM inorder_steps s;
DROP TABLE inorder_steps;
CREATE INDEX inorder_journal_by_ordinal ON inorder_journal (ordinal) WHERE is_listed;
CREATE INDEX inorder_journal_keyless ON inorder_journal (ordinal) WHERE rule = 0 AND verdict NOT NULL;

CREATE VIEW inorder_event_steps AS
  -- Internal. The steps that belong to events, in a form that SQLite can search by ordinal.
  SELECT s.* FROM inorder_journal s JOIN inorder_log l ON l.ordinal = s.ordinal
  WHERE s.is_listed AND s.ordinal = l.ordinal OR s.step = l.first_step;

DROP TABLE inorder_mentions;

CREATE TABLE inorder_segments (
  -- Internal, and written behind. The pieces in which the journal is indexed by key.
  first INTEGER PRIMARY KEY,  -- step
  last INTEGER NOT NULL,
  entries INTEGER NOT NULL,
  removed INTEGER NOT NULL    -- how many of the entries name steps that have gone since
);

CREATE TABLE inorder_segment_buckets (
  -- Internal. Which steps of a segment have a key or a prerequisite.
  slot INTEGER PRIMARY KEY,  -- 64 times the segment's first step, plus 6 bits of the key's hash
  entries BLOB NOT NULL      -- each 4 more bytes of the hash, and 2 of the step less the first
);

CREATE TABLE inorder_counts (
  -- Internal, and written behind. How many of the indexed steps are of each kind.
  kind INTEGER NOT NULL,   -- a rule's number, or -1 lateness, -2 length of the wait, -3 ties
  which INTEGER NOT NULL,  -- the verdict, or the bar of the histogram
  count INTEGER NOT NULL,
  PRIMARY KEY (kind, which)
) WITHOUT ROWID;

CREATE TABLE inorder_keys (
  -- Internal, and written behind: read inorder_watermarks.
  key TEXT PRIMARY KEY,
  version,
  sorted BLOB,
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  kind INTEGER NOT NULL,  -- 1 once, 2 latest, 3 highest, 4 sequence, 5 advanced, 6 deleted, 7 erased
  head INTEGER NOT NULL   -- the last step of its history
) WITHOUT ROWID;
INSERT INTO inorder_keys SELECT key, version, NULL, ordinal, rule, kind, head FROM inorder_marks;
DROP TABLE inorder_marks;

CREATE VIEW inorder_recent_moves AS
  -- Internal. The watermarks that have moved since inorder_keys was last written.
  SELECT key, version, ordinal, effect AS kind, max(step) AS step
  FROM inorder_journal
  WHERE step > (SELECT value FROM inorder_values WHERE name = 'keys_through') AND effect > 0
  GROUP BY key;

CREATE VIEW inorder_watermarks AS
  -- For each key that is set: the greatest version applied, and the event that holds it. Public.
  SELECT key, version, nullif(ordinal, 0) AS ordinal, kind >= 6 AS deleted
  FROM inorder_recent_moves
  UNION ALL
  SELECT key, version, nullif(ordinal, 0), kind >= 6
  FROM inorder_keys
  WHERE key NOT IN (SELECT key FROM inorder_journal
                    WHERE step > (SELECT value FROM inorder_values WHERE name = 'keys_through')
                      AND effect > 0);

CREATE VIEW inorder_applied AS
  -- The applied verdicts. ORDER BY step gives the order in which their handlers ran. Public.
  SELECT step,
         ordinal,
         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,
         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,
         key,
         version,
         settled_at AS applied_at
  FROM inorder_event_steps s
  WHERE verdict = 0;
