package sandbox

// Root without capabilities still owns /etc/shadow, and can still write
// /proc/sys/kernel/core_pattern, which runs a program on the host. So when the
// gateway is root, a first stage becomes another user before it runs
// bubblewrap. It lends that user the listed paths through ID-mapped mounts,
// which change no owner on disk.

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// agentID is the agent's user and group on the host. Unlike nobody, it is not
// shared with daemons that could then reach into the sandbox.
const agentID = 65533

// The stage starts in init, so that every program that can call Wrap has it,
// and because init stays on the main thread, as a mount namespace requires.
func init() {
	end := slices.Index(os.Args, "--")
	if end < 2 || os.Args[1] != stageFlag {
		return
	}
	fmt.Fprintf(os.Stderr, "sandbox: %s: %v\n", stageFailed, runStage(os.Args[2:end], os.Args[end+1:]))
	os.Exit(1)
}

// runStage returns only if it fails.
func runStage(paths, bwrap []string) error {
	if len(bwrap) == 0 {
		return errors.New("no command")
	}
	gateway := os.Getppid()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detach from the host's mounts: %w", err)
	}
	if err := lend(paths); err != nil {
		return err
	}
	if err := errors.Join(os.Chdir("/"), syscall.Setgroups(nil), syscall.Setgid(agentID), syscall.Setuid(agentID)); err != nil {
		return fmt.Errorf("become user %d: %w", agentID, err)
	}
	// Changing user cancelled the signal that the gateway asked for.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	if os.Getppid() != gateway {
		return errors.New("the gateway has ended")
	}
	return syscall.Exec(bwrap[0], bwrap, os.Environ())
}

type owner struct{ uid, gid uint32 }

// lend mounts each path in stageDir, with the agent in the place of its owner.
// Its descriptors close when bubblewrap starts.
func lend(paths []string) error {
	trees, stats := make([]int, len(paths)), make([]unix.Stat_t, len(paths))
	mappings := map[owner]int{}
	for i, path := range paths {
		// Wrap resolved the path, so a link in it now was put there since.
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if err == nil {
			trees[i], err = unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
		}
		if err != nil {
			return fmt.Errorf("open %s: %w", path, err)
		}
		if err := unix.Fstat(fd, &stats[i]); err != nil {
			return err
		}
		o := owner{stats[i].Uid, stats[i].Gid}
		if mappings[o] == 0 {
			if mappings[o], err = mapping(o); err != nil {
				return fmt.Errorf("make a user namespace: %w", err)
			}
		}
		err = unix.MountSetattr(trees[i], "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(mappings[o])})
		// What anyone may read can do without, as on the file systems of /run.
		if err != nil && stats[i].Mode&unix.S_IROTH == 0 {
			return fmt.Errorf("map the owner of %s: %w", path, err)
		}
	}
	if err := unix.Mount("tmpfs", stageDir, "tmpfs", 0, "mode=0755"); err != nil {
		return fmt.Errorf("mount %s: %w", stageDir, err)
	}
	for i, tree := range trees {
		var err error
		if stats[i].Mode&unix.S_IFMT == unix.S_IFDIR {
			err = os.Mkdir(staged(i), 0o700)
		} else {
			err = os.WriteFile(staged(i), nil, 0o600)
		}
		if err == nil {
			err = unix.MoveMount(tree, "", unix.AT_FDCWD, staged(i), unix.MOVE_MOUNT_F_EMPTY_PATH)
		}
		if err != nil {
			return fmt.Errorf("mount %s: %w", paths[i], err)
		}
	}
	return nil
}

// mapping returns a user namespace that maps o to the agent. Only a process can
// make one, so a shell waits on its input while we open it.
func mapping(o owner) (int, error) {
	holder := exec.Command("/bin/sh")
	holder.Env = []string{}
	holder.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: int(o.uid), HostID: agentID, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: int(o.gid), HostID: agentID, Size: 1}},
	}
	input, err := holder.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := holder.Start(); err != nil {
		return 0, err
	}
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/ns/user", holder.Process.Pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd, errors.Join(err, input.Close(), holder.Wait())
}
