-- Which of the rules' defaults applied to a request, so that it can be judged again before it starts.
ALTER TABLE requests ADD COLUMN judged_as TEXT NOT NULL DEFAULT '';

-- Only an open request is judged again. Whether a call could pass was not recorded, and it is
-- taken that it could not, unless it was made at a prompt.
UPDATE requests SET judged_as = 'hook' WHERE due_at <> 0 AND hook_stage = 'call';
UPDATE requests SET judged_as = 'hook_with_prompts' WHERE due_at <> 0 AND hook_stage = 'prompt';
