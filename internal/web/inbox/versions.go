package inbox

import (
	"fmt"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/secret"
)

// digest stands for some texts, or lists of them, so that a change to any can be told.
func digest(parts ...any) string { return secret.Hash(fmt.Sprintf("%q", parts)) }

// personVersion changes with all that an admin can set on a person, and when another gets their name.
func personVersion(p approval.Person) string {
	return digest(p.Name, fmt.Sprint(p.CreatedAt.UnixMicro()), p.Role, p.Projects, p.Groups, p.Accounts)
}

// chatVersion changes with all that an admin can set on a bound chat.
func chatVersion(c approval.Chat) string {
	return digest(c.Projects, fmt.Sprint(c.Brief, c.Inherits), c.BoundBy)
}
