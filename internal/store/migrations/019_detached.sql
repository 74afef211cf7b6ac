-- '1' for a request that outlives its caller. It is empty otherwise, so that the audit's chain covers it and older digests stand.
ALTER TABLE requests ADD COLUMN detached TEXT NOT NULL DEFAULT '';
