package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/assent/assent/internal/agent/disk"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// supervisorScript runs inside, around the command. Bubblewrap passes on no signal, dies of one that
// is sent to its group, and holds its own streams open for as long as any background process lives.
// So the command's streams are descriptors 4 to 6, and 3 is a socket to the launcher. On that, the
// command's process announces itself and waits for a word to start. Its status follows, and whether
// it left other processes behind.
const supervisorScript = `trap : HUP INT QUIT TERM USR1 USR2
(echo >&3 && read -r assent_start <&3 && exec "$@" <&4 >&5 2>&6 3>&- 4<&- 5>&- 6>&-)
status=$?
kill -s 0 -- -1 && alone=false || alone=true
echo "$status $alone" >&3`

// running is a sandbox that bubblewrap has begun to set up.
type running struct {
	bwrap      *exec.Cmd
	control    *os.File // the socket to the supervisor
	stderr     *os.File // bubblewrap's standard error
	first      *os.File // a descriptor of the sandbox's first process
	firstID    int
	namespaces []*os.File // those that it joins
}

func (p *Plan) start(bwrap string, command Command, names []string, view map[string]string) (*running, error) {
	shown, err := p.copyIntoTemp(names)
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("create a socket for the sandbox: %w", err)
	}
	box := &running{control: os.NewFile(uintptr(pair[0]), "control")}
	var b invocation
	defer b.close()
	b.passOwned(os.NewFile(uintptr(pair[1]), "supervisor"), nil)
	b.fail(unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1))
	b.pass(command.Stdin)
	b.pass(command.Stdout)
	b.pass(command.Stderr)
	info, infoEnd, err := os.Pipe()
	defer func() { _ = info.Close() }()
	b.add("--info-fd", b.passOwned(infoEnd, err))
	box.stderr, err = memoryFile("")
	b.fail(err)

	b.isolate(mayNotNest)
	shared := p.findLoopback()
	if shared == nil {
		b.add("--unshare-net")
	} else {
		box.namespaces = []*os.File{shared.network, shared.owner}
	}
	b.add("--chdir", command.Dir)
	p.mount(&b, shown, view)
	b.setEnvironment(slices.Concat(slices.DeleteFunc(slices.Clone(command.Env), IsCredential), p.CacheVariables(), []string{"TMPDIR=/tmp"}))
	b.links = p.links
	box.bwrap, err = b.command(bwrap, append([]string{"/bin/sh", "-c", supervisorScript, "assent"}, command.Argv...)...)
	if err != nil {
		box.close()
		return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	if shared != nil {
		shared.enterFirst(box.bwrap)
	}
	box.bwrap.Stderr = box.stderr
	if term.IsTerminal(int(command.Stdout.Fd())) {
		box.bwrap.Stdout = command.Stdout // by which bubblewrap gives the terminal a name inside
	}
	closeInheritedOnExec()
	err = box.bwrap.Start()
	b.close()
	if err != nil {
		box.close()
		return nil, fmt.Errorf("cannot start bubblewrap: %w", err)
	}
	err = box.openFirstProcess(info)
	if err != nil {
		defer box.close()
		box.abort()
		return nil, box.explainFailure(err)
	}
	return box, nil
}

// closeInheritedOnExec keeps from the command whatever this process was left open, such as a folder outside.
func closeInheritedOnExec() {
	for _, fd := range inheritedDescriptors() {
		unix.CloseOnExec(fd)
	}
}

// inheritedDescriptors are those, beyond the standard streams, that a child would get.
func inheritedDescriptors() []int {
	var inherited []int
	for _, entry := range disk.Entries("/proc/self/fd") {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err == nil && fd > 2 && flags&unix.FD_CLOEXEC == 0 {
			inherited = append(inherited, fd)
		}
	}
	return inherited
}

func (box *running) openFirstProcess(info io.Reader) error {
	var reported struct {
		ID int `json:"child-pid"`
	}
	err := json.NewDecoder(info).Decode(&reported)
	if err != nil {
		return fmt.Errorf("read bubblewrap's report: %w", err)
	}
	fd, err := unix.PidfdOpen(reported.ID, 0)
	if err != nil {
		return fmt.Errorf("open the sandbox's first process: %w", err)
	}
	box.first, box.firstID = os.NewFile(uintptr(fd), "sandbox"), reported.ID
	return nil
}

// run lets the command start, and waits for it. alone is the supervisor's word, which the command could forge.
func (box *running) run(process *os.Process, signals <-chan os.Signal) (status int, alone bool) {
	defer func() { _ = process.Release() }()
	_, _ = box.control.WriteString("\n") // if it has died, its status follows
	reports := make(chan string, 1)
	go func() {
		report := make([]byte, 64)
		length, _ := box.control.Read(report)
		reports <- string(report[:length])
	}()
	for {
		select {
		case signal := <-signals:
			_ = process.Signal(signal) // fails only if it has just ended
		case report := <-reports:
			_, err := fmt.Sscan(report, &status, &alone)
			if err == nil {
				go func() { _ = box.bwrap.Wait() }()
				return status, alone
			}
			_ = box.bwrap.Wait() // the supervisor was killed
			return shellStatus(box.bwrap.ProcessState), false
		}
	}
}

// awaitCommandProcess waits for the command's process. The kernel says which it is, as this side numbers it.
func (box *running) awaitCommandProcess() (*os.Process, error) {
	sender := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	length, senderLength, _, _, err := unix.Recvmsg(int(box.control.Fd()), make([]byte, 1), sender, 0)
	if err != nil {
		return nil, fmt.Errorf("wait for the command's process: %w", err)
	}
	messages, _ := unix.ParseSocketControlMessage(sender[:senderLength])
	if length == 0 || len(messages) == 0 {
		return nil, errors.New("bubblewrap ended early")
	}
	credentials, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil {
		return nil, fmt.Errorf("identify the command's process: %w", err)
	}
	return os.FindProcess(int(credentials.Pid))
}

// abort ends a sandbox whose command has not started. Without the word to start, it never does.
func (box *running) abort() {
	_ = box.control.Close()
	_ = box.bwrap.Wait()
}

// explainFailure words a failed start, in bubblewrap's own words if it left any.
func (box *running) explainFailure(cause error) error {
	complaint, _ := io.ReadAll(io.NewSectionReader(box.stderr, 0, 4096))
	if len(complaint) > 0 {
		return startError(strings.TrimSpace(string(complaint)))
	}
	return fmt.Errorf("cannot start the sandbox: %w", cause)
}

func (box *running) close() { closeAll(append(box.namespaces, box.control, box.stderr, box.first)) }

func shellStatus(state *os.ProcessState) int {
	const signalled = 128
	wait, ok := state.Sys().(syscall.WaitStatus)
	if ok && wait.Signaled() {
		return signalled + int(wait.Signal())
	}
	return state.ExitCode()
}
