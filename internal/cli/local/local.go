// Package local finds what a command needs on this machine: the home, the gate's address, the
// agent's token, and the words with which the user starts this program.
package local

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/assent/assent/internal/config"
)

// Setup is this machine as one command sees it.
type Setup struct {
	// HomeFlag is --home, or empty.
	HomeFlag string
}

// Home finds the folder with the gate's files.
func (s Setup) Home() (config.Home, error) { return config.FindHome(s.HomeFlag) }

// Config loads the home's configuration.
func (s Setup) Config() (*config.Config, error) {
	home, err := s.Home()
	if err != nil {
		return nil, err
	}
	return config.Load(home)
}

// GateURL finds the gate's address. It needs no home when the flag or the environment names the gate.
func (s Setup) GateURL(named string) (string, error) {
	if url := cmp.Or(named, os.Getenv(config.EnvURL)); url != "" {
		return url, nil
	}
	home, err := s.Home()
	if err != nil {
		return "", err
	}
	saved, err := home.SavedURL()
	if err != nil {
		return "", err
	}
	if saved != "" {
		return saved, nil
	}
	return home.ListenURL()
}

// AgentToken reads the agent's token from the named file, the environment or the home, in that order.
func (s Setup) AgentToken(file string) (string, error) {
	if file != "" {
		return config.ReadTokenFile(file)
	}
	if token := os.Getenv(config.EnvToken); token != "" {
		return config.CleanToken(token, config.EnvToken)
	}
	if file := os.Getenv(config.EnvTokenFile); file != "" {
		token, err := config.ReadTokenFile(file)
		if err != nil {
			err = fmt.Errorf("%s: %w", config.EnvTokenFile, err)
		}
		return token, err
	}
	if os.Getenv("ASSENT_SESSION_NEW") != "" {
		return "", fmt.Errorf("this is a chat turn, but its token did not reach this command, and agent.token would lose who asked; "+
			"have the agent pass on %s or %s", config.EnvToken, config.EnvTokenFile)
	}
	home, err := s.Home()
	if err != nil {
		return "", err
	}
	token, err := config.ReadTokenFile(home.AgentTokenFile())
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the home %s has no agent.token. The first `assent serve` writes one; "+
			"for a gate elsewhere, use `assent connect URL`, --token-file or %s", home, config.EnvToken)
	}
	return token, err
}
