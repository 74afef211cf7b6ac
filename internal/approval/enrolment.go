package approval

import "time"

// EnrolledSince reports whether a name has been one person's from the given time until now. It is
// false once they are removed, even if the name has since been given to someone else.
func (d *Directory) EnrolledSince(name string, since time.Time) bool {
	person, enrolled := d.Person(name)
	return enrolled && !person.CreatedAt.After(since)
}

// LostItsPerson reports whether a chat is the private chat of an account that has been removed or
// unpaired. Its cards say only that, whatever becomes of the request.
func (r *Request) LostItsPerson(chat Place, dir *Directory) bool {
	_, enrolled := dir.PersonByAccount(chat.Owner())
	return dir.Binding(chat).Private && !enrolled && !r.Binding(chat, dir).Bound
}
