package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assent/assent/internal/agent/disk"
)

// Check returns nil if the sandbox holds on this machine, and otherwise says why not and how to get
// one. A good result is remembered in the gate's home until bubblewrap, the boot or the namespace changes.
func Check(gateHome string) error {
	bwrap, err := findBwrap()
	if err != nil {
		return err
	}
	if gateHome == "" {
		return Probe(gateHome)
	}
	record, machine := filepath.Join(stateDir(gateHome), "checked"), describeMachine(bwrap)
	if readSmall(record) == machine {
		return nil
	}
	err = Probe(gateHome)
	if err != nil {
		return err
	}
	_ = os.WriteFile(record, []byte(machine), 0o600) // without it, the next call probes again
	return nil
}

// describeMachine returns a text that changes whenever a probe's result could.
func describeMachine(bwrap string) string {
	var program unix.Stat_t
	_ = unix.Stat(bwrap, &program)
	namespace, _ := os.Readlink("/proc/self/ns/user")
	filtered, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return fmt.Sprintln(bwrap, program.Ino, program.Ctim.Nano(), os.Getuid(), namespace, filtered,
		kernelSetting("kernel/random/boot_id"), kernelSetting("user/max_user_namespaces"),
		kernelSetting("kernel/unprivileged_userns_clone"), kernelSetting("kernel/apparmor_restrict_unprivileged_userns"))
}

func kernelSetting(name string) string { return strings.TrimSpace(readSmall("/proc/sys/" + name)) }

// probeScript prints each way in which the sandbox fails. Its arguments are a folder that the probe
// prepared, and the launcher's network and process namespaces. It uses only what a shell has built in.
const probeScript = `cd "$1" || exit
echo x > project/file || echo "the project cannot be written"
(echo x > outside) && echo "a file outside the project can be written"
(read -r line < hidden/secret) && echo "a hidden file can be read"
while read -r name value rest; do
	case $name$value in
	CapEff:*[1-9a-f]*) echo "the command has capabilities" ;;
	Seccomp:0) echo "system calls are not filtered" ;;
	esac
done < /proc/self/status
[ /proc/self/ns/net -ef "/proc/self/fd/$2" ] && echo "the network is shared"
[ /proc/self/ns/pid -ef "/proc/self/fd/$3" ] && echo "other processes can be seen"
echo end`

// Probe is Check without its memory: it confines a script, which tries to get out.
func Probe(gateHome string) error {
	bwrap, err := findBwrap()
	if err != nil {
		return err
	}
	folder, err := prepareProbe(gateHome)
	defer func() { _ = os.RemoveAll(folder) }()
	if err != nil {
		return fmt.Errorf("cannot try the sandbox out in the gate's home: %w", err)
	}
	var b invocation
	defer b.close()
	b.isolate(mayNotNest)
	b.add("--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
	b.bind("--bind-fd", filepath.Join(folder, "project"), filepath.Join(folder, "project"))
	b.hideFolder(filepath.Join(folder, "hidden"))
	network, processes := b.passOwned(os.Open("/proc/self/ns/net")), b.passOwned(os.Open("/proc/self/ns/pid"))
	probe, err := b.command(bwrap, "/bin/sh", "-c", probeScript, "probe", folder, network, processes)
	if err != nil {
		return fmt.Errorf("cannot prepare the sandbox, which needs Linux 5.12 or later: %w", err)
	}
	var complaint strings.Builder
	probe.Stderr = &complaint
	output, err := probe.Output()
	faults, finished := strings.CutSuffix(string(output), "end\n")
	switch {
	case !finished && complaint.Len() > 0:
		return startError(strings.TrimSpace(complaint.String()))
	case !finished:
		return startError(fmt.Sprint(err))
	case faults != "":
		return fmt.Errorf("the sandbox does not hold here: %s; reinstall bubblewrap", strings.ReplaceAll(strings.TrimSpace(faults), "\n", ", "))
	}
	return nil
}

func prepareProbe(gateHome string) (string, error) {
	state := disk.RealPath(stateDir(gateHome))
	if gateHome == "" {
		state = systemTemp()
	}
	err := os.MkdirAll(state, 0o700)
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(state, "probe-")
	if err != nil {
		return "", err
	}
	return folder, errors.Join(
		os.Mkdir(filepath.Join(folder, "project"), 0o700),
		os.Mkdir(filepath.Join(folder, "hidden"), 0o700),
		os.WriteFile(filepath.Join(folder, "hidden", "secret"), []byte("secret\n"), 0o600),
	)
}

// startError adds the likely cause, and the next step, to what bubblewrap said.
func startError(complaint string) error {
	return fmt.Errorf("the sandbox cannot start (%s); %s", complaint, advice(complaint, kernelSetting))
}

func advice(complaint string, setting func(name string) string) string {
	aboutNamespaces := strings.Contains(complaint, "namespace") || strings.Contains(complaint, "uid map") ||
		strings.Contains(complaint, "loopback") || strings.Contains(complaint, "proc")
	switch {
	case strings.Contains(complaint, "Unknown option"):
		return "this bubblewrap is too old, so install version 0.10 or later, or your system's latest update of it"
	case !aboutNamespaces:
		return "see `assent sandbox check`"
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces here, as on Ubuntu, so give bwrap the profile that docs/sandbox.md shows"
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are off, so turn them on with `sudo sysctl kernel.unprivileged_userns_clone=1`"
	case setting("user/max_user_namespaces") == "0":
		return "user namespaces are off, so turn them on with `sudo sysctl user.max_user_namespaces=15000`"
	}
	return "a container or another sandbox around this program does not allow user namespaces, so allow them there, or run outside it"
}
