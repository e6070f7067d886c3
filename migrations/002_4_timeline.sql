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
CREATE INDEX inorder_timeline_by_key ON inorder_timeline (key) WHERE key IS NOT NULL;

-- Format 1 kept the times of actions, and the journal has its discards and advances in order.
INSERT INTO inorder_timeline (after, at, kind, flags, ordinal, rule, reason, key, version)
  SELECT after, at, kind, 4, ordinal, rule, reason, key, version FROM (
    SELECT (SELECT coalesce(max(ordinal), 0) FROM inorder_journal
            WHERE step BETWEEN s.step - 32 AND s.step) AS after,
           settled_at AS at, iif(verdict IS NULL, 6, 3) AS kind, ordinal, rule, NULL AS reason,
           iif(verdict IS NULL, key, NULL) AS key, iif(verdict IS NULL, version, NULL) AS version,
           step AS turn
    FROM inorder_journal s WHERE ordinal = 0 OR verdict = 5 AND reason = 0
    UNION ALL
    SELECT coalesce(ordinal, 0), at, CASE action WHEN 'retry' THEN 2 WHEN 'skip' THEN 4 ELSE 5 END,
           iif(action = 'retry', ordinal, NULL),
           (SELECT rule FROM inorder_rules WHERE name = a.rule),
           (SELECT reason FROM inorder_reason_words WHERE a.detail LIKE '%with reason ' || word),
           key,
           CASE action WHEN 'skip' THEN replace(detail, ' to ', ',')
                       WHEN 'retry' THEN CAST(detail AS INTEGER) END,
           (1 << 62) + number
    FROM inorder_actions a WHERE action IN ('retry', 'skip', 'reset'))
  ORDER BY at, turn;
INSERT INTO inorder_timeline (after, at, kind, flags)
  SELECT ordinal,
         max(received_at,
             coalesce((SELECT settled_at FROM inorder_journal ORDER BY step DESC LIMIT 1), received_at)),
         9, 0
  FROM inorder_log ORDER BY ordinal DESC LIMIT 1;
INSERT INTO inorder_timeline (after, at, kind, flags, ordinal, rule, reason)
  SELECT t.after, t.at, 1, 0, p.ordinal, p.rule, 7
  FROM (SELECT after, at FROM inorder_timeline ORDER BY number DESC LIMIT 1) t, inorder_pending_rows p
  WHERE p.reason = 2;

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
INSERT INTO inorder_erased
  SELECT ordinal, received_at FROM inorder_log WHERE erased AND fingerprint IS NULL;

CREATE TABLE inorder_clock_dips (
  -- Internal. Where the clock went back to before the last arrival, and has not yet returned.
  fell_from INTEGER PRIMARY KEY,
  fell_to INTEGER NOT NULL,
  ordinal INTEGER NOT NULL  -- the last event before it fell
);
