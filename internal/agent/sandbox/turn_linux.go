package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/secretfile"
)

// startsPrograms are the files and folders of a home, beside secretfile.RunsLater, through which a
// turn could have something run outside its sandbox.
var startsPrograms = []string{
	".config/systemd", ".local/share/systemd", ".config/environment.d", ".config/autostart", ".config/fish", ".config/git",
	".bash_login", ".bash_logout", ".bash_aliases", ".zlogin", ".ssh",
}

// firstProcessScript ends when the command does, and the kernel then ends all that it left behind.
const firstProcessScript = `"$@"; exit`

// Confine changes a command that has not started so that it runs as a turn. Call done when it has ended.
func (t Turn) Confine(cmd *exec.Cmd) (done func(), err error) {
	bwrap, err := findBwrap()
	if err != nil {
		return nil, err
	}
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the turn's folder: %w", err)
	}
	layout, err := t.layout(dir, cmd)
	if err != nil {
		return nil, err
	}
	var b invocation
	b.isolate(mayNest)
	b.add("--as-pid-1", "--chdir", disk.RealPath(dir))
	layout.mount(&b)
	b.links = layout.links
	for path, content := range t.Files {
		b.add("--perms", "0600", "--file", b.passOwned(memoryFile(content)), disk.RealPath(path))
	}
	b.setEnvironment(append(cmd.Env, "TMPDIR=/tmp"))
	confined, err := b.command(bwrap, slices.Concat([]string{"/bin/sh", "-c", firstProcessScript, "assent", cmd.Path}, cmd.Args[1:])...)
	if err != nil {
		b.close()
		return nil, fmt.Errorf("prepare the turn's sandbox: %w", err)
	}
	cmd.Path, cmd.Args, cmd.Env, cmd.ExtraFiles = confined.Path, confined.Args, confined.Env, confined.ExtraFiles
	return b.close, nil
}

// turnLayout is a turn's file system, on a read-only root.
type turnLayout struct {
	kinds   map[string]access
	sources map[string]string // where a mount shows another path than its own
	links   []string          // on the way to the gate's files
}

func (l turnLayout) set(kind access, paths ...string) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		target := disk.RealPath(path)
		// An earlier turn may have closed a folder, which this one could open. What is in it is
		// guarded all the same, or else fails to mount, and then the turn does not run.
		mayBeClosedOff := kind != writable && accessAround(l.kinds, target) == writable
		if disk.Exists(target) || (mayBeClosedOff && !isMissing(target)) {
			l.kinds[target] = kind
		}
	}
}

// layout plans a turn's file system. It never shows a path because a link leads to it, since an earlier turn may have made the link.
func (t Turn) layout(dir string, cmd *exec.Cmd) (turnLayout, error) {
	l := turnLayout{kinds: map[string]access{systemTemp(): temporary}, sources: map[string]string{}}
	assent, _ := os.Executable() // empty if it cannot be told
	command := []string{cmd.Path, filepath.Dir(cmd.Path)}
	for _, word := range cmd.Args[1:] {
		if filepath.IsAbs(word) && !disk.IsFolder(word) && isScript(word) {
			command = append(command, word)
		}
	}
	programs := inRoot(dir, slices.Concat(filepath.SplitList(os.Getenv("PATH")), []string{assent}, command))
	own := inRoot(dir, []string{dir, t.UserHome})
	for _, path := range programs {
		l.set(readOnly, topInTemp(path))
	}
	for _, path := range inRoot(dir, []string{dir, t.UserHome, t.GateHome}) {
		l.set(writable, topInTemp(path))
	}
	own = slices.DeleteFunc(own, func(path string) bool { return path == "/" })
	l.set(writable, own...)
	l.set(writable, slices.DeleteFunc(inRoot(dir, t.Write), func(path string) bool { return within(own, path) })...)
	if t.GateHome != "" {
		t.emptyGateHome(l, disk.RealPath(t.GateHome))
		t.showInGateHome(l, command)
	}
	l.set(hidden, t.Private...)
	err := t.separateConversations(l)
	if err != nil {
		return l, err
	}

	guarded := programs
	if t.UserHome != "" {
		guarded = append(guarded, inRoot(t.UserHome, slices.Concat(secretfile.RunsLater(), startsPrograms))...)
	}
	for _, path := range guarded {
		target := disk.RealPath(path)
		if l.isFreelyWritable(target) && !disk.Holds(target, disk.RealPath(dir)) {
			l.set(readOnly, target)
		}
	}
	// The gate opens these by name again, so the names must go on leading to them.
	named := slices.Concat([]string{t.GateHome, dir}, t.Private, slices.Collect(maps.Keys(l.sources)))
	if t.UserHome != "" {
		named = append(named, agentHomes(t.UserHome)...)
	}
	for _, path := range inRoot(dir, named) {
		_, links := follow(path)
		l.links = append(l.links, slices.DeleteFunc(links, func(link string) bool { return !l.isFreelyWritable(link) })...)
	}
	return l, nil
}

