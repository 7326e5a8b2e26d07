package sandbox

import (
	"io/fs"
	"strings"
)

// cure tells what to change on a host where bubblewrap failed with these words.
func cure(host fs.FS, said string) string {
	has := func(file string) bool {
		_, err := fs.Stat(host, file)
		return err == nil
	}
	is := func(setting, value string) bool {
		content, err := fs.ReadFile(host, "proc/sys/"+setting)
		return err == nil && strings.TrimSpace(string(content)) == value
	}
	switch {
	case strings.Contains(said, stageFailed):
		return "run chatbot as an ordinary user; as root it needs CAP_SYS_ADMIN and a file system with ID-mapped mounts"
	case strings.Contains(said, "Unknown option"):
		return "install a newer bubblewrap"
	case is("user/max_user_namespaces", "0"):
		return "user namespaces are off: run sysctl -w user.max_user_namespaces=15000"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "user namespaces are off: run sysctl -w kernel.unprivileged_userns_clone=1"
	case has(".dockerenv") || has("run/.containerenv") || has("run/secrets/kubernetes.io"):
		return "this container forbids it: allow user namespaces and a new /proc, in Docker with " +
			"--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor restricts user namespaces: give bwrap a profile that allows userns, or run sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	}
	return "allow this process to make user namespaces and mount /proc; a container, or systemd's RestrictNamespaces, ProtectKernelTunables or SystemCallFilter, can forbid that"
}
