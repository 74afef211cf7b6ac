-- What a coding agent's hook said of a call, each as a JSON object or empty: who made it, whether it
-- could be confined, and what its paths stand for. A request is judged again by these before it starts.
ALTER TABLE requests ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN hook_sandbox TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN hook_disk TEXT NOT NULL DEFAULT '';
