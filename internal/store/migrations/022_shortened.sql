-- The arguments that are stored only as a beginning, as JSON. It is empty otherwise, so that the audit's chain covers it and older digests stand.
ALTER TABLE requests ADD COLUMN shortened TEXT NOT NULL DEFAULT '';
