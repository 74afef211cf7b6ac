package approval_test

import (
	"reflect"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

func TestAPatternThatMatchedNothingStaysOffTheWire(t *testing.T) {
	found := []api.DiskFile{
		{Path: "/a", Exists: true}, {Path: "/b", Unseen: true}, {Path: "/c*", Glob: true, Leads: []string{"/cc"}},
		{Path: "/d", Secrets: []string{"/d/.env"}},
	}
	r := &approval.Request{}
	r.Hook.Disk.Files = append([]api.DiskFile{{Path: "/src/pass*word", Glob: true}}, found...)
	got := r.Wire(&approval.Directory{}).Files
	if !reflect.DeepEqual(got, found) {
		t.Errorf("the wire has %+v", got)
	}
}

func TestAProjectsOwnLinkIsNotReportedForEveryWord(t *testing.T) {
	found := []api.DiskFile{
		{Path: "/src/shop/a", Leads: []string{"/volume/shop/b"}}, {Path: "/src/shop/c", Leads: []string{"/etc/c"}},
		{Path: "/src/shop/d", Leads: []string{"/volume/shop/d"}, Exists: true},
	}
	r := &approval.Request{Call: approval.Call{
		Hook: approval.HookLink{Root: "/src/shop", Disk: api.Disk{Roots: []string{"/volume/shop"}}},
	}}
	r.Hook.Disk.Files = append([]api.DiskFile{
		{Path: "/src/shop", Leads: []string{"/volume/shop"}}, {Path: "/src/shop/ping", Leads: []string{"/volume/shop/ping"}},
	}, found...)
	got := r.FoundFiles()
	if !reflect.DeepEqual(got, found) {
		t.Errorf("found %+v", got)
	}
}
