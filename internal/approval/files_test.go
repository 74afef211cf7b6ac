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
