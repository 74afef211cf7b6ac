package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// Where a filter finds the parts of a system call. An argument's low half comes first.
const (
	callNumber       = 0
	callArchitecture = 4
	firstArgument    = 16
	secondArgument   = 24
)

// nesting says whether a user namespace may be made inside. In one, a command could get round the
// covered mounts that keep folders in place. A chat turn needs one to confine its own commands.
type nesting bool

const (
	mayNest    nesting = true
	mayNotNest nesting = false
)

// systemCallFilter is a seccomp program for what mounts and namespaces leave open:
//   - A Unix socket can be reached through a read-only mount, and a virtual machine's socket from any
//     network namespace. So only sockets for IP, and connected pairs, can be made.
//   - io_uring could make a socket without that call.
//   - The kernel's keyrings hold credentials.
//   - TIOCSTI and TIOCLINUX type into the user's terminal.
func systemCallFilter(nesting nesting) ([]byte, error) {
	architecture, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("the sandbox runs on amd64 and arm64, and this machine is %s", runtime.GOARCH)
	}
	const (
		x32Calls   = 0x40000000
		socketType = 0xf
	)
	allow, refuse, absent := returnAction(unix.SECCOMP_RET_ALLOW), returnErrno(unix.EPERM), returnErrno(unix.ENOSYS)

	program := []unix.SockFilter{
		load(callArchitecture), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: architecture, Jt: 1}, absent,
		load(callNumber), {Code: unix.BPF_JMP | unix.BPF_JGE, K: x32Calls, Jf: 1}, absent,
	}
	program = append(program, returnIfAny(absent, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY)...)
	onCall := func(number uint32, start, cases []unix.SockFilter, otherwise unix.SockFilter) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: uint8(len(start) + len(cases) + 1)})
		program = append(append(append(program, start...), cases...), otherwise)
	}
	onCall(unix.SYS_SOCKET, []unix.SockFilter{load(firstArgument)},
		returnIfAny(allow, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK), refuse)
	// One of a pair of datagram sockets could still send to any address.
	onCall(unix.SYS_SOCKETPAIR, []unix.SockFilter{load(secondArgument), {Code: unix.BPF_ALU | unix.BPF_AND, K: socketType}},
		returnIfAny(allow, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse)
	onCall(unix.SYS_IOCTL, []unix.SockFilter{load(secondArgument)},
		returnIfAny(refuse, unix.TIOCSTI, unix.TIOCLINUX), allow)
	if nesting == mayNotNest {
		// A filter cannot see the flags of clone3. Without that call, programs fall back on clone.
		program = append(program, returnIfAny(absent, unix.SYS_CLONE3, unix.SYS_SETNS)...)
		for _, call := range []uint32{unix.SYS_CLONE, unix.SYS_UNSHARE} {
			onCall(call, []unix.SockFilter{load(firstArgument), {Code: unix.BPF_ALU | unix.BPF_AND, K: unix.CLONE_NEWUSER}},
				returnIfAny(allow, 0), refuse)
		}
	}
	return binary.Append(nil, binary.NativeEndian, append(program, allow))
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func returnAction(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET, K: action}
}

func returnErrno(errno unix.Errno) unix.SockFilter {
	return returnAction(unix.SECCOMP_RET_ERRNO | uint32(errno))
}

// returnIfAny gives an answer if what was last loaded is one of the values.
func returnIfAny(result unix.SockFilter, values ...uint32) []unix.SockFilter {
	var program []unix.SockFilter
	for _, value := range values {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: 1}, result)
	}
	return program
}