// isFreelyWritable reports whether a turn sees the machine's own file at a path, and could change it.
func (l turnLayout) isFreelyWritable(path string) bool {
	_, planned := l.kinds[path]
	return !planned && accessAround(l.kinds, path) == writable && !within(slices.Collect(maps.Keys(l.sources)), path)
}

// showInGateHome keeps in sight the parts of chat.command that lie in the gate's home.
func (t Turn) showInGateHome(l turnLayout, command []string) {
	for _, path := range outermost(slices.DeleteFunc(command, func(path string) bool { return path == t.GateHome })) {
		name, inHome := strings.CutPrefix(path, t.GateHome+"/")
		shown := filepath.Join(disk.RealPath(t.GateHome), name)
		if inHome && disk.Exists(path) && l.kinds[shown] != writable && accessAround(l.kinds, shown) == temporary {
			l.kinds[shown], l.sources[shown] = readOnly, disk.RealPath(path)
		}
	}
}

// emptyGateHome leaves a folder that the turn's own assent commands can work in.
func (t Turn) emptyGateHome(l turnLayout, gateHome string) {
	l.kinds[gateHome] = temporary
	for _, link := range linksIn(gateHome, 0) {
		if strings.HasSuffix(link, ".token") || strings.HasSuffix(link, ".toml") {
			l.set(hidden, link)
		}
	}
	if t.UserHome == "" || disk.RealPath(t.UserHome) != gateHome {
		return
	}
	// A service's user may have no other home. The gate names none of its files with a dot.
	for _, entry := range disk.Entries(gateHome) {
		path := filepath.Join(gateHome, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			l.set(writable, path)
		}
	}
	l.set(writable, filepath.Join(gateHome, ".claude.json"))
}

// isScript tells, among the files of the gate's home that chat.command names, the agent's from the gate's.
func isScript(path string) bool {
	name := filepath.Base(path)
	return !strings.HasSuffix(name, ".token") && !slices.Contains([]string{"assent.toml", "service.env"}, name)
}

func (l turnLayout) mount(b *invocation) {
	for path, kind := range maps.Clone(l.kinds) {
		if kind == readOnly && accessAround(l.kinds, path) == readOnly && l.sources[path] == "" {
			delete(l.kinds, path)
		}
	}
	// Each folder above a mount becomes one too, so that it cannot be moved. A command's covered
	// mounts would not do, since a turn may make namespaces of its own.
	for _, path := range slices.AppendSeq(slices.Clone(l.links), maps.Keys(l.kinds)) {
		for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
			if _, mounted := l.kinds[folder]; !mounted && accessAround(l.kinds, folder) == writable {
				l.kinds[folder] = writable
			}
		}
	}
	b.add("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
	for _, path := range slices.Sorted(maps.Keys(l.kinds)) {
		source := cmp.Or(l.sources[path], path)
		switch kind := l.kinds[path]; {
		case kind == temporary:
			b.add("--tmpfs", path)
		case kind == writable:
			b.bind("--bind-fd", source, path)
		case kind == readOnly:
			b.bind("--ro-bind-fd", source, path)
		case accessAround(l.kinds, path) == temporary: // it is out of sight already
		case disk.IsFolder(path):
			b.hideFolder(path)
		default:
			b.add("--ro-bind-data", b.passOwned(memoryFile("")), path)
		}
	}
}
