package server

import (
	"encoding/pem"
	"os"

	"github.com/pelletier/go-toml/v2"

	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/config"
)

// ChatConfig is the home's [chat] agent, which has no Command if there is none.
func ChatConfig(c *config.Config) turn.Config {
	userHome, _ := os.UserHomeDir() // empty for a user who has none
	agent := turn.Config{
		Command: c.Chat.Command, Dir: c.Chat.Dir, Env: c.Chat.Env, Timeout: c.Chat.Timeout, MaxTurns: c.Chat.MaxTurns, URL: c.URL(),
		Unconfined: c.Chat.Unconfined,
		HomeFiles:  func() map[string]string { return homeOfATurn(c) }, // anew each time, since a certificate is renewed
		Sandbox: sandbox.Turn{
			GateHome: string(c.Home), Private: c.PrivateFiles(), UserHome: userHome, Write: c.Sandbox.Write,
		},
	}
	if c.TLS.On() {
		agent.Home = string(c.Home)
	}
	return agent
}

// homeOfATurn is all that a confined turn finds in the gate's home: what its assent commands need to
// trust the gate, and to confine a shell command.
func homeOfATurn(c *config.Config) map[string]string {
	files := map[string]string{}
	paths := map[string][]string{}
	if len(c.Sandbox.Write) > 0 {
		paths["write"] = c.Sandbox.Write
	}
	if len(c.Sandbox.Hide) > 0 {
		paths["hide"] = c.Sandbox.Hide
	}
	settings := map[string]any{"listen": c.Listen, "sandbox": paths}
	if c.TLS.On() {
		settings["tls"] = map[string]string{"cert_file": "gate.crt", "key_file": "withheld"}
		files[c.Home.Resolve("gate.crt")] = certificatesIn(c.TLS.CertFile)
	}
	document, _ := toml.Marshal(settings) // strings, lists and tables always can be
	files[c.Home.ConfigFile()] = string(document)
	return files
}

// certificatesIn leaves out a private key that shares the file.
func certificatesIn(file string) string {
	rest, _ := config.ReadFile(file) // the gate does not start without it
	var certificates []byte
	for {
		var block *pem.Block
		block, rest = pem.Decode(rest)
		if block == nil {
			return string(certificates)
		}
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
}
