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
INSERT INTO inorder_log VALUES(40,'part','94bbbd0663363d9ca53de13a8bb0b14f',1767225600000000000,-5784536394155077984,0,'long 40');
INSERT INTO inorder_log VALUES(42,'status','eff9f27e48aa52775e4a31f14edc185b',1767225600000000000,799144105168115110,0,'old 2');
INSERT INTO inorder_log VALUES(43,'flaky','b3a2ce95caeb4b222f218eabac375e94',1767225600000000000,-2281037055190277703,0,'parked');
INSERT INTO inorder_log VALUES(44,'status','s2',1767229200000000000,-471208970631843404,0,'u 5 b');
INSERT INTO inorder_log VALUES(45,'status','s1',1767229200000000000,-5551509469539686612,0,'u 5 a');
INSERT INTO inorder_log VALUES(46,'status','41601e58540139382b98fd8e327943c4',1767229200000000000,505774693695543448,0,'u 4');
INSERT INTO inorder_log VALUES(47,'status','s1',1767229200000000000,-963570484590788271,0,'u 6');
INSERT INTO inorder_log VALUES(48,'status','bbc721e6fdb0801d1b468ab0644998da',1767229200000000000,-6277514375800960801,0,'far 200000');
INSERT INTO inorder_log VALUES(49,'order','a8fdbb01689bb020982babb1d836d84d',1767229200000000000,2454879441066494521,0,'base');
INSERT INTO inorder_log VALUES(50,'order','ca8adbcf43e8f46131168a55c89dd0eb',1767229200000000000,-3051925655006415678,0,'base 1');
INSERT INTO inorder_log VALUES(51,'order','970aeee4f7a9e45b1295b7a9aed49ae4',1767229200000000000,-7117623645997976017,1,'');
INSERT INTO inorder_log VALUES(52,'cancel','6831a7d208f5fb48dbd697a599cecdcc',1767229200000000000,-1327915107988074244,1,'');
INSERT INTO inorder_log VALUES(53,'pay','b238e1b39633b4c4cd5e7c6c1e914bee',1767229200000000000,9153113358224994905,1,'');
INSERT INTO inorder_log VALUES(54,'pay','e82b0ecad88d481e5a1b186e85048c2b',1767229200000000000,-6278686744051096942,0,'late');
INSERT INTO inorder_log VALUES(55,'pay','3607b14dc6173e803c2f05bb90805e42',1767229200000000000,5477354169194859071,0,'dropped');
INSERT INTO inorder_log VALUES(56,'ask','a68493c7fe47fd867709a65a0040bd5d',1767229200000000000,-2438971670018705468,0,'late');
INSERT INTO inorder_log VALUES(57,'part','6194c97151dad86e95c2027def1459fb',1767229200000000000,9023166480347756419,0,'s 2');
INSERT INTO inorder_log VALUES(58,'part','f3aaad38c411a6ee12db4b7e21f5866f',1767229200000000000,5241414557040675494,0,'s 4');
INSERT INTO inorder_log VALUES(59,'part','29ab1999a4e8a7916879ecd18668db2a',1767229200000000000,6391932892922012470,0,'s 0');
INSERT INTO inorder_log VALUES(60,'sample','62bc041a2d56722754a10022c7532a70',1767229200000000000,-6570536410422229817,0,'w 2');
INSERT INTO inorder_log VALUES(61,'sample','7429e342608b90040403b823b668e7ac',1767229200000000000,4358982147664765993,0,'w 1');
INSERT INTO inorder_log VALUES(62,'flaky','c836b6b78b5e0ed450067106955e9340',1767229200000000000,-4827949244196818650,0,'delayed');
INSERT INTO inorder_log VALUES(63,'status','8d944b3f92767a32f242bea8a133eb64',1767229200000000000,-9131586979647348457,0,'');
INSERT INTO inorder_log VALUES(64,'other','06faba710faccdc703a4f8f33d2b3975',1767229200000000000,4220126472104643022,0,X'fffe');
INSERT INTO inorder_log VALUES(65,'',NULL,1767229200000000000,8145106930255322368,0,'{cut');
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
INSERT INTO inorder_state VALUES(-8229712358151139667,59,42,49,42,0,0,40,0,0,0);
CREATE TABLE inorder_rules (
  -- Internal. Every rule that has opened this store. Rule 0 stands for the whole event.
  rule INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  ordering TEXT NOT NULL,   -- what rules that share a key must agree on
  waiting TEXT NOT NULL,    -- if this changes, the rule's waiting events are decided again
  current INTEGER NOT NULL  -- 1 if it was among the rules that last opened the store
);
INSERT INTO inorder_rules VALUES(1,'status','latest of 2 terms','latest of 2 terms',1);
INSERT INTO inorder_rules VALUES(2,'order','no order','no order',1);
INSERT INTO inorder_rules VALUES(3,'cancel','no order','no order',1);
INSERT INTO inorder_rules VALUES(4,'pay','no order','no order, after',1);
INSERT INTO inorder_rules VALUES(5,'part','sequence','sequence, first 1',1);
INSERT INTO inorder_rules VALUES(6,'sample','highest, window 60000ms','highest, window 60000ms',1);
INSERT INTO inorder_rules VALUES(7,'flaky','no order','no order',1);
INSERT INTO inorder_rules VALUES(8,'ask','no order','no order',1);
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
INSERT INTO inorder_steps VALUES(40,40,5,0,0,4,'stream:long',40,39,NULL,1767225600000000000,NULL,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(42,42,1,0,0,2,'status:old','1767225602000000000,2',41,NULL,1767225600000000000,NULL,0,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(43,44,1,0,0,2,'status:u','1767225605000000000,5',NULL,NULL,1767229200000000000,NULL,0,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(44,45,1,1,1,NULL,'status:u','1767225605000000000,5',NULL,44,1767229200000000000,NULL,0,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(45,46,1,1,4,NULL,'status:u','1767225604000000000,4',NULL,44,1767229200000000000,NULL,1000000000,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(46,49,2,0,0,1,'order:base',NULL,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(47,50,2,1,6,NULL,'order:base',NULL,NULL,49,1767229200000000000,NULL,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(48,51,2,0,0,1,'order:gone',NULL,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(49,52,3,0,0,7,'order:gone',NULL,48,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(50,53,4,1,5,NULL,NULL,NULL,NULL,52,1767229200000000000,NULL,NULL,0,X'31303a6f726465723a676f6e6531303a6f726465723a62617365',NULL);
INSERT INTO inorder_steps VALUES(51,64,0,6,0,NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(52,55,4,5,0,NULL,NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,NULL,0,X'31333a6f726465723a64726f7070656431303a6f726465723a62617365',NULL);
INSERT INTO inorder_steps VALUES(53,57,5,0,0,4,'stream:s',2,NULL,NULL,1767229200000000000,1767229200000000000,NULL,0,NULL,NULL);
INSERT INTO inorder_steps VALUES(54,0,0,NULL,0,5,'row:1',7,NULL,NULL,1767229200000000000,NULL,NULL,0,NULL,NULL);
CREATE TABLE inorder_marks (
  -- Internal, and written behind: read inorder_watermarks.
  key TEXT PRIMARY KEY,
  version,
  ordinal INTEGER NOT NULL,
  rule INTEGER NOT NULL,
  kind INTEGER NOT NULL,  -- 1 once, 2 latest, 3 highest, 4 sequence, 5 advanced, 6 deleted, 7 erased
  head INTEGER NOT NULL   -- the last step of its history
) WITHOUT ROWID;
INSERT INTO inorder_marks VALUES('status:old','1767225602000000000,2',42,1,2,42);
INSERT INTO inorder_marks VALUES('stream:long',40,40,5,4,40);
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
INSERT INTO inorder_held VALUES(43,7,4,12,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767225600000000000,NULL,NULL,NULL,NULL,2,0,'not today');
INSERT INTO inorder_held VALUES(47,0,4,14,NULL,NULL,NULL,NULL,NULL,NULL,45,1767229200000000000,NULL,NULL,NULL,NULL,0,16,'event 45 has this id and other content');
INSERT INTO inorder_held VALUES(48,1,3,10,'status:far','1767425600000000000,200000',NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,1767425600000000000,1767425600000000000,0,0,0,NULL);
INSERT INTO inorder_held VALUES(54,4,2,7,NULL,NULL,NULL,NULL,'order:late',0,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,16,NULL);
INSERT INTO inorder_held VALUES(56,8,2,7,NULL,NULL,NULL,NULL,'order:late',0,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,32,NULL);
INSERT INTO inorder_held VALUES(58,5,2,8,'stream:s',4,X'8000000000000004',1,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO inorder_held VALUES(59,5,4,3,'stream:s',0,X'8000000000000000',1,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO inorder_held VALUES(60,6,3,9,'window:w',2,X'8000000000000002000006000000000000007720320000000000003c',NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,1767229260000000000,1767229260000000000,NULL,0,0,NULL);
INSERT INTO inorder_held VALUES(61,6,3,9,'window:w',1,X'8000000000000001000006000000000000007720310000000000003d',NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,1767229260000000000,1767229260000000000,NULL,0,0,NULL);
INSERT INTO inorder_held VALUES(62,7,3,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767229200000000000,1767229200000000000,1767229260000000000,1767229260000000000,NULL,1,0,'not today');
INSERT INTO inorder_held VALUES(63,1,4,13,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,'the part of a key after "status" is empty');
INSERT INTO inorder_held VALUES(65,0,4,13,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1767229200000000000,NULL,NULL,NULL,NULL,0,0,'not JSON');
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
INSERT INTO inorder_spans VALUES('stream:s',1,1,1,0,1767229200000000000);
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
INSERT INTO inorder_id_buckets VALUES(261,X'1382662649051c0000000000');
INSERT INTO inorder_id_buckets VALUES(264,X'c4374b373008380000000000');
INSERT INTO inorder_id_buckets VALUES(272,X'48a63e959310110000000000');
INSERT INTO inorder_id_buckets VALUES(275,X'2ca7def48c132d0000000000');
INSERT INTO inorder_id_buckets VALUES(284,X'12cc00f0ce1c130000000000');
INSERT INTO inorder_id_buckets VALUES(286,X'e5b864b5d41e070000000000');
INSERT INTO inorder_id_buckets VALUES(287,X'2fb65e37011f330000000000');
INSERT INTO inorder_id_buckets VALUES(288,X'');
INSERT INTO inorder_id_buckets VALUES(289,X'a695e46054212a0000000000');
INSERT INTO inorder_id_buckets VALUES(297,X'713ac2558e29090000000000');
INSERT INTO inorder_id_buckets VALUES(298,X'9bc51ed4722a260000000000');
INSERT INTO inorder_id_buckets VALUES(301,X'58dd5029662d1b0000000000');
INSERT INTO inorder_id_buckets VALUES(306,X'a04e111ccc32280000000000');
INSERT INTO inorder_id_buckets VALUES(307,X'7af6771f4833080000000000');
INSERT INTO inorder_id_buckets VALUES(310,X'6b69435141361e0000000000');
INSERT INTO inorder_id_buckets VALUES(318,X'a68af8f8c43e3a0000000000');
INSERT INTO inorder_id_buckets VALUES(329,X'1febbaaed649100000000000');
INSERT INTO inorder_id_buckets VALUES(332,X'fc107fb03e4c340000000000');
INSERT INTO inorder_id_buckets VALUES(344,X'493820dacd58230000000000');
INSERT INTO inorder_id_buckets VALUES(349,X'7ba0121ffc5d180000000000');
INSERT INTO inorder_id_buckets VALUES(353,X'c2f4705cc961320000000000');
INSERT INTO inorder_id_buckets VALUES(356,X'5932e2a11a64350000000000');
INSERT INTO inorder_id_buckets VALUES(357,X'880ab70de765190000000000');
INSERT INTO inorder_id_buckets VALUES(364,X'a9bdd944006c040000000000');
INSERT INTO inorder_id_buckets VALUES(368,X'3160c1b7d2700a0000000000');
INSERT INTO inorder_id_buckets VALUES(369,X'17014dc8d371270000000000');
INSERT INTO inorder_id_buckets VALUES(376,X'3f4addbb9878370000000000');
INSERT INTO inorder_id_buckets VALUES(378,X'0a9565fe7b7a200000000000');
INSERT INTO inorder_id_buckets VALUES(379,X'398a2d5bd87b310000000000');
INSERT INTO inorder_id_buckets VALUES(396,X'e96462b22d8c1a0000000000');
INSERT INTO inorder_id_buckets VALUES(407,X'213fa5208897010000000000');
INSERT INTO inorder_id_buckets VALUES(415,X'9262e114ac9f360000000000');
INSERT INTO inorder_id_buckets VALUES(421,X'');
INSERT INTO inorder_id_buckets VALUES(423,X'a66361d37ea7290000000000');
INSERT INTO inorder_id_buckets VALUES(432,X'a2da1db7bbb00b0000000000');
INSERT INTO inorder_id_buckets VALUES(433,X'1256c7d407b1050000000000');
INSERT INTO inorder_id_buckets VALUES(437,X'');
INSERT INTO inorder_id_buckets VALUES(440,X'e44653b145b80c0000000000');
INSERT INTO inorder_id_buckets VALUES(442,X'');
INSERT INTO inorder_id_buckets VALUES(453,X'595918e60dc5210000000000');
INSERT INTO inorder_id_buckets VALUES(456,X'21be7428f4c8160000000000');
INSERT INTO inorder_id_buckets VALUES(457,X'dfc8f955efc9300000000000');
INSERT INTO inorder_id_buckets VALUES(462,X'f14ccf6d60ce1f0000000000');
INSERT INTO inorder_id_buckets VALUES(464,X'bcdaff9eeed0170000000000');
INSERT INTO inorder_id_buckets VALUES(465,X'35e4e972d1d1240000000000');
INSERT INTO inorder_id_buckets VALUES(470,X'a82cf93af2d6250000000000');
INSERT INTO inorder_id_buckets VALUES(471,X'eea8197023d7060000000000');
INSERT INTO inorder_id_buckets VALUES(476,X'6a7a1f28ecdc220000000000');
INSERT INTO inorder_id_buckets VALUES(478,X'9121e308d5de120000000000');
INSERT INTO inorder_id_buckets VALUES(479,X'98d81a7a67df2e0000000000');
INSERT INTO inorder_id_buckets VALUES(490,X'3e6cc75d68ea0e0000000000');
INSERT INTO inorder_id_buckets VALUES(493,X'');
INSERT INTO inorder_id_buckets VALUES(495,X'390380082cef150000000000');
INSERT INTO inorder_id_buckets VALUES(511,X'bc6d4f63feff030000000000');
INSERT INTO inorder_id_buckets VALUES(2310,X'4b60af61c1201d0000000000');
INSERT INTO inorder_id_buckets VALUES(2311,X'b961e13de2202b0000000000');
INSERT INTO inorder_id_buckets VALUES(3369,X'f062d6412fa5020000000000');
INSERT INTO inorder_id_buckets VALUES(3370,X'9c7c381050a50f0000000000');
INSERT INTO inorder_id_buckets VALUES(3496,X'3663c0a619b53b0000000000');
INSERT INTO inorder_id_buckets VALUES(3501,X'5141eaddbfb52f0000000000');
INSERT INTO inorder_id_buckets VALUES(3536,X'83f7566a1bba390000000000');
INSERT INTO inorder_id_buckets VALUES(3543,X'3114a9ececba0d0000000000');
INSERT INTO inorder_id_buckets VALUES(3950,X'0414e0fbc4ed140000000000');
INSERT INTO inorder_id_buckets VALUES(3951,X'b4f18212f0ed2c0000000000');
CREATE TABLE inorder_pruned_ids (
  -- Internal. Enough of a pruned event to know its redelivery.
  ordinal INTEGER PRIMARY KEY,
  id TEXT,
  received_at INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL,
  digest INTEGER  -- of its type and payload; NULL if it was erased
);
INSERT INTO inorder_pruned_ids VALUES(1,'002c3abe0de767f0337a58cf7c9200d6',1767225600000000000,2865018923880103713,5213567836424934274);
INSERT INTO inorder_pruned_ids VALUES(2,'dd9b296042df6840f0a4834501dec52a',1767225600000000000,-2967972007027252496,-5051496569163629903);
INSERT INTO inorder_pruned_ids VALUES(3,'13103db0538c71d02f1cd27d53cb9d08',1767225600000000000,5167880565483859388,-488843448879791268);
INSERT INTO inorder_pruned_ids VALUES(4,'c9bf22192c5f216b38b3886dc7219899',1767225600000000000,-6072422399144772183,1306409700041932500);
INSERT INTO inorder_pruned_ids VALUES(5,'766f4324ce3abd5ef043840b8468a792',1767225600000000000,-7066234643128297966,1964217694763686342);
INSERT INTO inorder_pruned_ids VALUES(6,'c11ba42100f3f0e238ed46e5662ae424',1767225600000000000,7259194721595664622,7531469888969032945);
INSERT INTO inorder_pruned_ids VALUES(7,'4204fca93b3523c1dc85cac5222ed497',1767225600000000000,9163170290763872485,-7144282597374265383);
INSERT INTO inorder_pruned_ids VALUES(8,'6af8d17f980e08abe19383f0ba45e900',1767225600000000000,1545635481976829562,296569325681294162);
INSERT INTO inorder_pruned_ids VALUES(9,'95b324800dd68e0ae8f04e74ffb5bf16',1767225600000000000,2175847261274258033,7266879644049086004);
INSERT INTO inorder_pruned_ids VALUES(10,'0148bff322489725ad8e181ea27c786d',1767225600000000000,-3426552316147179471,-652369239275138992);
INSERT INTO inorder_pruned_ids VALUES(11,'5439d189d7a665918c7d873c795f853b',1767225600000000000,-5517559648181429598,1462170738753940029);
INSERT INTO inorder_pruned_ids VALUES(12,'a0116d1ff072169d35083bbf71dc4362',1767225600000000000,4526883184928048868,-7417013355554197417);
INSERT INTO inorder_pruned_ids VALUES(13,'2aa6ad2f0e8e85b45be3234ecfc158cd',1767225600000000000,-3212268382453165007,-2054922929935766791);
INSERT INTO inorder_pruned_ids VALUES(14,'7e6dca0614a9ccf977b186c0259fd3c5',1767225600000000000,-5882287804305150914,3391254592225292738);
INSERT INTO inorder_pruned_ids VALUES(15,'e4d6dff66c8514f780fd00e6d5a3315d',1767225600000000000,829407044677696668,-2480765595743527471);
INSERT INTO inorder_pruned_ids VALUES(16,'f8a29fd6d1c8ff191ed858e0099b2bfb',1767225600000000000,1234348959279541023,2323267404444140908);
INSERT INTO inorder_pruned_ids VALUES(17,'421dab3644eeb0f22909fdddb74885c1',1767225600000000000,2341045607352673864,-7562638288757446807);
INSERT INTO inorder_pruned_ids VALUES(18,'bb692d5908f9b783cb7821761a4cb63d',1767225600000000000,-7608868038860660335,-6560821923422957928);
INSERT INTO inorder_pruned_ids VALUES(19,'0ff854acafcd72b28bea9baee4557f30',1767225600000000000,7152873783286615058,-2629345229637620501);
INSERT INTO inorder_pruned_ids VALUES(20,'0d0b256f7a5f2aa7568eae392d39e103',1767225600000000000,-7965761885593136124,3444662191216108391);
INSERT INTO inorder_pruned_ids VALUES(21,'0c500772fda333ff932481b815f3b157',1767225600000000000,-1440325958404930759,-5129206755361892716);
INSERT INTO inorder_pruned_ids VALUES(22,'16ef5d58a3082c520564725eb8cbe3c6',1767225600000000000,-4440328281610994143,-662260708672187513);
INSERT INTO inorder_pruned_ids VALUES(23,'9943681076857e515b56b8ec65a9d2c2',1767225600000000000,6382111870249065148,-2690340090069169781);
INSERT INTO inorder_pruned_ids VALUES(24,'dabdda21de8fe202719a4221e54481e3',1767225600000000000,4815577239000359035,-8919590208268865337);
INSERT INTO inorder_pruned_ids VALUES(25,'a4a703d0598ee5b64ddcdf8284fbcb88',1767225600000000000,2692983145232796296,-6692335314109275296);
INSERT INTO inorder_pruned_ids VALUES(26,'dad5a1a5c5ede3a22981e9e2488cbf50',1767225600000000000,8422448381030458601,-2101697769964383008);
INSERT INTO inorder_pruned_ids VALUES(27,'c63f90fa3ceef1759034dc1fb0513a18',1767225600000000000,-3699094227128361640,-2881053668319088158);
INSERT INTO inorder_pruned_ids VALUES(28,'0fc1a65c89da5e2ab5d8237b12f26e0c',1767225600000000000,-8528967457574583789,-2749304890963568628);
INSERT INTO inorder_pruned_ids VALUES(29,'501d5f9e535ade930c0d67d6c6de0c52',1767225600000000000,-5616797145321480117,-3993710778968834847);
INSERT INTO inorder_pruned_ids VALUES(30,'f5c40db500d05abf217dee3291fe1a3e',1767225600000000000,-4222909421425825429,3750676679945876985);
INSERT INTO inorder_pruned_ids VALUES(31,'66706c5b951ba41eb905ac8afd894dcc',1767225600000000000,-7343455228826530575,6413601317229234825);
INSERT INTO inorder_pruned_ids VALUES(32,'6902015cdb41caf6c31932ff7188ccf3',1767225600000000000,5376025253164455178,5615497328222029286);
INSERT INTO inorder_pruned_ids VALUES(33,'17b5f7f3f36911d6e685ce12e8df8c2e',1767225600000000000,4783602417706490201,-2781869008431473156);
INSERT INTO inorder_pruned_ids VALUES(34,'e2fee44434339d4269b0263895d4c4cd',1767225600000000000,-2008081051986986390,4342699147520450497);
INSERT INTO inorder_pruned_ids VALUES(35,'a8ea67650bebb50660a2ba68191eaa5c',1767225600000000000,863944344676087881,4244854609294123965);
INSERT INTO inorder_pruned_ids VALUES(36,'61ac1305981012f599d134cfa5f560a2',1767225600000000000,-6267935558863297483,4864393006025183641);
INSERT INTO inorder_pruned_ids VALUES(37,'437df6fb4fd3991fc4d741ea8d8f002f',1767225600000000000,-5742979088944386904,7329338131434934416);
INSERT INTO inorder_pruned_ids VALUES(38,'f4d86bfc46baf6ed8ebcd03c648fe98f',1767225600000000000,-2244997741570767461,5199222720323646404);
INSERT INTO inorder_pruned_ids VALUES(39,'288389afdbc2e6a166afc140216ecc2d',1767225600000000000,8538105622976856343,4089574952603578150);
INSERT INTO inorder_pruned_ids VALUES(41,'pruned',1767225600000000000,4625099505486881702,-3684045222319962045);
CREATE TABLE inorder_mentions (
  -- Internal. Which events have a key or prerequisite. Filled only where tombstones erase.
  key TEXT NOT NULL,
  ordinal INTEGER NOT NULL,
  PRIMARY KEY (key, ordinal)
) WITHOUT ROWID;
INSERT INTO inorder_mentions VALUES('order:base',49);
INSERT INTO inorder_mentions VALUES('order:base',50);
INSERT INTO inorder_mentions VALUES('order:gone',51);
INSERT INTO inorder_mentions VALUES('order:gone',52);
INSERT INTO inorder_mentions VALUES('status:old',42);
INSERT INTO inorder_mentions VALUES('status:u',44);
INSERT INTO inorder_mentions VALUES('status:u',45);
INSERT INTO inorder_mentions VALUES('status:u',46);
INSERT INTO inorder_mentions VALUES('stream:long',40);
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
CREATE INDEX inorder_steps_by_ordinal ON inorder_steps (ordinal);
CREATE INDEX inorder_held_by_key ON inorder_held (key, reason, place) WHERE key IS NOT NULL;
CREATE INDEX inorder_held_by_wait ON inorder_held (waits_for) WHERE waits_for IS NOT NULL;
CREATE INDEX inorder_held_asking ON inorder_held (waits_for) WHERE flags & 32;
CREATE INDEX inorder_held_by_due ON inorder_held (rule, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX inorder_held_by_start ON inorder_held (rule, started_at) WHERE started_at IS NOT NULL;
CREATE INDEX inorder_held_overdue ON inorder_held (key, place) WHERE reason = 8 AND flags & 1;
CREATE INDEX inorder_needs_by_key ON inorder_needs (key);
CREATE VIEW inorder_recent_moves AS
  -- Internal. The watermarks that have moved since inorder_marks was last written.
  SELECT key, version, ordinal, effect AS kind, max(step) AS step
  FROM inorder_steps
  WHERE step > (SELECT marks_through FROM inorder_state) AND effect > 0
  GROUP BY key
;
CREATE VIEW inorder_watermarks AS
  -- For each key that is set: the greatest version applied, and the event that holds it. Public.
  SELECT key, version, nullif(ordinal, 0) AS ordinal, kind >= 6 AS deleted
  FROM inorder_recent_moves
  UNION ALL
  SELECT key, version, nullif(ordinal, 0), kind >= 6
  FROM inorder_marks
  WHERE key NOT IN (SELECT key FROM inorder_steps
                    WHERE step > (SELECT marks_through FROM inorder_state) AND effect > 0)
;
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
  FROM inorder_held h
;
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
  FROM inorder_pending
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
  FROM inorder_steps s
  WHERE verdict = 0
;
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
  SELECT key, first, last, 1 FROM inorder_spans WHERE kind = 1
;
COMMIT;
