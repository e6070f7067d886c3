CREATE TABLE inorder_pending_rows (
  -- Internal. Pending verdicts: read inorder_pending.
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  verdict INTEGER NOT NULL,
  reason INTEGER NOT NULL,
  key TEXT,
  version,             -- of a conflict of ids, its number in a sequence; the views leave that out
  place BLOB,          -- sorts the events of a sequence or a window
  first INTEGER,       -- in a sequence, its first number; else NULL
  waits_for TEXT,
  need INTEGER,        -- which row of inorder_needs that is
  beaten_by INTEGER,
  deferred_at INTEGER NOT NULL,
  started_at INTEGER,  -- when its time-out, retry or window began
  deadline INTEGER,
  due_at INTEGER,      -- the deadline of a retry or a future time; the least integer once it is woken
  lateness INTEGER,
  attempts INTEGER NOT NULL,
  flags INTEGER NOT NULL,  -- 1 timed out, 2 may run late, 4 may run in conflict, 8 released,
                           -- 16 has rows in inorder_needs, 32 waits because its handler said so,
                           -- 64 timed out on a prerequisite, 128 ahead of the clock and not
                           -- overtaken, 256 is or waits for a retry in a window, 512 was ahead of
                           -- the clock, 1024 overtaken, 2048 waits for a snapshot, 4096 of a run
                           -- that has ended, 8192 may be of a new run
  detail INTEGER,       -- its number in inorder_details
  sorted BLOB,          -- as in inorder_journal
  ends_at INTEGER,      -- the deadline of a time-out or a window, unless it is woken
  first_start INTEGER,  -- what started_at was before the clock went back
  range_from INTEGER,   -- as in inorder_journal
  until_bytes BLOB,     -- the version that waits_for must reach, as bytes that sort; empty if any
  until_version,        -- and as `version`
  until_sorted BLOB,    -- and `sorted` would hold it
  PRIMARY KEY (ordinal, rule)
) WITHOUT ROWID;
INSERT INTO inorder_pending_rows (
    ordinal, rule, verdict, reason, key, version, place, first, waits_for, need, beaten_by,
    deferred_at, started_at, deadline, due_at, lateness, attempts, flags, detail, ends_at,
    until_bytes)
  SELECT ordinal, rule, verdict, reason, key, version, place, first, waits_for, need, beaten_by,
         deferred_at, started_at, deadline,
         iif(reason IN (7, 8, 9) AND due_at IS deadline, NULL, due_at), lateness, attempts,
         flags | iif(reason = 10, 128 | 512, 0),
         (SELECT number FROM inorder_details WHERE ordinal = h.ordinal AND text = h.detail),
         iif(reason IN (7, 8, 9) AND due_at IS deadline, due_at, NULL), x''
  FROM inorder_held h;
