package main

import (
	"strings"
	"testing"
)

func TestSkipsAreNamedAndFailUnderCI(t *testing.T) {
	events := `{"Action":"output","Package":"p","Test":"TestA","Output":"quiet\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestB/postgres","Output":"    b_test.go:9: needs PostgreSQL\n"}
{"Action":"output","Package":"p","Test":"TestB/postgres","Output":"--- SKIP: TestB/postgres\n"}
{"Action":"skip","Package":"p","Test":"TestB/postgres"}
{"Action":"output","Package":"p","Test":"TestC","Output":"wrong sum\n"}
{"Action":"fail","Package":"p","Test":"TestC"}
{"Action":"output","Package":"p","Test":"TestD","Output":"panic: timed out\n"}
{"Action":"fail","Package":"p"}
{"Action":"pass","Package":"q","Elapsed":1}
{"Action":"skip","Package":"untested"}`
	var out strings.Builder
	found, err := tally(strings.NewReader(events), &out)
	if err != nil {
		t.Fatal(err)
	}
	if err := found.conclude(&out, false); err != nil {
		t.Errorf("outside CI a skip is an error: %v", err)
	}
	want := "wrong sum\npanic: timed out\nok  \tq\t1.0s\n\nSkipped, needs PostgreSQL:\n  TestB/postgres\n\n1 passed, 1 failed, 1 skipped\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
	if found.conclude(&out, true) == nil {
		t.Error("under CI a skip passed")
	}
}
