//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent/assent/api"
)

func networkCommands() commands {
	return commands{
		// post PATH BODY calls the gate with agent.token, and makes the status and the reply stdout.
		"post": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "post PATH BODY")
			token := strings.TrimSpace(ts.ReadFile(ts.Getenv("ASSENT_HOME") + "/agent.token"))
			reply, err := post(waiting(ts), ts.Getenv("URL")+args[0], token, args[1])
			ts.Check(err)
			_, _ = fmt.Fprint(ts.Stdout(), reply)
		},
		// signin CODE presses the inbox's Sign in button, and makes the status stdout.
		"signin": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "signin CODE")
			response, err := http.Post(ts.Getenv("URL")+"/inbox/private/sign-in", "application/x-www-form-urlencoded", strings.NewReader("code="+args[0]))
			ts.Check(err)
			ts.Check(response.Body.Close())
			_, _ = fmt.Fprintln(ts.Stdout(), response.StatusCode)
		},
		// botapi METHOD BODY calls the emulator as another program with the bot's token would.
		"botapi": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "botapi METHOD BODY")
			reply, err := post(waiting(ts), botMethod(ts, args[0]), "", args[1])
			ts.Check(err)
			_, _ = fmt.Fprint(ts.Stdout(), reply)
		},
		// rival starts another poller of the bot, which lasts as long as the script.
		"rival": func(ts *testscript.TestScript, _ bool, _ []string) {
			ctx, stop := context.WithCancel(context.Background())
			var polling sync.WaitGroup
			url := botMethod(ts, "getUpdates")
			polling.Go(func() {
				for ctx.Err() == nil {
					_, _ = post(ctx, url, "", `{"timeout":30}`) // it polls again whatever the answer
				}
			})
			ts.Defer(func() { stop(); polling.Wait() })
			ts.Check(worldOf(ts).telegram.WaitPoll(waiting(ts)))
		},
		// receiver FILE starts a server at $RECEIVER that checks callbacks against the file "secret", and writes
		// each one's type to FILE. It refuses them while the file "refusing" exists.
		"receiver": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "receiver FILE")
			verifier, err := standardwebhooks.NewWebhook(strings.TrimSpace(ts.ReadFile("secret")))
			ts.Check(err)
			file, err := os.Create(ts.MkAbs(args[0]))
			ts.Check(err)
			site := httptest.NewServer(callbackReceiver(verifier, file, ts.MkAbs("refusing")))
			ts.Defer(func() { site.Close(); _ = file.Close() })
			ts.Setenv("RECEIVER", site.URL)
		},
		// website FILE starts a server at $WEBSITE that writes each Authorization header to the file.
		"website": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "website FILE")
			file, err := os.Create(ts.MkAbs(args[0]))
			ts.Check(err)
			site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, _ = fmt.Fprintln(file, r.Header.Get("Authorization"))
			}))
			ts.Defer(func() { site.Close(); _ = file.Close() })
			ts.Setenv("WEBSITE", site.URL)
		},
	}
}

func callbackReceiver(verifier *standardwebhooks.Webhook, log io.Writer, refusingFile string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var message api.Callback
		body, readErr := io.ReadAll(r.Body)
		if err := errors.Join(readErr, verifier.Verify(body, r.Header), json.Unmarshal(body, &message)); err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		if _, err := os.Stat(refusingFile); err == nil {
			_, _ = fmt.Fprintln(log, message.Type, "refused")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(log, message.Type, "taken")
	}
}

func botMethod(ts *testscript.TestScript, method string) string {
	telegram := worldOf(ts).telegram
	return telegram.URL() + "/bot" + telegram.Token() + "/" + method
}

func post(ctx context.Context, url, token, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d\n%s\n", response.StatusCode, reply), err
}