DROP TABLE inorder_held;
CREATE INDEX inorder_pending_by_key ON inorder_pending_rows (key, reason, place) WHERE key IS NOT NULL;
CREATE INDEX inorder_pending_by_wait ON inorder_pending_rows (waits_for) WHERE waits_for IS NOT NULL;
CREATE INDEX inorder_pending_asking ON inorder_pending_rows (waits_for, until_bytes) WHERE flags & 32;
CREATE INDEX inorder_pending_by_due ON inorder_pending_rows (rule, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX inorder_pending_by_end ON inorder_pending_rows (rule, ends_at) WHERE ends_at IS NOT NULL;
CREATE INDEX inorder_pending_by_start ON inorder_pending_rows (rule, started_at) WHERE started_at IS NOT NULL;
CREATE INDEX inorder_pending_restarted ON inorder_pending_rows (rule, first_start) WHERE first_start IS NOT NULL;
-- The few that a move of their key may concern: flags 1, 128 and 256.
CREATE INDEX inorder_pending_watching ON inorder_pending_rows (key, reason, place) WHERE flags & 385;

CREATE TABLE inorder_ranges (
  -- Internal. Numbers that a sequence passes without running them in turn.
  key TEXT NOT NULL,
  last INTEGER NOT NULL,
  first INTEGER NOT NULL,
  kind INTEGER NOT NULL,  -- 0 below the first number seen, 1 skipped, 2 run late, 3 in a snapshot
  step INTEGER NOT NULL,  -- at which it ran late
  at INTEGER NOT NULL,
  PRIMARY KEY (key, last)
) WITHOUT ROWID;
INSERT INTO inorder_ranges SELECT key, last, first, kind, step, at FROM inorder_spans;
DROP TABLE inorder_spans;

CREATE TABLE inorder_runs (
  -- Internal. Sequences whose sender has counted from the start again, or may have.
  key TEXT PRIMARY KEY,
  ended INTEGER NOT NULL,           -- how many runs have ended
  ended_at_event INTEGER NOT NULL,  -- the last event when the last one did
  ended_at_step INTEGER NOT NULL,   -- and the last step
  first_again INTEGER NOT NULL,     -- the newest conflict with the first number, or 0
  second_number INTEGER NOT NULL,   -- the number that follows it
  second_again INTEGER NOT NULL,    -- the conflict with that number, once the new run is parked
  parked_from INTEGER NOT NULL,     -- the first event of that run, or 0
  stale_snapshot INTEGER NOT NULL,  -- the first stale snapshot since the key last moved, or 0
  stale_at_step INTEGER NOT NULL,   -- the end of the key's history then
  stale_since INTEGER NOT NULL      -- 1 if another event has been stale after it
) WITHOUT ROWID;
CREATE INDEX inorder_runs_in_doubt ON inorder_runs (key) WHERE parked_from OR stale_since;

CREATE TABLE inorder_earlier_numbers (
  -- Internal. The events that ran in a sequence's last few runs before the present one.
  key TEXT NOT NULL,
  number INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (key, number, ordinal)
) WITHOUT ROWID;

-- No watermark of `latest` is a later time, so `status` seldom has to look for those that are ahead.
INSERT INTO inorder_values
  SELECT 'times_through', max(CAST(version AS INTEGER))
  FROM (SELECT version, kind FROM inorder_keys UNION ALL SELECT version, kind FROM inorder_recent_moves)
  WHERE kind = 2 GROUP BY kind;

CREATE VIEW inorder_pending AS
  -- The waiting, delayed and parked verdicts. Public.
  SELECT ordinal,
         (SELECT name FROM inorder_rules r WHERE r.rule = p.rule) AS rule,
         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = p.verdict) AS verdict,
         (SELECT word FROM inorder_reason_words w WHERE w.reason = p.reason) AS reason,
         key,
         coalesce((SELECT text FROM inorder_details WHERE number = p.detail),
                  'waits for ' || iif(flags & 2048, 'a snapshot of ', '') || waits_for
                    || coalesce(' to reach ' || until_version, ''),
                  'beaten by event ' || beaten_by) AS detail,
         iif(p.rule = 0, NULL, version) AS version,
         beaten_by,
         waits_for,                                   -- the key that it needs next
         deferred_at AS since,                        -- when it was first put off
         deadline AS until,                           -- when its time-out, retry or window ends
         attempts,                                    -- how often its handler has failed
         coalesce(due_at, ends_at) IS NOT deadline AS due  -- 1: woken, for a process with its rule
  FROM inorder_pending_rows p;

CREATE VIEW inorder_verdicts AS
  -- The current verdict of each event and rule. `rule` is NULL for the whole event. Public.
  SELECT ordinal,
         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,
         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = s.verdict) AS verdict,
         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,
         key,
         coalesce((SELECT text FROM inorder_details WHERE number = s.detail),
                  'beaten by event ' || beaten_by) AS detail,
         iif(s.rule = 0, NULL, version) AS version,
         beaten_by,
         deferred_at,  -- when it was first put off, if it was
         settled_at    -- NULL while it is pending
  FROM inorder_event_steps s
  WHERE s.verdict IS NOT NULL
  UNION ALL
  SELECT ordinal, rule, verdict, reason, key, detail, version, beaten_by, since, NULL
  FROM inorder_pending;

CREATE VIEW inorder_keyless AS
  -- The events that have a verdict as a whole, since no rule took them. Public.
  SELECT ordinal FROM inorder_journal WHERE rule = 0 AND verdict NOT NULL
  UNION ALL
  SELECT ordinal FROM inorder_pending_rows WHERE rule = 0;

CREATE VIEW inorder_gaps AS
  -- The numbers of each sequence that are missing (skipped = 0) or were passed over (1). Public.
  WITH waits AS (
    SELECT h.key, max(coalesce(h.range_from, h.version)) AS top,
           coalesce(r.version + 1, m.version + 1, min(h.first)) AS next
    FROM inorder_pending_rows h
    LEFT JOIN inorder_recent_moves r ON r.key = h.key
    LEFT JOIN inorder_keys m ON m.key = h.key
    WHERE h.key IS NOT NULL AND h.reason = 8 AND coalesce(r.kind, m.kind, 0) < 6
    GROUP BY h.key
  ), known AS (
    SELECT w.key, w.next, coalesce(h.range_from, h.version) AS first, h.version AS last
    FROM waits w CROSS JOIN inorder_pending_rows h ON h.key = w.key
    WHERE h.first IS NOT NULL AND coalesce(h.range_from, h.version) <= w.top
      AND h.version >= w.next AND (h.range_from IS NULL OR h.reason NOT IN (3, 14))
    UNION ALL
    SELECT w.key, w.next, s.first, s.last
    FROM waits w CROSS JOIN inorder_ranges s ON s.key = w.key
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
  SELECT key, first, last, 1 FROM inorder_ranges WHERE kind = 1;
