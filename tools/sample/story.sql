-- Makes up what happened, in order, and works out without inorder what the tables should hold.

CREATE TABLE story (second INTEGER PRIMARY KEY, type, user, chat, number, text, payment, amount);

CREATE TEMP TABLE n AS
  WITH RECURSIVE up(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM up WHERE i < 120) SELECT i FROM up;

INSERT INTO story (type, user)
  SELECT iif(i % 7 < 4, 'online', 'offline'), 'user' || (1 + i % 4) FROM n;

INSERT INTO story (type, number, chat, text)
  SELECT 'message', i, json_extract('["family", "team", "club"]', '$[' || (i % 3) || ']'),
         'message ' || i
  FROM n WHERE i <= 9;

INSERT INTO story (type, number, text)
  SELECT 'edit', message.i, 'message ' || message.i || ', edit ' || edit.i
  FROM n message, n edit WHERE message.i <= 9 AND edit.i <= message.i % 4
  ORDER BY edit.i;

INSERT INTO story (type, payment, amount) SELECT 'created', 'p' || i, 250 * i FROM n WHERE i <= 6;
INSERT INTO story (type, payment) SELECT 'failed', 'p' || i FROM n WHERE i IN (2, 3, 5);
INSERT INTO story (type, payment) SELECT 'succeeded', 'p' || i FROM n WHERE i IN (1, 3, 4);

-- Patching an empty object leaves out the members that are null.
CREATE VIEW events AS
  SELECT second, json_patch('{}', json_object(
           'id', second, 'type', type, 'at', datetime('2025-01-01', second || ' seconds'),
           'user', user, 'chat', chat, 'number', number, 'text', text, 'payment', payment,
           'amount', amount)) AS json
  FROM story;

-- A new shuffle each time, with every tenth event twice.
CREATE VIEW deliveries AS
  SELECT json FROM (SELECT json FROM events UNION ALL SELECT json FROM events WHERE second % 10 = 0)
  ORDER BY random();

CREATE VIEW presence AS
  SELECT user, type AS state FROM story
  WHERE second IN (SELECT max(second) FROM story WHERE user IS NOT NULL GROUP BY user);

CREATE VIEW messages AS
  SELECT number, chat,
         (SELECT text FROM story WHERE number = sent.number ORDER BY second DESC) AS text
  FROM story sent WHERE type = 'message';

CREATE VIEW chats AS
  SELECT chat, max(number) AS last_message FROM story WHERE type = 'message' GROUP BY chat;

CREATE VIEW payments AS
  SELECT payment, amount,
         (SELECT type FROM story WHERE payment = made.payment ORDER BY second DESC) AS state
  FROM story made WHERE type = 'created';
