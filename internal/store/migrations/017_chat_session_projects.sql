-- A session with the chat's agent is not resumed once its conversation has lost one of these projects.
-- Those so far are taken to have had the limit that their topic, or else their chat, has now.
ALTER TABLE chat_sessions ADD COLUMN projects TEXT NOT NULL DEFAULT '[]';
UPDATE chat_sessions SET projects = coalesce(
    (SELECT chats.projects FROM chats WHERE chats.place = chat_sessions.place),
    (SELECT chats.projects FROM chats WHERE chats.place || ':' = substr(chat_sessions.place, 1, length(chats.place) + 1)),
    '[]');
