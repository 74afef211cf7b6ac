-- A question, its answer, and the choices that people have ticked so far. All three are JSON.
ALTER TABLE requests ADD COLUMN question TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN answer TEXT NOT NULL DEFAULT '[]';
ALTER TABLE requests ADD COLUMN ticks TEXT NOT NULL DEFAULT '[]';

-- Whether the caller can run an edit, the edit (JSON), and the files that no edit may reach (JSON).
ALTER TABLE requests ADD COLUMN editable BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE requests ADD COLUMN edit TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN hook_protected TEXT NOT NULL DEFAULT '[]';
UPDATE requests SET editable = TRUE WHERE kind = 'staged' AND status = 'pending';

-- How many edits its request had had when a card was made.
ALTER TABLE cards ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
