package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/assent/assent/test/testenv"
)

// Server is a throw-away PostgreSQL on loopback.
type Server struct {
	dir      string
	address  string
	password string
}

// binDir finds PostgreSQL's programs on PATH, or where Debian keeps them.
func binDir() string {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb)
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return ""
}

// StartServer makes a cluster in a temporary folder, and starts it.
func StartServer() (*Server, error) {
	dir, err := os.MkdirTemp("", "assent-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, password: rand.Text()}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (s *Server) create() (err error) {
	if s.address, err = testenv.FreeAddress(); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := s.command("chown", "-R", "postgres", s.dir); err != nil {
			return err
		}
	}
	if err := s.tool("initdb", "-D", "data", "-U", "assent", "-A", "password", "--pwfile", "password",
		"-E", "UTF8", "--locale", "C", "--no-sync"); err != nil {
		return err
	}
	return s.Start()
}

// URL is the address of the server's default database.
func (s *Server) URL() string {
	return fmt.Sprintf("postgres://assent:%s@%s/postgres?sslmode=disable", s.password, s.address)
}

// Start starts a stopped server, and waits until it answers.
func (s *Server) Start() error {
	port := s.address[len("127.0.0.1:"):]
	return s.tool("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o",
		"-p "+port+" -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300")
}

// Crash stops the server with no checkpoint, as a crash would.
func (s *Server) Crash() error {
	return s.tool("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")
}

// Close stops the server and deletes its files.
func (s *Server) Close() error { return errors.Join(s.Crash(), os.RemoveAll(s.dir)) }

// tool runs one of PostgreSQL's programs, which refuse to run as root.
func (s *Server) tool(name string, args ...string) error {
	program := filepath.Join(binDir(), name)
	if os.Geteuid() == 0 {
		return s.command("runuser", append([]string{"-u", "postgres", "--", program}, args...)...)
	}
	return s.command(program, args...)
}

func (s *Server) command(program string, args ...string) error {
	command := exec.CommandContext(context.Background(), program, args...)
	command.Dir = s.dir
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
