package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestCureFitsTheHost(t *testing.T) {
	for _, c := range []struct{ file, content, said, want string }{
		{"proc/sys/user/max_user_namespaces", "0\n", "", "user.max_user_namespaces="},
		{"proc/sys/user/max_user_namespaces", "100\n", "", "RestrictNamespaces"},
		{"proc/sys/kernel/unprivileged_userns_clone", "0\n", "", "unprivileged_userns_clone=1"},
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "", "AppArmor"},
		{".dockerenv", "", "", "seccomp=unconfined"},
		{".dockerenv", "", "sandbox: " + stageFailed, "ordinary user"},
		{"none", "", "bwrap: Unknown option --cap-drop", "newer"},
	} {
		if got := cure(fstest.MapFS{c.file: {Data: []byte(c.content)}}, c.said); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
