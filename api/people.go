package api

import "time"

// Role says what a person may do, within their projects.
type Role string

// The roles.
const (
	RoleAdmin    Role = "admin"    // decides, and administers people, chats and tokens
	RoleApprover Role = "approver" // decides
	RoleAuditor  Role = "auditor"  // only reads
)

// Person is someone enrolled, as an admin sees them.
type Person struct {
	Name      string    `json:"name"`
	Accounts  []string  `json:"accounts" doc:"At most one on each chat service, as SERVICE:ID."`
	Groups    []string  `json:"groups"`
	Role      Role      `json:"role" enum:"admin,approver,auditor"`
	Projects  []string  `json:"projects" doc:"Empty for every project."`
	CreatedAt time.Time `json:"created_at"`
}

// PersonChange is the body of PUT /v1/people/{name}. Whatever it leaves out stays as it is. Someone
// new is an approver for every project, unless it says otherwise.
type PersonChange struct {
	Role        Role     `json:"role,omitempty" enum:"admin,approver,auditor"`
	Projects    []string `json:"projects,omitzero" doc:"Their limit, in place of any other. An empty list is refused."`
	AllProjects bool     `json:"all_projects,omitempty" doc:"Lifts their limit."`
	Groups      []string `json:"groups,omitzero" doc:"Their groups, in place of any others. An empty list leaves them in none."`
	Accounts    []string `json:"accounts,omitempty" doc:"Each is SERVICE:ID, replaces any other on its service, and binds its private chat."`
	Unpair      []string `json:"unpair,omitempty" doc:"The services on which they are left with no account."`
	MustExist   bool     `json:"must_exist,omitempty" doc:"Refuses a name that is not enrolled, where it would otherwise enrol someone new."`
}

// PersonUpdate is what came of enrolling, changing or removing someone.
type PersonUpdate struct {
	Before        *Person       `json:"before,omitempty" doc:"Absent if they are new."`
	After         *Person       `json:"after,omitempty" doc:"Absent if they were removed."`
	PrivateChats  []Chat        `json:"private_chats,omitempty" doc:"Their bound private chats, as they are now."`
	NarrowedChats []Chat        `json:"narrowed_chats,omitempty" doc:"Groups that they bound, and that now cover less."`
	UnboundChats  []Chat        `json:"unbound_chats,omitempty" doc:"Groups that they bound, and that were left with no project."`
	KeptChats     []Chat        `json:"kept_chats,omitempty" doc:"Groups that a removed person bound, and that stay bound."`
	RevokedTokens []Token       `json:"revoked_tokens,omitempty" doc:"Other people's tokens and sign-ins that a former admin made."`
	RevokedCodes  []RevokedCode `json:"revoked_codes,omitempty" doc:"Other people's unused codes that a former admin made."`
	KeptTokens    []Token       `json:"kept_tokens,omitempty" doc:"Agents' tokens that a former admin made, and that still work."`
	Warnings      []string      `json:"warnings,omitempty" doc:"Sentences for the admin to read."`
}

// RevokedCode is a pairing code or a sign-in link that was ended before anyone used it.
type RevokedCode struct {
	Kind   string `json:"kind" enum:"pairing code,sign-in link"`
	Person string `json:"person"`
}

// PairingTerms is the body of POST /v1/people/{name}/pairing. If it holds anything, the person is
// enrolled or changed at once, before the code can be used.
type PairingTerms struct {
	Role     Role     `json:"role,omitempty" enum:"admin,approver,auditor"`
	Projects []string `json:"projects,omitzero" doc:"Their limit, in place of any other. An empty list is refused."`
}

// Pairing is a code that enrols whichever chat account sends it first.
type Pairing struct {
	Person      string        `json:"person"`
	Enrolled    bool          `json:"enrolled" doc:"If false, using the code enrols a new approver for every project."`
	Code        string        `json:"code" doc:"It is in this reply only."`
	ExpiresAt   time.Time     `json:"expires_at"`
	Invitations []Invitation  `json:"invitations" doc:"How to send the code to each of the gate's bots."`
	Update      *PersonUpdate `json:"update,omitempty" doc:"What the terms changed, if there were any."`
	Warnings    []string      `json:"warnings,omitempty" doc:"Sentences for the admin to read."`
}

// Invitation says how to send a pairing code to one bot.
type Invitation struct {
	Service string `json:"service"`
	Link    string `json:"link,omitempty" doc:"Opens the bot with the code filled in."`
	Where   string `json:"where" doc:"Completes the sentence: Send this …"`
	Command string `json:"command"`
}

// Login is a link that signs one browser in to the web inbox. It is in one reply only.
type Login struct {
	Person    string    `json:"person"`
	Link      string    `json:"link,omitempty" doc:"The whole link. Absent if the gate has no public_url."`
	Path      string    `json:"path" doc:"The link without the gate's address."`
	ExpiresAt time.Time `json:"expires_at"`
	Warnings  []string  `json:"warnings,omitempty" doc:"Sentences for the admin to read."`
}
