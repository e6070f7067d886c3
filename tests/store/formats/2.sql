PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE inorder_migrations (
  -- The schema steps applied to this file. The greatest number of 'inorder' is its format.
  owner TEXT NOT NULL,          -- 'inorder' or 'app'
  number INTEGER NOT NULL,
  sql TEXT NOT NULL,
  applied_at INTEGER NOT NULL,  -- Unix nanoseconds, as are all times here
  PRIMARY KEY (owner, number)
) WITHOUT ROWID;
INSERT INTO inorder_migrations VALUES('app',1,'CREATE TABLE ran (turn INTEGER PRIMARY KEY, payload)',1767225600000000000);
INSERT INTO inorder_migrations VALUES('inorder',1,replace('CREATE TABLE inorder_migrations (\n  -- The schema steps applied to this file. The greatest number of ''inorder'' is its format.\n  owner TEXT NOT NULL,          -- ''inorder'' or ''app''\n  number INTEGER NOT NULL,\n  sql TEXT NOT NULL,\n  applied_at INTEGER NOT NULL,  -- Unix nanoseconds, as are all times here\n  PRIMARY KEY (owner, number)\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_log (\n  -- Every event, in the order of arrival. Public.\n  ordinal INTEGER PRIMARY KEY,\n  type TEXT NOT NULL,            -- empty for input that could not be read\n  id TEXT,                       -- shared by redeliveries\n  received_at INTEGER NOT NULL,  -- Unix nanoseconds\n  fingerprint INTEGER,           -- internal: its entry in inorder_id_buckets\n  erased INTEGER NOT NULL,       -- 1 once the payload was blanked for good\n  payload NOT NULL               -- TEXT if it is UTF-8 without NUL, else a BLOB\n);\n\nCREATE TABLE inorder_state (\n  -- Internal. One row.\n  seed INTEGER NOT NULL,                      -- of fingerprints\n  ids_through INTEGER NOT NULL DEFAULT 0,     -- inorder_id_buckets has the ids up to this ordinal\n  marks_through INTEGER NOT NULL DEFAULT 0,   -- inorder_marks has the moves up to this step\n  mentions_through INTEGER NOT NULL DEFAULT 0,-- inorder_mentions has the steps up to this one\n  step_floor INTEGER NOT NULL DEFAULT 0,      -- the last step given out when one was deleted\n  resets INTEGER NOT NULL DEFAULT 0,          -- tells other processes to drop cached watermarks\n  erasures INTEGER NOT NULL DEFAULT 0,        -- above 0 while erased text may be in the WAL\n  pruned INTEGER NOT NULL DEFAULT 0,          -- how many events were removed\n  forgotten_through INTEGER NOT NULL DEFAULT 0,  -- no id above this ordinal was forgotten\n  prune_cursor INTEGER NOT NULL DEFAULT 0,    -- how far the present round of `keep` has come\n  pruned_at INTEGER NOT NULL DEFAULT 0        -- when the last round ended\n);\nINSERT INTO inorder_state (seed) VALUES (random());\n\nCREATE TABLE inorder_rules (\n  -- Internal. Every rule that has opened this store. Rule 0 stands for the whole event.\n  rule INTEGER PRIMARY KEY,\n  name TEXT NOT NULL,\n  ordering TEXT NOT NULL,   -- what rules that share a key must agree on\n  waiting TEXT NOT NULL,    -- if this changes, the rule''s waiting events are decided again\n  current INTEGER NOT NULL  -- 1 if it was among the rules that last opened the store\n);\n\nCREATE TABLE inorder_steps (\n  -- Internal. Settled verdicts and moves of watermarks, in the order that they happened.\n  step INTEGER PRIMARY KEY,\n  ordinal INTEGER NOT NULL,  -- 0 for an `advance` outside a handler\n  rule INTEGER NOT NULL,\n  verdict INTEGER,           -- see inorder_verdict_words; NULL for an `advance`\n  reason INTEGER NOT NULL,   -- see inorder_reason_words\n  effect INTEGER,            -- on its key: NULL none, 0 joined its history, else as inorder_marks.kind\n  key TEXT,\n  version,                   -- an integer, or several with commas between them\n  previous INTEGER,          -- the step before it in its key''s history\n  beaten_by INTEGER,\n  settled_at INTEGER NOT NULL,\n  deferred_at INTEGER,\n  lateness INTEGER,          -- nanoseconds behind the watermark; NULL unless its version is a time\n  attempts INTEGER NOT NULL,\n  needs BLOB,                -- its prerequisites, each as length '':'' text\n  detail TEXT\n);\nCREATE INDEX inorder_steps_by_ordinal ON inorder_steps (ordinal);\n\nCREATE TABLE inorder_marks (\n  -- Internal, and written behind: read inorder_watermarks.\n  key TEXT PRIMARY KEY,\n  version,\n  ordinal INTEGER NOT NULL,\n  rule INTEGER NOT NULL,\n  kind INTEGER NOT NULL,  -- 1 once, 2 latest, 3 highest, 4 sequence, 5 advanced, 6 deleted, 7 erased\n  head INTEGER NOT NULL   -- the last step of its history\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_held (\n  -- Internal. Pending verdicts: read inorder_pending.\n  ordinal INTEGER NOT NULL,\n  rule INTEGER NOT NULL,\n  verdict INTEGER NOT NULL,\n  reason INTEGER NOT NULL,\n  key TEXT,\n  version,\n  place BLOB,          -- sorts the events of a sequence or a window\n  first INTEGER,       -- in a sequence, its first number; else NULL\n  waits_for TEXT,\n  need INTEGER,        -- which row of inorder_needs that is\n  beaten_by INTEGER,\n  deferred_at INTEGER NOT NULL,\n  started_at INTEGER,  -- when its time-out, retry or window began\n  deadline INTEGER,\n  due_at INTEGER,      -- the deadline, or the least integer once it is woken\n  lateness INTEGER,\n  attempts INTEGER NOT NULL,\n  flags INTEGER NOT NULL,  -- 1 timed out, 2 may run late, 4 may run in conflict, 8 released,\n                           -- 16 has rows in inorder_needs, 32 waits because its handler said so,\n                           -- 64 timed out on a prerequisite\n  detail TEXT,\n  PRIMARY KEY (ordinal, rule)\n) WITHOUT ROWID;\nCREATE INDEX inorder_held_by_key ON inorder_held (key, reason, place) WHERE key IS NOT NULL;\nCREATE INDEX inorder_held_by_wait ON inorder_held (waits_for) WHERE waits_for IS NOT NULL;\nCREATE INDEX inorder_held_asking ON inorder_held (waits_for) WHERE flags & 32;\nCREATE INDEX inorder_held_by_due ON inorder_held (rule, due_at) WHERE due_at IS NOT NULL;\nCREATE INDEX inorder_held_by_start ON inorder_held (rule, started_at) WHERE started_at IS NOT NULL;\nCREATE INDEX inorder_held_overdue ON inorder_held (key, place) WHERE reason = 8 AND flags & 1;\n\nCREATE TABLE inorder_needs (\n  -- Internal. The prerequisites of a pending verdict, unless it waits for its only one.\n  ordinal INTEGER NOT NULL,\n  rule INTEGER NOT NULL,\n  need INTEGER NOT NULL,\n  key TEXT NOT NULL,\n  PRIMARY KEY (ordinal, rule, need)\n) WITHOUT ROWID;\nCREATE INDEX inorder_needs_by_key ON inorder_needs (key);\n\nCREATE TABLE inorder_spans (\n  -- Internal. Numbers that a sequence passes without running them in turn.\n  key TEXT NOT NULL,\n  last INTEGER NOT NULL,\n  first INTEGER NOT NULL,\n  kind INTEGER NOT NULL,  -- 0 below the first number seen, 1 skipped, 2 run late\n  step INTEGER NOT NULL,  -- at which it ran late\n  at INTEGER NOT NULL,\n  PRIMARY KEY (key, last)\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_milestones (\n  -- Internal. Every 32nd number of a sequence: a short walk back from one finds any other.\n  key TEXT NOT NULL,\n  number INTEGER NOT NULL,\n  step INTEGER NOT NULL,\n  PRIMARY KEY (key, number)\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_id_buckets (\n  -- Internal, and written behind. A tree of fingerprints, by which redeliveries are found.\n  bucket INTEGER PRIMARY KEY,  -- a 1 bit, then the leading bits that its fingerprints share\n  entries BLOB NOT NULL        -- each a fingerprint and an ordinal, as 6 + 6 little-endian bytes\n);\n\nCREATE TABLE inorder_pruned_ids (\n  -- Internal. Enough of a pruned event to know its redelivery.\n  ordinal INTEGER PRIMARY KEY,\n  id TEXT,\n  received_at INTEGER NOT NULL,\n  fingerprint INTEGER NOT NULL,\n  digest INTEGER  -- of its type and payload; NULL if it was erased\n);\n\nCREATE TABLE inorder_mentions (\n  -- Internal. Which events have a key or prerequisite. Filled only where tombstones erase.\n  key TEXT NOT NULL,\n  ordinal INTEGER NOT NULL,\n  PRIMARY KEY (key, ordinal)\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_positions (\n  -- The app''s named positions, such as a broker''s offset. Public.\n  name TEXT PRIMARY KEY,\n  value NOT NULL\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_readers (\n  -- How far each named reader has come in inorder_applied. Public.\n  name TEXT PRIMARY KEY,\n  step INTEGER NOT NULL\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_actions (\n  -- The operator actions taken. Public.\n  number INTEGER PRIMARY KEY,\n  at INTEGER NOT NULL,\n  action TEXT NOT NULL,\n  key TEXT,\n  ordinal INTEGER,\n  rule TEXT,\n  detail TEXT\n);\n\nCREATE TABLE inorder_verdict_words (\n  -- Internal. The words for stored verdicts.\n  verdict INTEGER PRIMARY KEY,\n  word TEXT NOT NULL\n);\nINSERT INTO inorder_verdict_words VALUES\n  (0, ''applied''), (1, ''stale''), (2, ''waiting''), (3, ''delayed''), (4, ''parked''), (5, ''discarded''),\n  (6, ''unhandled'');\n\nCREATE TABLE inorder_reason_words (\n  -- Internal. The words for stored reasons. 0 is no reason.\n  reason INTEGER PRIMARY KEY,\n  word TEXT NOT NULL\n);\nINSERT INTO inorder_reason_words VALUES\n  (1, ''tie''), (2, ''timeout''), (3, ''late''), (4, ''older''), (5, ''deleted''), (6, ''repeat''),\n  (7, ''after''), (8, ''gap''), (9, ''window''), (10, ''future''), (11, ''retry''), (12, ''error''),\n  (13, ''invalid''), (14, ''conflict'');\n\nCREATE VIEW inorder_recent_moves AS\n  -- Internal. The watermarks that have moved since inorder_marks was last written.\n  SELECT key, version, ordinal, effect AS kind, max(step) AS step\n  FROM inorder_steps\n  WHERE step > (SELECT marks_through FROM inorder_state) AND effect > 0\n  GROUP BY key;\n\nCREATE VIEW inorder_watermarks AS\n  -- For each key that is set: the greatest version applied, and the event that holds it. Public.\n  SELECT key, version, nullif(ordinal, 0) AS ordinal, kind >= 6 AS deleted\n  FROM inorder_recent_moves\n  UNION ALL\n  SELECT key, version, nullif(ordinal, 0), kind >= 6\n  FROM inorder_marks\n  WHERE key NOT IN (SELECT key FROM inorder_steps\n                    WHERE step > (SELECT marks_through FROM inorder_state) AND effect > 0);\n\nCREATE VIEW inorder_pending AS\n  -- The waiting, delayed and parked verdicts. Public.\n  SELECT ordinal,\n         (SELECT name FROM inorder_rules r WHERE r.rule = h.rule) AS rule,\n         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = h.verdict) AS verdict,\n         (SELECT word FROM inorder_reason_words w WHERE w.reason = h.reason) AS reason,\n         key,\n         coalesce(detail, ''waits for '' || waits_for, ''beaten by event '' || beaten_by) AS detail,\n         version,\n         beaten_by,\n         waits_for,                                   -- the key that it needs next\n         deferred_at AS since,                        -- when it was first put off\n         deadline AS until,                           -- when its time-out, retry or window ends\n         attempts,                                    -- how often its handler has failed\n         due_at IS NOT deadline AS due                -- 1: woken, for a process with its rule\n  FROM inorder_held h;\n\nCREATE VIEW inorder_verdicts AS\n  -- The current verdict of each event and rule. `rule` is NULL for the whole event. Public.\n  SELECT ordinal,\n         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,\n         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = s.verdict) AS verdict,\n         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,\n         key,\n         coalesce(detail, ''beaten by event '' || beaten_by) AS detail,\n         version,\n         beaten_by,\n         deferred_at,  -- when it was first put off, if it was\n         settled_at    -- NULL while it is pending\n  FROM inorder_steps s\n  WHERE s.verdict IS NOT NULL\n  UNION ALL\n  SELECT ordinal, rule, verdict, reason, key, detail, version, beaten_by, since, NULL\n  FROM inorder_pending;\n\nCREATE VIEW inorder_applied AS\n  -- The applied verdicts. ORDER BY step gives the order in which their handlers ran. Public.\n  SELECT step,\n         ordinal,\n         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,\n         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,\n         key,\n         version,\n         settled_at AS applied_at\n  FROM inorder_steps s\n  WHERE verdict = 0;\n\nCREATE VIEW inorder_gaps AS\n  -- The numbers of each sequence that are missing (skipped = 0) or were passed over (1). Public.\n  WITH waits AS (\n    SELECT h.key, max(h.version) AS top,\n           coalesce(r.version + 1, m.version + 1, min(h.first)) AS next\n    FROM inorder_held h\n    LEFT JOIN inorder_recent_moves r ON r.key = h.key\n    LEFT JOIN inorder_marks m ON m.key = h.key\n    WHERE h.key IS NOT NULL AND h.reason = 8 AND coalesce(r.kind, m.kind, 0) < 6\n    GROUP BY h.key\n  ), known AS (\n    SELECT w.key, w.next, h.version AS first, h.version AS last\n    FROM waits w CROSS JOIN inorder_held h ON h.key = w.key\n    WHERE h.first IS NOT NULL AND h.version BETWEEN w.next AND w.top\n    UNION ALL\n    SELECT w.key, w.next, s.first, s.last\n    FROM waits w CROSS JOIN inorder_spans s ON s.key = w.key\n    WHERE s.last >= w.next AND s.first <= w.top\n  ), holes AS (\n    SELECT key, first - 1 AS last,\n           coalesce(1 + max(last) OVER (PARTITION BY key ORDER BY first\n                                        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),\n                    next) AS first,\n           first AS present\n    FROM known\n  )\n  SELECT key, first, last, 0 AS skipped FROM holes WHERE first < present\n  UNION ALL\n  SELECT key, first, last, 1 FROM inorder_spans WHERE kind = 1;\n','\n',char(10)),1767225600000000000);
INSERT INTO inorder_migrations VALUES('inorder',2,replace('-- Public: the fields that came beside the payload, as a JSON object of strings. NULL if none did.\nALTER TABLE inorder_log ADD COLUMN meta TEXT;\n\nDROP VIEW inorder_gaps;\nDROP VIEW inorder_applied;\nDROP VIEW inorder_verdicts;\nDROP VIEW inorder_pending;\nDROP VIEW inorder_watermarks;\nDROP VIEW inorder_recent_moves;\n\n-- Each ALTER reads the whole schema again, so the rest come while it is small.\n\n-- Internal: the step that came next as it was logged, which is nearly always its only verdict.\nALTER TABLE inorder_log ADD COLUMN first_step INTEGER;\n\n-- Its keys and prerequisites, each as length '':'' text, by which `forget` finds it.\nALTER TABLE inorder_pruned_ids ADD COLUMN keys BLOB;\n\n-- 1 once the rule''s seed has run.\nALTER TABLE inorder_rules ADD COLUMN seeded INTEGER NOT NULL DEFAULT 0;\n-- 1 if it deletes its keys.\nALTER TABLE inorder_rules ADD COLUMN tombstone INTEGER NOT NULL DEFAULT 0;\n-- The names of the ways in which its events got their ids, and were compared. Empty if not known.\nALTER TABLE inorder_rules ADD COLUMN ids TEXT NOT NULL DEFAULT '''';\nALTER TABLE inorder_rules ADD COLUMN content TEXT NOT NULL DEFAULT '''';\n\nCREATE TABLE inorder_values (\n  -- Internal. The store''s own counters and choices. One that is absent is 0.\n  name TEXT PRIMARY KEY,\n  value INTEGER NOT NULL\n) WITHOUT ROWID;\nINSERT INTO inorder_values SELECT ''seed'', seed FROM inorder_state;\nINSERT INTO inorder_values SELECT ''ids_through'', ids_through FROM inorder_state;\nINSERT INTO inorder_values SELECT ''keys_through'', marks_through FROM inorder_state;\nINSERT INTO inorder_values SELECT ''step_floor'', step_floor FROM inorder_state;\nINSERT INTO inorder_values SELECT ''erasures'', erasures FROM inorder_state;\nINSERT INTO inorder_values SELECT ''pruned'', pruned FROM inorder_state;\nINSERT INTO inorder_values SELECT ''forgotten_through'', forgotten_through FROM inorder_state;\nINSERT INTO inorder_values SELECT ''prune_cursor'', prune_cursor FROM inorder_state;\nINSERT INTO inorder_values SELECT ''pruned_at'', pruned_at FROM inorder_state;\nINSERT INTO inorder_values SELECT ''format_1_through'', coalesce(max(ordinal), 0) FROM inorder_log;\n-- Format 1 moved rows as it pruned and erased, which can leave copies of them in unused space.\nINSERT INTO inorder_values\n  SELECT ''log_has_strays'', pruned > 0 OR (SELECT 1 FROM inorder_log WHERE erased) NOT NULL\n  FROM inorder_state;\nDROP TABLE inorder_state;\n\nCREATE TABLE inorder_details (\n  -- Internal. The details of verdicts. An error may quote a payload, so they are kept as the log\n  -- is: only appended, where erasing can reach every copy.\n  number INTEGER PRIMARY KEY,\n  ordinal INTEGER NOT NULL,\n  text TEXT NOT NULL\n);\nCREATE INDEX inorder_details_by_ordinal ON inorder_details (ordinal);\nINSERT INTO inorder_details (ordinal, text)\n  SELECT ordinal, detail FROM inorder_steps WHERE detail NOT NULL;\nINSERT INTO inorder_details (ordinal, text)\n  SELECT ordinal, detail FROM inorder_held WHERE detail NOT NULL;\n\nCREATE TABLE inorder_clock_jumps (\n  -- Internal. Where the clock jumped, so that `keep` and `expire` count only time that passed.\n  number INTEGER PRIMARY KEY,\n  ordinal INTEGER NOT NULL,  -- the last event before the jump\n  step INTEGER NOT NULL,     -- and the last step\n  doubted INTEGER NOT NULL   -- how many nanoseconds of it are not believed; below 0 if it went back\n);\nINSERT INTO inorder_values\n  SELECT ''clock_seen'', received_at FROM inorder_log ORDER BY ordinal DESC LIMIT 1;\n\nCREATE TABLE inorder_grace (\n  -- Internal. Time-outs and windows that ran out while the store was closed, and still wait.\n  through INTEGER PRIMARY KEY,  -- their deadlines are up to this, and above the row before\n  remaining INTEGER NOT NULL    -- nanoseconds for which the store has still to be open\n);\n\nCREATE TABLE inorder_expired (\n  -- Internal. For a `latest` rule with `expire`, the greatest version that a key had as it expired.\n  rule INTEGER PRIMARY KEY,\n  version NOT NULL,\n  sorted BLOB\n);\nCREATE TABLE inorder_journal (\n  -- Internal. Settled verdicts and moves of watermarks, in the order that they happened.\n  step INTEGER PRIMARY KEY,\n  ordinal INTEGER NOT NULL,  -- 0 for an `advance` outside a handler\n  rule INTEGER NOT NULL,\n  verdict INTEGER,           -- see inorder_verdict_words; NULL for an `advance`\n  reason INTEGER NOT NULL,   -- see inorder_reason_words\n  effect INTEGER,            -- on its key: NULL none, 0 joined its history, else as inorder_keys.kind\n  key TEXT,\n  version,                   -- an integer, or its terms with commas between them\n  previous INTEGER,          -- the step before it in its key''s history\n  beaten_by INTEGER,\n  settled_at INTEGER NOT NULL,\n  deferred_at INTEGER,\n  lateness INTEGER,          -- nanoseconds behind the watermark; NULL unless its version is a time\n  attempts INTEGER NOT NULL,\n  needs BLOB,                -- its prerequisites, each as length '':'' text\n  detail INTEGER,            -- its number in inorder_details\n  sorted BLOB,               -- the version as bytes that sort, unless its terms are 64-bit integers\n  range_from INTEGER,        -- the first number, if it stands for several: `version` is the last\n  is_listed INTEGER          -- NULL if it is its event''s `first_step`, and else 1\n);\nINSERT INTO inorder_journal\n  SELECT step, ordinal, rule, verdict, reason, effect, key, version, previous, beaten_by,\n         settled_at, deferred_at, lateness, attempts, needs,\n         iif(detail IS NULL, NULL,\n             (SELECT number FROM inorder_details WHERE ordinal = s.ordinal AND text = s.detail)),\n         NULL, NULL, 1\n  FROM inorder_steps s;\nDROP TABLE inorder_steps;\nCREATE INDEX inorder_journal_by_ordinal ON inorder_journal (ordinal) WHERE is_listed;\nCREATE INDEX inorder_journal_keyless ON inorder_journal (ordinal) WHERE rule = 0 AND verdict NOT NULL;\n\nCREATE VIEW inorder_event_steps AS\n  -- Internal. The steps that belong to events, in a form that SQLite can search by ordinal.\n  SELECT s.* FROM inorder_journal s JOIN inorder_log l ON l.ordinal = s.ordinal\n  WHERE s.is_listed AND s.ordinal = l.ordinal OR s.step = l.first_step;\n\nDROP TABLE inorder_mentions;\n\nCREATE TABLE inorder_segments (\n  -- Internal, and written behind. The pieces in which the journal is indexed by key.\n  first INTEGER PRIMARY KEY,  -- step\n  last INTEGER NOT NULL,\n  entries INTEGER NOT NULL,\n  removed INTEGER NOT NULL    -- how many of the entries name steps that have gone since\n);\n\nCREATE TABLE inorder_segment_buckets (\n  -- Internal. Which steps of a segment have a key or a prerequisite.\n  slot INTEGER PRIMARY KEY,  -- 64 times the segment''s first step, plus 6 bits of the key''s hash\n  entries BLOB NOT NULL      -- each 4 more bytes of the hash, and 2 of the step less the first\n);\n\nCREATE TABLE inorder_counts (\n  -- Internal, and written behind. How many of the indexed steps are of each kind.\n  kind INTEGER NOT NULL,   -- a rule''s number, or -1 lateness, -2 length of the wait, -3 ties\n  which INTEGER NOT NULL,  -- the verdict, or the bar of the histogram\n  count INTEGER NOT NULL,\n  PRIMARY KEY (kind, which)\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_keys (\n  -- Internal, and written behind: read inorder_watermarks.\n  key TEXT PRIMARY KEY,\n  version,\n  sorted BLOB,\n  ordinal INTEGER NOT NULL,\n  rule INTEGER NOT NULL,\n  kind INTEGER NOT NULL,  -- 1 once, 2 latest, 3 highest, 4 sequence, 5 advanced, 6 deleted, 7 erased\n  head INTEGER NOT NULL   -- the last step of its history\n) WITHOUT ROWID;\nINSERT INTO inorder_keys SELECT key, version, NULL, ordinal, rule, kind, head FROM inorder_marks;\nDROP TABLE inorder_marks;\n\nCREATE VIEW inorder_recent_moves AS\n  -- Internal. The watermarks that have moved since inorder_keys was last written.\n  SELECT key, version, ordinal, effect AS kind, max(step) AS step\n  FROM inorder_journal\n  WHERE step > (SELECT value FROM inorder_values WHERE name = ''keys_through'') AND effect > 0\n  GROUP BY key;\n\nCREATE VIEW inorder_watermarks AS\n  -- For each key that is set: the greatest version applied, and the event that holds it. Public.\n  SELECT key, version, nullif(ordinal, 0) AS ordinal, kind >= 6 AS deleted\n  FROM inorder_recent_moves\n  UNION ALL\n  SELECT key, version, nullif(ordinal, 0), kind >= 6\n  FROM inorder_keys\n  WHERE key NOT IN (SELECT key FROM inorder_journal\n                    WHERE step > (SELECT value FROM inorder_values WHERE name = ''keys_through'')\n                      AND effect > 0);\n\nCREATE VIEW inorder_applied AS\n  -- The applied verdicts. ORDER BY step gives the order in which their handlers ran. Public.\n  SELECT step,\n         ordinal,\n         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,\n         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,\n         key,\n         version,\n         settled_at AS applied_at\n  FROM inorder_event_steps s\n  WHERE verdict = 0;\nCREATE TABLE inorder_pending_rows (\n  -- Internal. Pending verdicts: read inorder_pending.\n  ordinal INTEGER NOT NULL,\n  rule INTEGER NOT NULL,\n  verdict INTEGER NOT NULL,\n  reason INTEGER NOT NULL,\n  key TEXT,\n  version,             -- of a conflict of ids, its number in a sequence; the views leave that out\n  place BLOB,          -- sorts the events of a sequence or a window\n  first INTEGER,       -- in a sequence, its first number; else NULL\n  waits_for TEXT,\n  need INTEGER,        -- which row of inorder_needs that is\n  beaten_by INTEGER,\n  deferred_at INTEGER NOT NULL,\n  started_at INTEGER,  -- when its time-out, retry or window began\n  deadline INTEGER,\n  due_at INTEGER,      -- the deadline of a retry or a future time; the least integer once it is woken\n  lateness INTEGER,\n  attempts INTEGER NOT NULL,\n  flags INTEGER NOT NULL,  -- 1 timed out, 2 may run late, 4 may run in conflict, 8 released,\n                           -- 16 has rows in inorder_needs, 32 waits because its handler said so,\n                           -- 64 timed out on a prerequisite, 128 ahead of the clock and not\n                           -- overtaken, 256 is or waits for a retry in a window, 512 was ahead of\n                           -- the clock, 1024 overtaken, 2048 waits for a snapshot, 4096 of a run\n                           -- that has ended, 8192 may be of a new run\n  detail INTEGER,       -- its number in inorder_details\n  sorted BLOB,          -- as in inorder_journal\n  ends_at INTEGER,      -- the deadline of a time-out or a window, unless it is woken\n  first_start INTEGER,  -- what started_at was before the clock went back\n  range_from INTEGER,   -- as in inorder_journal\n  until_bytes BLOB,     -- the version that waits_for must reach, as bytes that sort; empty if any\n  until_version,        -- and as `version`\n  until_sorted BLOB,    -- and `sorted` would hold it\n  PRIMARY KEY (ordinal, rule)\n) WITHOUT ROWID;\nINSERT INTO inorder_pending_rows (\n    ordinal, rule, verdict, reason, key, version, place, first, waits_for, need, beaten_by,\n    deferred_at, started_at, deadline, due_at, lateness, attempts, flags, detail, ends_at,\n    until_bytes)\n  SELECT ordinal, rule, verdict, reason, key, version, place, first, waits_for, need, beaten_by,\n         deferred_at, started_at, deadline,\n         iif(reason IN (7, 8, 9) AND due_at IS deadline, NULL, due_at), lateness, attempts,\n         flags | iif(reason = 10, 128 | 512, 0),\n         (SELECT number FROM inorder_details WHERE ordinal = h.ordinal AND text = h.detail),\n         iif(reason IN (7, 8, 9) AND due_at IS deadline, due_at, NULL), x''''\n  FROM inorder_held h;\nDROP TABLE inorder_held;\nCREATE INDEX inorder_pending_by_key ON inorder_pending_rows (key, reason, place) WHERE key IS NOT NULL;\nCREATE INDEX inorder_pending_by_wait ON inorder_pending_rows (waits_for) WHERE waits_for IS NOT NULL;\nCREATE INDEX inorder_pending_asking ON inorder_pending_rows (waits_for, until_bytes) WHERE flags & 32;\nCREATE INDEX inorder_pending_by_due ON inorder_pending_rows (rule, due_at) WHERE due_at IS NOT NULL;\nCREATE INDEX inorder_pending_by_end ON inorder_pending_rows (rule, ends_at) WHERE ends_at IS NOT NULL;\nCREATE INDEX inorder_pending_by_start ON inorder_pending_rows (rule, started_at) WHERE started_at IS NOT NULL;\nCREATE INDEX inorder_pending_restarted ON inorder_pending_rows (rule, first_start) WHERE first_start IS NOT NULL;\n-- The few that a move of their key may concern: flags 1, 128 and 256.\nCREATE INDEX inorder_pending_watching ON inorder_pending_rows (key, reason, place) WHERE flags & 385;\n\nCREATE TABLE inorder_ranges (\n  -- Internal. Numbers that a sequence passes without running them in turn.\n  key TEXT NOT NULL,\n  last INTEGER NOT NULL,\n  first INTEGER NOT NULL,\n  kind INTEGER NOT NULL,  -- 0 below the first number seen, 1 skipped, 2 run late, 3 in a snapshot\n  step INTEGER NOT NULL,  -- at which it ran late\n  at INTEGER NOT NULL,\n  PRIMARY KEY (key, last)\n) WITHOUT ROWID;\nINSERT INTO inorder_ranges SELECT key, last, first, kind, step, at FROM inorder_spans;\nDROP TABLE inorder_spans;\n\nCREATE TABLE inorder_runs (\n  -- Internal. Sequences whose sender has counted from the start again, or may have.\n  key TEXT PRIMARY KEY,\n  ended INTEGER NOT NULL,           -- how many runs have ended\n  ended_at_event INTEGER NOT NULL,  -- the last event when the last one did\n  ended_at_step INTEGER NOT NULL,   -- and the last step\n  first_again INTEGER NOT NULL,     -- the newest conflict with the first number, or 0\n  second_number INTEGER NOT NULL,   -- the number that follows it\n  second_again INTEGER NOT NULL,    -- the conflict with that number, once the new run is parked\n  parked_from INTEGER NOT NULL,     -- the first event of that run, or 0\n  stale_snapshot INTEGER NOT NULL,  -- the first stale snapshot since the key last moved, or 0\n  stale_at_step INTEGER NOT NULL,   -- the end of the key''s history then\n  stale_since INTEGER NOT NULL      -- 1 if another event has been stale after it\n) WITHOUT ROWID;\nCREATE INDEX inorder_runs_in_doubt ON inorder_runs (key) WHERE parked_from OR stale_since;\n\nCREATE TABLE inorder_earlier_numbers (\n  -- Internal. The events that ran in a sequence''s last few runs before the present one.\n  key TEXT NOT NULL,\n  number INTEGER NOT NULL,\n  ordinal INTEGER NOT NULL,\n  run INTEGER NOT NULL,\n  PRIMARY KEY (key, number, ordinal)\n) WITHOUT ROWID;\n\n-- No watermark of `latest` is a later time, so `status` seldom has to look for those that are ahead.\nINSERT INTO inorder_values\n  SELECT ''times_through'', max(CAST(version AS INTEGER))\n  FROM (SELECT version, kind FROM inorder_keys UNION ALL SELECT version, kind FROM inorder_recent_moves)\n  WHERE kind = 2 GROUP BY kind;\n\nCREATE VIEW inorder_pending AS\n  -- The waiting, delayed and parked verdicts. Public.\n  SELECT ordinal,\n         (SELECT name FROM inorder_rules r WHERE r.rule = p.rule) AS rule,\n         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = p.verdict) AS verdict,\n         (SELECT word FROM inorder_reason_words w WHERE w.reason = p.reason) AS reason,\n         key,\n         coalesce((SELECT text FROM inorder_details WHERE number = p.detail),\n                  ''waits for '' || iif(flags & 2048, ''a snapshot of '', '''') || waits_for\n                    || coalesce('' to reach '' || until_version, ''''),\n                  ''beaten by event '' || beaten_by) AS detail,\n         iif(p.rule = 0, NULL, version) AS version,\n         beaten_by,\n         waits_for,                                   -- the key that it needs next\n         deferred_at AS since,                        -- when it was first put off\n         deadline AS until,                           -- when its time-out, retry or window ends\n         attempts,                                    -- how often its handler has failed\n         coalesce(due_at, ends_at) IS NOT deadline AS due  -- 1: woken, for a process with its rule\n  FROM inorder_pending_rows p;\n\nCREATE VIEW inorder_verdicts AS\n  -- The current verdict of each event and rule. `rule` is NULL for the whole event. Public.\n  SELECT ordinal,\n         (SELECT name FROM inorder_rules r WHERE r.rule = s.rule) AS rule,\n         (SELECT word FROM inorder_verdict_words w WHERE w.verdict = s.verdict) AS verdict,\n         (SELECT word FROM inorder_reason_words w WHERE w.reason = s.reason) AS reason,\n         key,\n         coalesce((SELECT text FROM inorder_details WHERE number = s.detail),\n                  ''beaten by event '' || beaten_by) AS detail,\n         iif(s.rule = 0, NULL, version) AS version,\n         beaten_by,\n         deferred_at,  -- when it was first put off, if it was\n         settled_at    -- NULL while it is pending\n  FROM inorder_event_steps s\n  WHERE s.verdict IS NOT NULL\n  UNION ALL\n  SELECT ordinal, rule, verdict, reason, key, detail, version, beaten_by, since, NULL\n  FROM inorder_pending;\n\nCREATE VIEW inorder_keyless AS\n  -- The events that have a verdict as a whole, since no rule took them. Public.\n  SELECT ordinal FROM inorder_journal WHERE rule = 0 AND verdict NOT NULL\n  UNION ALL\n  SELECT ordinal FROM inorder_pending_rows WHERE rule = 0;\n\nCREATE VIEW inorder_gaps AS\n  -- The numbers of each sequence that are missing (skipped = 0) or were passed over (1). Public.\n  WITH waits AS (\n    SELECT h.key, max(coalesce(h.range_from, h.version)) AS top,\n           coalesce(r.version + 1, m.version + 1, min(h.first)) AS next\n    FROM inorder_pending_rows h\n    LEFT JOIN inorder_recent_moves r ON r.key = h.key\n    LEFT JOIN inorder_keys m ON m.key = h.key\n    WHERE h.key IS NOT NULL AND h.reason = 8 AND coalesce(r.kind, m.kind, 0) < 6\n    GROUP BY h.key\n  ), known AS (\n    SELECT w.key, w.next, coalesce(h.range_from, h.version) AS first, h.version AS last\n    FROM waits w CROSS JOIN inorder_pending_rows h ON h.key = w.key\n    WHERE h.first IS NOT NULL AND coalesce(h.range_from, h.version) <= w.top\n      AND h.version >= w.next AND (h.range_from IS NULL OR h.reason NOT IN (3, 14))\n    UNION ALL\n    SELECT w.key, w.next, s.first, s.last\n    FROM waits w CROSS JOIN inorder_ranges s ON s.key = w.key\n    WHERE s.last >= w.next AND s.first <= w.top\n  ), holes AS (\n    SELECT key, first - 1 AS last,\n           coalesce(1 + max(last) OVER (PARTITION BY key ORDER BY first\n                                        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),\n                    next) AS first,\n           first AS present\n    FROM known\n  )\n  SELECT key, first, last, 0 AS skipped FROM holes WHERE first < present\n  UNION ALL\n  SELECT key, first, last, 1 FROM inorder_ranges WHERE kind = 1;\nCREATE TABLE inorder_timeline (\n  -- Internal. All that decided a verdict besides an arrival, so that a rebuild can repeat it.\n  number INTEGER PRIMARY KEY,\n  after INTEGER NOT NULL,  -- the last ordinal at that moment\n  at INTEGER NOT NULL,\n  kind INTEGER NOT NULL,   -- 0 woken, 1 deadline, 2 retry, 3 discard, 4 skip, 5 reset, 6 advance,\n                           -- 7 seed, 8 erase, 9 the end of what format 1 recorded, 10 expiry\n  flags INTEGER NOT NULL,  -- 1 part of the same action as the last, 2 by a process with no rules,\n                           -- 4 from format 1, so `after` may be too low\n  ordinal INTEGER,\n  rule INTEGER,\n  reason INTEGER,\n  key TEXT,\n  version,\n  sorted BLOB              -- as in inorder_journal\n);\nCREATE INDEX inorder_timeline_by_key ON inorder_timeline (key) WHERE key IS NOT NULL;\n\n-- Format 1 kept the times of actions, and the journal has its discards and advances in order.\nINSERT INTO inorder_timeline (after, at, kind, flags, ordinal, rule, reason, key, version)\n  SELECT after, at, kind, 4, ordinal, rule, reason, key, version FROM (\n    SELECT (SELECT coalesce(max(ordinal), 0) FROM inorder_journal\n            WHERE step BETWEEN s.step - 32 AND s.step) AS after,\n           settled_at AS at, iif(verdict IS NULL, 6, 3) AS kind, ordinal, rule, NULL AS reason,\n           iif(verdict IS NULL, key, NULL) AS key, iif(verdict IS NULL, version, NULL) AS version,\n           step AS turn\n    FROM inorder_journal s WHERE ordinal = 0 OR verdict = 5 AND reason = 0\n    UNION ALL\n    SELECT coalesce(ordinal, 0), at, CASE action WHEN ''retry'' THEN 2 WHEN ''skip'' THEN 4 ELSE 5 END,\n           iif(action = ''retry'', ordinal, NULL),\n           (SELECT rule FROM inorder_rules WHERE name = a.rule),\n           (SELECT reason FROM inorder_reason_words WHERE a.detail LIKE ''%with reason '' || word),\n           key,\n           CASE action WHEN ''skip'' THEN replace(detail, '' to '', '','')\n                       WHEN ''retry'' THEN CAST(detail AS INTEGER) END,\n           (1 << 62) + number\n    FROM inorder_actions a WHERE action IN (''retry'', ''skip'', ''reset''))\n  ORDER BY at, turn;\nINSERT INTO inorder_timeline (after, at, kind, flags)\n  SELECT ordinal,\n         max(received_at,\n             coalesce((SELECT settled_at FROM inorder_journal ORDER BY step DESC LIMIT 1), received_at)),\n         9, 0\n  FROM inorder_log ORDER BY ordinal DESC LIMIT 1;\nINSERT INTO inorder_timeline (after, at, kind, flags, ordinal, rule, reason)\n  SELECT t.after, t.at, 1, 0, p.ordinal, p.rule, 7\n  FROM (SELECT after, at FROM inorder_timeline ORDER BY number DESC LIMIT 1) t, inorder_pending_rows p\n  WHERE p.reason = 2;\n\nCREATE TABLE inorder_forgotten (\n  -- Internal. The keys that were forgotten, as hashes, so that a restore cannot bring them back.\n  hash INTEGER NOT NULL,\n  length INTEGER NOT NULL,\n  is_prefix INTEGER NOT NULL,\n  times INTEGER NOT NULL,\n  PRIMARY KEY (hash, length, is_prefix)\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_rebuilt (\n  -- Internal. In a rebuild that is not yet restored: the app''s tables as the old store had them.\n  name TEXT PRIMARY KEY,\n  copied INTEGER NOT NULL,  -- 1 if no handler writes it\n  count INTEGER NOT NULL,\n  digest INTEGER NOT NULL\n) WITHOUT ROWID;\n\nCREATE TABLE inorder_backfills (\n  -- Internal. The ranges of ordinals that came from a backfill, and so are not spelt as sent.\n  last INTEGER PRIMARY KEY,\n  first INTEGER NOT NULL\n);\n\nCREATE TABLE inorder_erased (\n  -- Internal. Erased events that leave no id when pruned, so that a restore can erase them again.\n  ordinal INTEGER PRIMARY KEY,\n  received_at INTEGER NOT NULL\n);\nINSERT INTO inorder_erased\n  SELECT ordinal, received_at FROM inorder_log WHERE erased AND fingerprint IS NULL;\n\nCREATE TABLE inorder_clock_dips (\n  -- Internal. Where the clock went back to before the last arrival, and has not yet returned.\n  fell_from INTEGER PRIMARY KEY,\n  fell_to INTEGER NOT NULL,\n  ordinal INTEGER NOT NULL  -- the last event before it fell\n);\n','\n',char(10)),1767225600000000000);
CREATE TABLE inorder_log (
  -- Every event, in the order of arrival. Public.
  ordinal INTEGER PRIMARY KEY,
  type TEXT NOT NULL,            -- empty for input that could not be read
  id TEXT,                       -- shared by redeliveries
  received_at INTEGER NOT NULL,  -- Unix nanoseconds
  fingerprint INTEGER,           -- internal: its entry in inorder_id_buckets
  erased INTEGER NOT NULL,       -- 1 once the payload was blanked for good
  payload NOT NULL               -- TEXT if it is UTF-8 without NUL, else a BLOB
, meta TEXT, first_step INTEGER);
INSERT INTO inorder_log VALUES(40,'part','94bbbd0663363d9ca53de13a8bb0b14f',1767225600000000000,7529789589303111330,0,'long 40',NULL,40);
INSERT INTO inorder_log VALUES(42,'status','eff9f27e48aa52775e4a31f14edc185b',1767225600000000000,-5667620136215383571,0,'old 2',NULL,42);
INSERT INTO inorder_log VALUES(43,'flaky','b3a2ce95caeb4b222f218eabac375e94',1767225600000000000,376792236355825578,0,'parked',NULL,43);
INSERT INTO inorder_log VALUES(44,'status','s2',1767229200000000000,-4092281307575472073,0,'u 5 b',NULL,43);
INSERT INTO inorder_log VALUES(45,'status','s1',1767229200000000000,2845867654581811710,0,'u 5 a',NULL,44);
INSERT INTO inorder_log VALUES(46,'status','41601e58540139382b98fd8e327943c4',1767229200000000000,-7246404895156372760,0,'u 4',NULL,45);
INSERT INTO inorder_log VALUES(47,'status','s1',1767229200000000000,-5937500790696207853,0,'u 6',NULL,46);
INSERT INTO inorder_log VALUES(48,'status','bbc721e6fdb0801d1b468ab0644998da',1767229200000000000,8459580199006242066,0,'far 200000',NULL,46);
INSERT INTO inorder_log VALUES(49,'order','a8fdbb01689bb020982babb1d836d84d',1767229200000000000,2329794617926571691,0,'base',NULL,46);
INSERT INTO inorder_log VALUES(50,'order','ca8adbcf43e8f46131168a55c89dd0eb',1767229200000000000,-4276141105467155986,0,'base 1',NULL,47);
INSERT INTO inorder_log VALUES(51,'order','970aeee4f7a9e45b1295b7a9aed49ae4',1767229200000000000,-3060008907199599103,1,'',NULL,48);
INSERT INTO inorder_log VALUES(52,'cancel','6831a7d208f5fb48dbd697a599cecdcc',1767229200000000000,9041105329784797166,1,'',NULL,49);
INSERT INTO inorder_log VALUES(53,'pay','b238e1b39633b4c4cd5e7c6c1e914bee',1767229200000000000,-1622336104160631568,1,'',NULL,50);
INSERT INTO inorder_log VALUES(54,'pay','e82b0ecad88d481e5a1b186e85048c2b',1767229200000000000,-5512406895194112705,0,'late',NULL,51);
INSERT INTO inorder_log VALUES(55,'pay','3607b14dc6173e803c2f05bb90805e42',1767229200000000000,-8498936268781010356,0,'dropped',NULL,51);
INSERT INTO inorder_log VALUES(56,'ask','a68493c7fe47fd867709a65a0040bd5d',1767229200000000000,-5938270197197457667,0,'late',NULL,51);
INSERT INTO inorder_log VALUES(57,'part','6194c97151dad86e95c2027def1459fb',1767229200000000000,7945424250375741668,0,'s 2',NULL,51);
INSERT INTO inorder_log VALUES(58,'part','f3aaad38c411a6ee12db4b7e21f5866f',1767229200000000000,1957550260323755415,0,'s 4',NULL,51);
INSERT INTO inorder_log VALUES(59,'part','29ab1999a4e8a7916879ecd18668db2a',1767229200000000000,8678101290738155926,0,'s 0',NULL,51);
INSERT INTO inorder_log VALUES(60,'sample','62bc041a2d56722754a10022c7532a70',1767229200000000000,-1396711149314817716,0,'w 2',NULL,51);
INSERT INTO inorder_log VALUES(61,'sample','7429e342608b90040403b823b668e7ac',1767229200000000000,558142563984283468,0,'w 1',NULL,51);
INSERT INTO inorder_log VALUES(62,'flaky','c836b6b78b5e0ed450067106955e9340',1767229200000000000,-5223831964019553913,0,'delayed',NULL,51);
INSERT INTO inorder_log VALUES(63,'status','8d944b3f92767a32f242bea8a133eb64',1767229200000000000,-4709418245507593817,0,'',NULL,51);
INSERT INTO inorder_log VALUES(64,'other','06faba710faccdc703a4f8f33d2b3975',1767229200000000000,-5637364966381548445,0,X'fffe',NULL,51);
INSERT INTO inorder_log VALUES(65,'',NULL,1767229200000000000,5942486563158503228,0,'{cut',NULL,55);
CREATE TABLE inorder_rules (
  -- Internal. Every rule that has opened this store. Rule 0 stands for the whole event.
  rule INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  ordering TEXT NOT NULL,   -- what rules that share a key must agree on
  waiting TEXT NOT NULL,    -- if this changes, the rule's waiting events are decided again
  current INTEGER NOT NULL  -- 1 if it was among the rules that last opened the store
, seeded INTEGER NOT NULL DEFAULT 0, tombstone INTEGER NOT NULL DEFAULT 0, ids TEXT NOT NULL DEFAULT '', content TEXT NOT NULL DEFAULT '');
INSERT INTO inorder_rules VALUES(1,'status','latest of 2 terms','latest of 2 terms',1,0,0,'','unnamed');
INSERT INTO inorder_rules VALUES(2,'order','no order','no order',1,0,0,'','unnamed');
INSERT INTO inorder_rules VALUES(3,'cancel','no order','no order',1,0,1,'','unnamed');
INSERT INTO inorder_rules VALUES(4,'pay','no order','no order, after',1,0,0,'','unnamed');
INSERT INTO inorder_rules VALUES(5,'part','sequence','sequence, first 1',1,0,0,'','unnamed');
INSERT INTO inorder_rules VALUES(6,'sample','highest, window 60000ms','highest, window 60000ms',1,0,0,'','unnamed');
INSERT INTO inorder_rules VALUES(7,'flaky','no order','no order',1,0,0,'','unnamed');
INSERT INTO inorder_rules VALUES(8,'ask','no order','no order',1,0,0,'','unnamed');
CREATE TABLE inorder_needs (
  -- Internal. The prerequisites of a pending verdict, unless it waits for its only one.
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  need INTEGER NOT NULL,
  key TEXT NOT NULL,
  PRIMARY KEY (ordinal, rule, need)
) WITHOUT ROWID;
INSERT INTO inorder_needs VALUES(54,4,1,'order:base');
INSERT INTO inorder_needs VALUES(54,4,0,'order:late');
INSERT INTO inorder_needs VALUES(47,0,0,'status:u');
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
INSERT INTO inorder_id_buckets VALUES(262,X'fdb6c1cbb706380000000000');
INSERT INTO inorder_id_buckets VALUES(267,X'c4055779070b1b0000000000');
INSERT INTO inorder_id_buckets VALUES(275,X'324dec74e313290000000000');
INSERT INTO inorder_id_buckets VALUES(279,X'ab562179dc17310000000000');
INSERT INTO inorder_id_buckets VALUES(280,X'ee192f0f5218320000000000');
INSERT INTO inorder_id_buckets VALUES(281,X'ee0979317a19180000000000');
INSERT INTO inorder_id_buckets VALUES(285,X'f3a87be2771d240000000000');
INSERT INTO inorder_id_buckets VALUES(303,X'a2aed8a7bc2f280000000000');
INSERT INTO inorder_id_buckets VALUES(304,X'6de0a90b3930220000000000');
INSERT INTO inorder_id_buckets VALUES(308,X'57084c7e6534160000000000');
INSERT INTO inorder_id_buckets VALUES(311,X'0bf549d24237070000000000');
INSERT INTO inorder_id_buckets VALUES(314,X'52cf4b89f03a030000000000');
INSERT INTO inorder_id_buckets VALUES(318,X'd50c49f86a3e130000000000');
INSERT INTO inorder_id_buckets VALUES(331,X'3730fe24d54b2c0000000000');
INSERT INTO inorder_id_buckets VALUES(333,X'f0e436a5e84d350000000000');
INSERT INTO inorder_id_buckets VALUES(337,X'7900ac5f24510c0000000000');
INSERT INTO inorder_id_buckets VALUES(340,X'4172509c7154040000000000');
INSERT INTO inorder_id_buckets VALUES(343,X'5881da7fdd570d0000000000');
INSERT INTO inorder_id_buckets VALUES(345,X'a3c0b93e1a59110000000000');
INSERT INTO inorder_id_buckets VALUES(349,X'f96068ea2f5d0f0000000000');
INSERT INTO inorder_id_buckets VALUES(370,X'f6c2ce8cd472250000000000');
INSERT INTO inorder_id_buckets VALUES(373,X'');
INSERT INTO inorder_id_buckets VALUES(374,X'11966841ab76140000000000');
INSERT INTO inorder_id_buckets VALUES(375,X'1205b2c65e77300000000000');
INSERT INTO inorder_id_buckets VALUES(397,X'fe791fc58d8d2d0000000000');
INSERT INTO inorder_id_buckets VALUES(401,X'edf107b383912a0000000000');
INSERT INTO inorder_id_buckets VALUES(402,X'e2c803f20c92230000000000');
INSERT INTO inorder_id_buckets VALUES(407,X'45fb717a3f971d0000000000');
INSERT INTO inorder_id_buckets VALUES(409,X'e87a8d1524992e0000000000');
INSERT INTO inorder_id_buckets VALUES(410,X'96ea33dc2e9a1a0000000000');
INSERT INTO inorder_id_buckets VALUES(413,X'');
INSERT INTO inorder_id_buckets VALUES(418,X'');
INSERT INTO inorder_id_buckets VALUES(419,X'd6e6007ce9a3020000000000');
INSERT INTO inorder_id_buckets VALUES(422,X'09320cbb29a6150000000000');
INSERT INTO inorder_id_buckets VALUES(424,X'98cfa08411a8190000000000');
INSERT INTO inorder_id_buckets VALUES(426,X'012ed68c1caa330000000000');
INSERT INTO inorder_id_buckets VALUES(431,X'8e5e0176e2af210000000000');
INSERT INTO inorder_id_buckets VALUES(434,X'895d89dadcb21f0000000000');
INSERT INTO inorder_id_buckets VALUES(438,X'4cc29f2a7eb6370000000000');
INSERT INTO inorder_id_buckets VALUES(444,X'00c070373cbc120000000000');
INSERT INTO inorder_id_buckets VALUES(450,X'139af3347dc22f0000000000');
INSERT INTO inorder_id_buckets VALUES(457,X'ce7dcdb54ec9050000000000');
INSERT INTO inorder_id_buckets VALUES(460,X'6e980e0114cc0a0000000000');
INSERT INTO inorder_id_buckets VALUES(463,X'96814e3725cf3b0000000000');
INSERT INTO inorder_id_buckets VALUES(464,X'09790d0450d01e0000000000');
INSERT INTO inorder_id_buckets VALUES(465,X'e4a06b5142d1390000000000');
INSERT INTO inorder_id_buckets VALUES(466,X'519b97bd9cd2010000000000');
INSERT INTO inorder_id_buckets VALUES(471,X'9ac12c0d20d70e0000000000');
INSERT INTO inorder_id_buckets VALUES(479,X'b991b7bd04df170000000000');
INSERT INTO inorder_id_buckets VALUES(482,X'2cab018c81e20b0000000000');
INSERT INTO inorder_id_buckets VALUES(492,X'eaa23d1a2aec260000000000');
INSERT INTO inorder_id_buckets VALUES(497,X'a8b4f08b38f1270000000000');
INSERT INTO inorder_id_buckets VALUES(508,X'0caa311da6fc080000000000');
INSERT INTO inorder_id_buckets VALUES(511,X'3f7d8a8222ff360000000000');
INSERT INTO inorder_id_buckets VALUES(2984,X'f7c9805b0575100000000000');
INSERT INTO inorder_id_buckets VALUES(2987,X'eeb7b6466575340000000000');
INSERT INTO inorder_id_buckets VALUES(3308,X'97259218979d3a0000000000');
INSERT INTO inorder_id_buckets VALUES(3311,X'10650f4dfc9d200000000000');
INSERT INTO inorder_id_buckets VALUES(3348,X'aa2f1dea8aa22b0000000000');
INSERT INTO inorder_id_buckets VALUES(3349,X'e870c9ffb9a2060000000000');
INSERT INTO inorder_id_buckets VALUES(3721,X'1309536c2fd11c0000000000');
INSERT INTO inorder_id_buckets VALUES(3727,X'5fa86b9eecd1090000000000');
CREATE TABLE inorder_pruned_ids (
  -- Internal. Enough of a pruned event to know its redelivery.
  ordinal INTEGER PRIMARY KEY,
  id TEXT,
  received_at INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL,
  digest INTEGER  -- of its type and payload; NULL if it was erased
, keys BLOB);
INSERT INTO inorder_pruned_ids VALUES(1,'002c3abe0de767f0337a58cf7c9200d6',1767225600000000000,1356659483406211921,-8937818897457996294,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(2,'dd9b296042df6840f0a4834501dec52a',1767225600000000000,-1627589567114582314,-596421944791571693,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(3,'13103db0538c71d02f1cd27d53cb9d08',1767225600000000000,-5011034205609799854,-800543471765470971,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(4,'c9bf22192c5f216b38b3886dc7219899',1767225600000000000,607234371695440449,-4221396401310825066,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(5,'766f4324ce3abd5ef043840b8468a792',1767225600000000000,6885943695167552974,-4703808696101211561,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(6,'c11ba42100f3f0e238ed46e5662ae424',1767225600000000000,-4680468467977457432,-891489164897993055,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(7,'4204fca93b3523c1dc85cac5222ed497',1767225600000000000,1389984195132650763,126212130468583418,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(8,'6af8d17f980e08abe19383f0ba45e900',1767225600000000000,-2516671451362121204,-7094962654155975067,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(9,'95b324800dd68e0ae8f04e74ffb5bf16',1767225600000000000,2961629044173154399,7521819100947538840,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(10,'0148bff322489725ad8e181ea27c786d',1767225600000000000,-4753606495377123218,-2361946313952972669,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(11,'5439d189d7a665918c7d873c795f853b',1767225600000000000,2410519271600925484,-5376709476836785400,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(12,'a0116d1ff072169d35083bbf71dc4362',1767225600000000000,-4939515149629521799,-7640087369874915764,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(13,'2aa6ad2f0e8e85b45be3234ecfc158cd',1767225600000000000,588097835192975704,-3986157348342658199,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(14,'7e6dca0614a9ccf977b186c0259fd3c5',1767225600000000000,-4516592418615934566,-5550960972923662999,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(15,'e4d6dff66c8514f780fd00e6d5a3315d',1767225600000000000,-9144456582998236935,6131484608542707105,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(16,'f8a29fd6d1c8ff191ed858e0099b2bfb',1767225600000000000,-2089541561229456905,8705555269153313634,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(17,'421dab3644eeb0f22909fdddb74885c1',1767225600000000000,2640896200755757219,-3747959834154161637,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(18,'bb692d5908f9b783cb7821761a4cb63d',1767225600000000000,6168168131474800640,8671002235921209938,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(19,'0ff854acafcd72b28bea9baee4557f30',1767225600000000000,1978274765475482837,4551337541456553536,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(20,'0d0b256f7a5f2aa7568eae392d39e103',1767225600000000000,3470716940751246865,-4466166987097104414,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(21,'0c500772fda333ff932481b815f3b157',1767225600000000000,3663298045074485769,-8411343230460396176,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(22,'16ef5d58a3082c520564725eb8cbe3c6',1767225600000000000,7662932376486152279,4535916208379310095,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(23,'9943681076857e515b56b8ec65a9d2c2',1767225600000000000,3079862931647074745,9064986863683862728,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(24,'dabdda21de8fe202719a4221e54481e3',1767225600000000000,6634111738700171758,-5669756383959028631,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(25,'a4a703d0598ee5b64ddcdf8284fbcb88',1767225600000000000,7453642176491212696,4080870268421372504,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(26,'dad5a1a5c5ede3a22981e9e2488cbf50',1767225600000000000,-5011492434279667050,-7004499743079625134,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(27,'c63f90fa3ceef1759034dc1fb0513a18',1767225600000000000,7842749402817430980,-6895344974776759481,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(28,'0fc1a65c89da5e2ab5d8237b12f26e0c',1767225600000000000,3726395743306713363,1407419181685068306,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(29,'501d5f9e535ade930c0d67d6c6de0c52',1767225600000000000,-7239933052058469563,-4481065930933708318,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(30,'f5c40db500d05abf217dee3291fe1a3e',1767225600000000000,-4508155659890624247,-6290841321830266036,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(31,'66706c5b951ba41eb905ac8afd894dcc',1767225600000000000,7529652288639032713,-3185745481461000739,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(32,'6902015cdb41caf6c31932ff7188ccf3',1767225600000000000,20439905273341200,1142462540235014888,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(33,'17b5f7f3f36911d6e685ce12e8df8c2e',1767225600000000000,3791379848493096590,-272803437731336171,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(34,'e2fee44434339d4269b0263895d4c4cd',1767225600000000000,-6560565735605018515,-1090256209753898956,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(35,'a8ea67650bebb50660a2ba68191eaa5c',1767225600000000000,2740319482575833314,5187879722265573510,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(36,'61ac1305981012f599d134cfa5f560a2',1767225600000000000,8571226916554254579,5777564290311366854,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(37,'437df6fb4fd3991fc4d741ea8d8f002f',1767225600000000000,-7044066509939883274,-9215199050203411642,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(38,'f4d86bfc46baf6ed8ebcd03c648fe98f',1767225600000000000,-888356835902512406,1259207319654631264,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(39,'288389afdbc2e6a166afc140216ecc2d',1767225600000000000,7971073615660627112,-1227367751562862180,X'31313a73747265616d3a6c6f6e67');
INSERT INTO inorder_pruned_ids VALUES(41,'pruned',1767225600000000000,-368147401897390798,-4797580179698109086,X'31303a7374617475733a6f6c64');
CREATE TABLE inorder_positions (
  -- The app's named positions, such as a broker's offset. Public.
  name TEXT PRIMARY KEY,
  value NOT NULL
) WITHOUT ROWID;
INSERT INTO inorder_positions VALUES('broker','42');
CREATE TABLE inorder_readers (
  -- How far each named reader has come in inorder_applied. Public.
  name TEXT PRIMARY KEY,
  step INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO inorder_readers VALUES('mailer',50);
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
INSERT INTO inorder_actions VALUES(1,1767229200000000000,'prune',NULL,NULL,NULL,'40 events and 0 ids removed');
INSERT INTO inorder_actions VALUES(2,1767229200000000000,'discard',NULL,55,NULL,'1 selected');
INSERT INTO inorder_actions VALUES(3,1767229200000000000,'skip','stream:s',NULL,NULL,'1 to 1');
CREATE TABLE inorder_verdict_words (
  -- Internal. The words for stored verdicts.
  verdict INTEGER PRIMARY KEY,
  word TEXT NOT NULL
);
INSERT INTO inorder_verdict_words VALUES(0,'applied');
INSERT INTO inorder_verdict_words VALUES(1,'stale');
INSERT INTO inorder_verdict_words VALUES(2,'waiting');
INSERT INTO inorder_verdict_words VALUES(3,'delayed');
INSERT INTO inorder_verdict_words VALUES(4,'parked');
INSERT INTO inorder_verdict_words VALUES(5,'discarded');
INSERT INTO inorder_verdict_words VALUES(6,'unhandled');
CREATE TABLE inorder_reason_words (
  -- Internal. The words for stored reasons. 0 is no reason.
  reason INTEGER PRIMARY KEY,
  word TEXT NOT NULL
);
INSERT INTO inorder_reason_words VALUES(1,'tie');
INSERT INTO inorder_reason_words VALUES(2,'timeout');
INSERT INTO inorder_reason_words VALUES(3,'late');
INSERT INTO inorder_reason_words VALUES(4,'older');
INSERT INTO inorder_reason_words VALUES(5,'deleted');
INSERT INTO inorder_reason_words VALUES(6,'repeat');
INSERT INTO inorder_reason_words VALUES(7,'after');
INSERT INTO inorder_reason_words VALUES(8,'gap');
INSERT INTO inorder_reason_words VALUES(9,'window');
INSERT INTO inorder_reason_words VALUES(10,'future');
INSERT INTO inorder_reason_words VALUES(11,'retry');
INSERT INTO inorder_reason_words VALUES(12,'error');
INSERT INTO inorder_reason_words VALUES(13,'invalid');
INSERT INTO inorder_reason_words VALUES(14,'conflict');
CREATE TABLE inorder_values (
  -- Internal. The store's own counters and choices. One that is absent is 0.
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO inorder_values VALUES('clock_seen',1767229200000000000);
INSERT INTO inorder_values VALUES('erasures',2);
INSERT INTO inorder_values VALUES('erasures_finished',2);
INSERT INTO inorder_values VALUES('foreign_keys',1);
INSERT INTO inorder_values VALUES('forgotten_through',0);
INSERT INTO inorder_values VALUES('format_1_through',0);
INSERT INTO inorder_values VALUES('ids_through',59);
INSERT INTO inorder_values VALUES('indexed_through',42);
INSERT INTO inorder_values VALUES('keys_through',49);
INSERT INTO inorder_values VALUES('log_has_strays',0);
INSERT INTO inorder_values VALUES('pending_has_strays',1);
INSERT INTO inorder_values VALUES('prune_cursor',0);
INSERT INTO inorder_values VALUES('pruned',40);
INSERT INTO inorder_values VALUES('pruned_at',0);
INSERT INTO inorder_values VALUES('schema_version',93);
INSERT INTO inorder_values VALUES('seed',-8216937260710826077);
INSERT INTO inorder_values VALUES('step_floor',42);
INSERT INTO inorder_values VALUES('times_through',1767225660000000000);
CREATE TABLE inorder_details (
  -- Internal. The details of verdicts. An error may quote a payload, so they are kept as the log
  -- is: only appended, where erasing can reach every copy.
  number INTEGER PRIMARY KEY,
  ordinal INTEGER NOT NULL,
  text TEXT NOT NULL
);
INSERT INTO inorder_details VALUES(1,43,'not today');
INSERT INTO inorder_details VALUES(2,47,'event 45 has this id and other content');
INSERT INTO inorder_details VALUES(3,62,'not today');
INSERT INTO inorder_details VALUES(4,63,'the part of a key after "status" is empty');
INSERT INTO inorder_details VALUES(5,65,'not JSON');
CREATE TABLE inorder_clock_jumps (
  -- Internal. Where the clock jumped, so that `keep` and `expire` count only time that passed.
  number INTEGER PRIMARY KEY,
  ordinal INTEGER NOT NULL,  -- the last event before the jump
  step INTEGER NOT NULL,     -- and the last step
  doubted INTEGER NOT NULL   -- how many nanoseconds of it are not believed; below 0 if it went back
);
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
INSERT INTO inorder_journal VALUES(40,40,5,0,0,4,'stream:long',40,39,NULL,1767225600000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(42,42,1,0,0,2,'status:old','1767225602000000000,2',41,NULL,1767225600000000000,NULL,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(43,44,1,0,0,2,'status:u','1767225605000000000,5',NULL,NULL,1767229200000000000,NULL,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(44,45,1,1,1,NULL,'status:u','1767225605000000000,5',NULL,44,1767229200000000000,NULL,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(45,46,1,1,4,NULL,'status:u','1767225604000000000,4',NULL,44,1767229200000000000,NULL,1000000000,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(46,49,2,0,0,1,'order:base',NULL,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(47,50,2,1,6,NULL,'order:base',NULL,NULL,49,1767229200000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(48,51,2,0,0,1,'order:gone',NULL,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(49,52,3,0,0,7,'order:gone',NULL,48,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(50,53,4,1,5,NULL,NULL,NULL,NULL,52,1767229200000000000,NULL,NULL,0,X'31303a6f726465723a676f6e6531303a6f726465723a62617365',NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(51,64,0,6,0,NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_journal VALUES(52,55,4,5,0,NULL,NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,NULL,0,X'31333a6f726465723a64726f7070656431303a6f726465723a62617365',NULL,NULL,NULL,1);
INSERT INTO inorder_journal VALUES(53,57,5,0,0,4,'stream:s',2,NULL,NULL,1767229200000000000,1767229200000000000,NULL,0,NULL,NULL,NULL,NULL,1);
INSERT INTO inorder_journal VALUES(54,0,0,NULL,0,5,'row:1',7,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL,NULL,NULL,1);
CREATE TABLE inorder_segments (
  -- Internal, and written behind. The pieces in which the journal is indexed by key.
  first INTEGER PRIMARY KEY,  -- step
  last INTEGER NOT NULL,
  entries INTEGER NOT NULL,
  removed INTEGER NOT NULL    -- how many of the entries name steps that have gone since
);
INSERT INTO inorder_segments VALUES(40,42,2,0);
CREATE TABLE inorder_segment_buckets (
  -- Internal. Which steps of a segment have a key or a prerequisite.
  slot INTEGER PRIMARY KEY,  -- 64 times the segment's first step, plus 6 bits of the key's hash
  entries BLOB NOT NULL      -- each 4 more bytes of the hash, and 2 of the step less the first
);
INSERT INTO inorder_segment_buckets VALUES(2582,X'3cbbcdfe000081e02d3e0200');
CREATE TABLE inorder_counts (
  -- Internal, and written behind. How many of the indexed steps are of each kind.
  kind INTEGER NOT NULL,   -- a rule's number, or -1 lateness, -2 length of the wait, -3 ties
  which INTEGER NOT NULL,  -- the verdict, or the bar of the histogram
  count INTEGER NOT NULL,
  PRIMARY KEY (kind, which)
) WITHOUT ROWID;
INSERT INTO inorder_counts VALUES(-1,0,1);
INSERT INTO inorder_counts VALUES(1,0,1);
INSERT INTO inorder_counts VALUES(5,0,1);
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
INSERT INTO inorder_keys VALUES('order:base',NULL,NULL,49,2,1,46);
INSERT INTO inorder_keys VALUES('order:gone',NULL,NULL,52,3,7,49);
INSERT INTO inorder_keys VALUES('status:old','1767225602000000000,2',NULL,42,1,2,42);
INSERT INTO inorder_keys VALUES('status:u','1767225605000000000,5',NULL,44,1,2,43);
INSERT INTO inorder_keys VALUES('stream:long',40,NULL,40,5,4,40);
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
INSERT INTO inorder_pending_rows VALUES(43,7,4,12,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767225600000000000,NULL,NULL,NULL,NULL,2,0,1,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(47,0,4,14,NULL,NULL,NULL,NULL,NULL,NULL,45,1767229200000000000,NULL,NULL,NULL,NULL,0,16,2,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(48,1,3,10,'status:far','1767425600000000000,200000',NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,1767425600000000000,1767425600000000000,0,0,640,NULL,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(54,4,2,7,NULL,NULL,NULL,NULL,'order:late',0,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,16,NULL,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(56,8,2,7,NULL,NULL,NULL,NULL,'order:late',0,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,32,NULL,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(58,5,2,8,'stream:s',4,X'1504',1,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(59,5,4,3,'stream:s',0,X'14',1,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(60,6,3,9,'window:w',2,X'1502000006000000000000007720320000000000003c',NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,1767229260000000000,NULL,NULL,0,0,NULL,NULL,1767229260000000000,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(61,6,3,9,'window:w',1,X'1501000006000000000000007720310000000000003d',NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,1767229260000000000,NULL,NULL,0,0,NULL,NULL,1767229260000000000,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(62,7,3,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,1767229260000000000,1767229260000000000,NULL,1,0,3,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(63,1,4,13,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,4,NULL,NULL,NULL,NULL,X'',NULL,NULL);
INSERT INTO inorder_pending_rows VALUES(65,0,4,13,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,5,NULL,NULL,NULL,NULL,X'',NULL,NULL);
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
INSERT INTO inorder_ranges VALUES('stream:s',1,1,1,0,1767229200000000000);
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
CREATE TABLE inorder_earlier_numbers (
  -- Internal. The events that ran in a sequence's last few runs before the present one.
  key TEXT NOT NULL,
  number INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (key, number, ordinal)
) WITHOUT ROWID;
CREATE TABLE inorder_timeline (
  -- Internal. All that decided a verdict besides an arrival, so that a rebuild can repeat it.
  number INTEGER PRIMARY KEY,
  after INTEGER NOT NULL,  -- the last ordinal at that moment
  at INTEGER NOT NULL,
  kind INTEGER NOT NULL,   -- 0 woken, 1 deadline, 2 retry, 3 discard, 4 skip, 5 reset, 6 advance,
                           -- 7 seed, 8 erase, 9 the end of what format 1 recorded, 10 expiry
  flags INTEGER NOT NULL,  -- 1 part of the same action as the last, 2 by a process with no rules,
                           -- 4 from format 1, so `after` may be too low
  ordinal INTEGER,
  rule INTEGER,
  reason INTEGER,
  key TEXT,
  version,
  sorted BLOB              -- as in inorder_journal
);
INSERT INTO inorder_timeline VALUES(1,43,1767229200000000000,1,0,43,7,11,NULL,NULL,NULL);
INSERT INTO inorder_timeline VALUES(2,52,1767229200000000000,8,0,51,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_timeline VALUES(3,52,1767229200000000000,8,1,52,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_timeline VALUES(4,53,1767229200000000000,8,0,53,NULL,NULL,NULL,NULL,NULL);
INSERT INTO inorder_timeline VALUES(5,64,1767229200000000000,3,0,55,4,7,NULL,NULL,NULL);
INSERT INTO inorder_timeline VALUES(6,64,1767229200000000000,4,0,NULL,NULL,NULL,'stream:s','1,1',NULL);
INSERT INTO inorder_timeline VALUES(7,64,1767229200000000000,6,0,NULL,NULL,NULL,'row:1',7,NULL);
CREATE TABLE inorder_forgotten (
  -- Internal. The keys that were forgotten, as hashes, so that a restore cannot bring them back.
  hash INTEGER NOT NULL,
  length INTEGER NOT NULL,
  is_prefix INTEGER NOT NULL,
  times INTEGER NOT NULL,
  PRIMARY KEY (hash, length, is_prefix)
) WITHOUT ROWID;
CREATE TABLE inorder_rebuilt (
  -- Internal. In a rebuild that is not yet restored: the app's tables as the old store had them.
  name TEXT PRIMARY KEY,
  copied INTEGER NOT NULL,  -- 1 if no handler writes it
  count INTEGER NOT NULL,
  digest INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE inorder_backfills (
  -- Internal. The ranges of ordinals that came from a backfill, and so are not spelt as sent.
  last INTEGER PRIMARY KEY,
  first INTEGER NOT NULL
);
CREATE TABLE inorder_erased (
  -- Internal. Erased events that leave no id when pruned, so that a restore can erase them again.
  ordinal INTEGER PRIMARY KEY,
  received_at INTEGER NOT NULL
);
CREATE TABLE inorder_clock_dips (
  -- Internal. Where the clock went back to before the last arrival, and has not yet returned.
  fell_from INTEGER PRIMARY KEY,
  fell_to INTEGER NOT NULL,
  ordinal INTEGER NOT NULL  -- the last event before it fell
);
CREATE TABLE ran (turn INTEGER PRIMARY KEY, payload);
INSERT INTO ran VALUES(1,'long 1');
INSERT INTO ran VALUES(2,'long 2');
INSERT INTO ran VALUES(3,'long 3');
INSERT INTO ran VALUES(4,'long 4');
INSERT INTO ran VALUES(5,'long 5');
INSERT INTO ran VALUES(6,'long 6');
INSERT INTO ran VALUES(7,'long 7');
INSERT INTO ran VALUES(8,'long 8');
INSERT INTO ran VALUES(9,'long 9');
INSERT INTO ran VALUES(10,'long 10');
INSERT INTO ran VALUES(11,'long 11');
INSERT INTO ran VALUES(12,'long 12');
INSERT INTO ran VALUES(13,'long 13');
INSERT INTO ran VALUES(14,'long 14');
INSERT INTO ran VALUES(15,'long 15');
INSERT INTO ran VALUES(16,'long 16');
INSERT INTO ran VALUES(17,'long 17');
INSERT INTO ran VALUES(18,'long 18');
INSERT INTO ran VALUES(19,'long 19');
INSERT INTO ran VALUES(20,'long 20');
INSERT INTO ran VALUES(21,'long 21');
INSERT INTO ran VALUES(22,'long 22');
INSERT INTO ran VALUES(23,'long 23');
INSERT INTO ran VALUES(24,'long 24');
INSERT INTO ran VALUES(25,'long 25');
INSERT INTO ran VALUES(26,'long 26');
INSERT INTO ran VALUES(27,'long 27');
INSERT INTO ran VALUES(28,'long 28');
INSERT INTO ran VALUES(29,'long 29');
INSERT INTO ran VALUES(30,'long 30');
INSERT INTO ran VALUES(31,'long 31');
INSERT INTO ran VALUES(32,'long 32');
INSERT INTO ran VALUES(33,'long 33');
INSERT INTO ran VALUES(34,'long 34');
INSERT INTO ran VALUES(35,'long 35');
INSERT INTO ran VALUES(36,'long 36');
INSERT INTO ran VALUES(37,'long 37');
INSERT INTO ran VALUES(38,'long 38');
INSERT INTO ran VALUES(39,'long 39');
INSERT INTO ran VALUES(40,'long 40');
INSERT INTO ran VALUES(41,'old 1');
INSERT INTO ran VALUES(42,'old 2');
INSERT INTO ran VALUES(43,'u 5 b');
INSERT INTO ran VALUES(44,'base');
INSERT INTO ran VALUES(45,'gone');
INSERT INTO ran VALUES(46,'s 2');
CREATE INDEX inorder_needs_by_key ON inorder_needs (key);
CREATE INDEX inorder_details_by_ordinal ON inorder_details (ordinal);
CREATE INDEX inorder_journal_by_ordinal ON inorder_journal (ordinal) WHERE is_listed;
CREATE INDEX inorder_journal_keyless ON inorder_journal (ordinal) WHERE rule = 0 AND verdict NOT NULL;
CREATE VIEW inorder_event_steps AS
  -- Internal. The steps that belong to events, in a form that SQLite can search by ordinal.
  SELECT s.* FROM inorder_journal s JOIN inorder_log l ON l.ordinal = s.ordinal
  WHERE s.is_listed AND s.ordinal = l.ordinal OR s.step = l.first_step
;
CREATE VIEW inorder_recent_moves AS
  -- Internal. The watermarks that have moved since inorder_keys was last written.
  SELECT key, version, ordinal, effect AS kind, max(step) AS step
  FROM inorder_journal
  WHERE step > (SELECT value FROM inorder_values WHERE name = 'keys_through') AND effect > 0
  GROUP BY key
;
CREATE VIEW inorder_watermarks AS
  -- For each key that is set: the greatest version applied, and the event that holds it. Public.
  SELECT key, version, nullif(ordinal, 0) AS ordinal, kind >= 6 AS deleted
  FROM inorder_recent_moves
  UNION ALL
  SELECT key, version, nullif(ordinal, 0), kind >= 6
  FROM inorder_keys
  WHERE key NOT IN (SELECT key FROM inorder_journal
                    WHERE step > (SELECT value FROM inorder_values WHERE name = 'keys_through')
                      AND effect > 0)
;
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
  WHERE verdict = 0
;
CREATE INDEX inorder_pending_by_key ON inorder_pending_rows (key, reason, place) WHERE key IS NOT NULL;
CREATE INDEX inorder_pending_by_wait ON inorder_pending_rows (waits_for) WHERE waits_for IS NOT NULL;
CREATE INDEX inorder_pending_asking ON inorder_pending_rows (waits_for, until_bytes) WHERE flags & 32;
CREATE INDEX inorder_pending_by_due ON inorder_pending_rows (rule, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX inorder_pending_by_end ON inorder_pending_rows (rule, ends_at) WHERE ends_at IS NOT NULL;
CREATE INDEX inorder_pending_by_start ON inorder_pending_rows (rule, started_at) WHERE started_at IS NOT NULL;
CREATE INDEX inorder_pending_restarted ON inorder_pending_rows (rule, first_start) WHERE first_start IS NOT NULL;
CREATE INDEX inorder_pending_watching ON inorder_pending_rows (key, reason, place) WHERE flags & 385;
CREATE INDEX inorder_runs_in_doubt ON inorder_runs (key) WHERE parked_from OR stale_since;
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
  FROM inorder_pending_rows p
;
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
  FROM inorder_pending
;
CREATE VIEW inorder_keyless AS
  -- The events that have a verdict as a whole, since no rule took them. Public.
  SELECT ordinal FROM inorder_journal WHERE rule = 0 AND verdict NOT NULL
  UNION ALL
  SELECT ordinal FROM inorder_pending_rows WHERE rule = 0
;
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
  SELECT key, first, last, 1 FROM inorder_ranges WHERE kind = 1
;
CREATE INDEX inorder_timeline_by_key ON inorder_timeline (key) WHERE key IS NOT NULL;
COMMIT;
