package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/test/bench/load"
	"github.com/assent/assent/test/check"
)

const (
	allowEcho  = "[[rules]]\nname = 'echo'\ntool = ['mcp__bench__echo']\neffect = 'allow'\n"
	echoCall   = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"hello"}}}` + "\n"
	echoServer = `while read -r line; do id=${line#*'"id":'}; echo '{"jsonrpc":"2.0","id":'"${id%%,*}"',"result":{"content":[]}}'; done`
)

// BenchmarkProxy makes a tool call that a rule allows, with and without `assent mcp proxy`, in turn
// with the floor's round trip. The target for added/floor is at most 3.
//
//	go test ./test/bench -run '^$' -bench Proxy -benchtime 100x
func BenchmarkProxy(b *testing.B) {
	v := check.Must(build(b.Context(), check.Must(sourceRoot(b.Context())), b.TempDir(), nil))
	gate := prepareForCommands(b, v)
	home := config.Home(gate.homes[0])
	text := check.Must(os.ReadFile(home.ConfigFile()))
	check.NoError(b, os.WriteFile(home.ConfigFile(), append(text, allowEcho...), 0o600))
	check.NoError(b, gate.serve(b.Context()))
	bare := check.Must(startFloor(b.Context(), v, b.TempDir()))
	floor := &timedServer{stop: bare.stop, trip: check.Must(load.NewRunner(bare.aim(load.Job{Work: load.Trip}))).Once}
	defer func() { check.NoError(b, floor.stop()) }()
	direct, err := startMCP("sh", "-c", echoServer)
	check.NoError(b, err)
	proxied, err := startMCP(v.assent, "mcp", "proxy", "--home", string(home), "--name", "bench", "--", "sh", "-c", echoServer)
	check.NoError(b, err)

	// Calls come in runs, so that a report still being written slows the next call and not the floor.
	const run = 20
	waits := map[*timedServer][]time.Duration{}
	for b.Loop() {
		for _, s := range []*timedServer{floor, direct, proxied} {
			for range run {
				waited, err := s.trip(b.Context())
				check.NoError(b, err)
				waits[s] = append(waits[s], waited)
			}
		}
	}
	check.NoError(b, errors.Join(direct.stop(), proxied.stop()))

	person, err := client.New(gate.job.URLs[0], gate.job.Person)
	check.NoError(b, err)
	reported := 0
	for r, err := range person.Requests(b.Context(), client.RequestQuery{}) {
		if check.NoError(b, err); r.Outcome == api.OutcomeSucceeded {
			reported++
		}
	}
	if reported != len(waits[proxied]) {
		b.Fatalf("%d of %d calls are on record as succeeded", reported, len(waits[proxied]))
	}
	b.ReportMetric(0, "ns/op")
	for unit, s := range map[string]*timedServer{"floor-ms": floor, "direct-ms": direct, "proxied-ms": proxied} {
		b.ReportMetric(median(waits[s]).Seconds()*1000, unit)
	}
	b.ReportMetric(float64(median(waits[proxied])-median(waits[direct]))/float64(median(waits[floor])), "added/floor")
}

// timedServer is a running server, whose trip says how long its caller waited.
type timedServer struct {
	trip func(context.Context) (time.Duration, error)
	stop func() error
}

// startMCP starts a stdio server, whose trip is one tool call.
func startMCP(program string, args ...string) (*timedServer, error) {
	server := exec.Command(program, args...)
	server.Env, server.Stderr = []string{"PATH=" + os.Getenv("PATH")}, os.Stderr
	input, inputErr := server.StdinPipe()
	output, outputErr := server.StdoutPipe()
	replies, id := bufio.NewReader(output), 0
	return &timedServer{
		stop: func() error { return errors.Join(input.Close(), server.Wait()) },
		trip: func(context.Context) (time.Duration, error) {
			id++
			start := time.Now()
			_, writeErr := fmt.Fprintf(input, echoCall, id)
			reply, readErr := replies.ReadString('\n')
			if !strings.Contains(reply, `"result":{"content":[]}`) {
				return 0, errors.Join(fmt.Errorf("the call failed: %s", reply), writeErr, readErr)
			}
			return time.Since(start), nil
		},
	}, errors.Join(inputErr, outputErr, server.Start())
}
