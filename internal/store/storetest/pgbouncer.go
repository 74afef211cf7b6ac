package storetest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/test/testenv"
)

// PgBouncer starts a real PgBouncer in front of the database at a URL from Postgres, and returns the
// URL through it. Each setting is a line of its configuration, such as "pool_mode = session". It
// stops with the test.
func PgBouncer(tb testing.TB, location string, settings ...string) string {
	tb.Helper()
	program := findPgBouncer(tb)
	database, err := url.Parse(location)
	if err != nil {
		tb.Fatal(err)
	}
	address, err := testenv.FreeAddress()
	if err != nil {
		tb.Fatal(err)
	}
	args := []string{writePgBouncerConfig(tb, database, address, settings)}
	if os.Geteuid() == 0 { // it refuses to run as root
		args = append([]string{"--user", "postgres"}, args...)
	}
	startPgBouncer(tb, exec.Command(program, args...))

	database.Host = address
	database.RawQuery = "sslmode=disable" // PgBouncer refuses a search_path, and sets it itself
	return database.String()
}

// findPgBouncer looks on PATH, and where Debian keeps it.
func findPgBouncer(tb testing.TB) string {
	tb.Helper()
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	testenv.Missing(tb, "PgBouncer")
	return ""
}

// writePgBouncerConfig returns the path of the file that it wrote.
func writePgBouncerConfig(tb testing.TB, database *url.URL, address string, settings []string) string {
	tb.Helper()
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		tb.Fatal(err)
	}
	password, _ := database.User.Password()
	text := fmt.Sprintf(`[databases]
postgres = host=%s port=%s user=%s password=%s connect_query='SET search_path = %s'
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
server_reset_query = DEALLOCATE ALL; UNLISTEN *; RESET synchronous_commit; RESET idle_in_transaction_session_timeout
%s
`, database.Hostname(), database.Port(), database.User.Username(), password, database.Query().Get("search_path"),
		host, port, strings.Join(settings, "\n"))
	file := filepath.Join(tb.TempDir(), "pgbouncer.ini")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return file
}

// startPgBouncer returns once its log says that it is up.
func startPgBouncer(tb testing.TB, command *exec.Cmd) {
	tb.Helper()
	log, err := command.StderrPipe()
	if err != nil {
		tb.Fatal(err)
	}
	if err := command.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait() // which reports the kill
	})
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		said = append(said, lines.Text())
	}
	tb.Fatalf("PgBouncer did not start:\n%s", strings.Join(said, "\n"))
}
