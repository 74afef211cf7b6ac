package api

// Role says what a person may do, within their projects.
type Role string

// The roles.
const (
	RoleAdmin    Role = "admin"    // decides, and administers people, chats and tokens
	RoleApprover Role = "approver" // decides
	RoleAuditor  Role = "auditor"  // only reads
)
