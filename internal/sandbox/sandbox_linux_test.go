package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAgentSeesItsWorkspaceAndLittleElse(t *testing.T) {
	dir := layout(t, `put state/store secret; put state/other/file secret; put state/mine/checkout/file mine
		put state/objects/pack ours; put home/.ssh/key secret; put home/.agent/login mine; put unlisted secret`)
	expect(t, Spec{
		Dir:      dir + "/state/mine/checkout",
		Writable: under(dir, "state/mine", "home/.agent/login", "missing"),
		Readable: under(dir, "state/mine/checkout", "state/objects", "unlisted/missing"),
		Hidden:   under(dir, "state", "home", "gone"),
	}, dir, []string{
		"grep mine state/mine/checkout/file", "grep ours state/objects/pack", "echo new >state/mine/made",
		"echo fresh >home/.agent/login", "echo x >/tmp/x", "echo x >/dev/null", "cat /etc/passwd",
	}, []string{
		"cat state/store", "ls state/other", "ls home/.ssh", "cat unlisted", "touch state/objects/x",
		"touch state/mine/checkout/x", "mv state/mine/checkout state/mine/moved",
		"test -w /usr", "test -w /etc", "ls /srv", "ls /mnt", "ls /var/log", "ls /run/user",
	})
	for _, name := range []string{"state/mine/made", "home/.agent/login"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if uid := int(info.Sys().(*syscall.Stat_t).Uid); uid != os.Geteuid() {
			t.Errorf("%s belongs to user %d", name, uid)
		}
	}
}

func TestAgentHasNoPrivilege(t *testing.T) {
	net, err := os.Readlink("/proc/self/ns/net")
	must(t, err)
	expect(t, Spec{}, "/", []string{
		"grep -E '^CapEff:.0+$' /proc/self/status", "grep -E '^NoNewPrivs:.1' /proc/self/status",
		"test $$ = 2", "readlink /proc/self/ns/net | grep -F '" + net + "'", "id -un",
	}, []string{
		"test -r /etc/shadow", "test -w /proc/sys/kernel/core_pattern", "test -w /proc/sysrq-trigger",
		fmt.Sprintf("grep -a test /proc/%d/comm", os.Getpid()), "test -e /proc/self/fd/5",
	})
}

func TestHiddenStaysHiddenByEveryName(t *testing.T) {
	dir := layout(t, `put shown/open ok; put shown/token secret; put shown/state/db secret; put shown/state/mine/file ok
		put shown/real secret; put rw/deep/er/config secret; put both secret
		ln -s shown alias; ln -s token shown/link; ln -s shown/real named; ln -s shown/token listed`)
	expect(t, Spec{
		Readable: under(dir, "alias", "listed", "both", "alias/state/mine"),
		Writable: under(dir, "rw"),
		Hidden:   append(under(dir, "shown/token", "alias/state", "named", "rw/deep/er/config", "both"), "/etc/passwd"),
	}, dir, []string{
		"grep ok alias/open", "grep ok shown/open", "grep ok alias/state/mine/file", "touch rw/deep/er/new",
	}, []string{
		"grep -Rs secret . | grep secret", "grep root /etc/passwd", "mv rw/deep rw/x", "mv rw/deep/er rw/deep/x", "rm rw/deep/er/config",
	})
}

func TestPlantedLinkIsNotMounted(t *testing.T) {
	dir := layout(t, "put secrets/key secret; mkdir root; ln -s ../secrets root/checkout")
	for _, spec := range []Spec{
		{Writable: under(dir, "root"), Readable: under(dir, "root/checkout")},
		{Writable: under(dir, "root/checkout/key", "root")},
	} {
		spec.Argv = []string{"true"}
		if _, err := (&Sandbox{}).Wrap(spec); err == nil || !strings.Contains(err.Error(), "root/checkout is a symbolic link") {
			t.Errorf("got %v", err)
		}
	}
}

// asSystem returns a copy of dir, whose folder etc is a system directory.
func asSystem(t *testing.T, dir string) string {
	// Root does not lend system directories, so anybody must be able to reach this one.
	open, err := os.MkdirTemp("/var/tmp", "sandbox-test-") //nolint:usetesting // t.TempDir is closed to other users
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { must(t, os.RemoveAll(open)) })
	layout(t, fmt.Sprintf("cp -a '%s'/. %s; chmod 755 %[2]s", dir, open))
	dirs, files, settings := systemDirs, systemFiles, settingsDir
	t.Cleanup(func() { systemDirs, systemFiles, settingsDir = dirs, files, settings })
	systemDirs, systemFiles, settingsDir = append(under(open, "etc"), dirs...), under(open, "etc/resolv.conf"), open+"/etc"
	return open
}

func TestSettingsThatAreNotEveryonesAreHidden(t *testing.T) {
	open := asSystem(t, layout(t, `put etc/default/chatbot secret; put etc/keys/key secret; put etc/default/locale ok; put etc/listed ok; put etc/ca ok
		chmod 755 etc etc/default; chmod 640 etc/default/chatbot; chmod 644 etc/default/locale etc/keys/key`))
	t.Setenv("SSL_CERT_FILE", open+"/etc/ca")
	expect(t, Spec{Readable: under(open, "etc/listed")}, open,
		[]string{"grep ok etc/default/locale", "grep ok etc/listed", "grep ok etc/ca"},
		[]string{"grep secret etc/default/chatbot", "grep secret etc/keys/key"})
}

func TestSystemFilesMayLeadElsewhere(t *testing.T) {
	dir := layout(t, `put etc/closed/state/mine/file ok; put etc/closed/state/db secret; put run/resolve/stub ok; put run/other secret
		put ca.pem ok; ln -s ../run/resolve/stub etc/resolv.conf; chmod 755 etc`)
	open := asSystem(t, dir)
	t.Setenv("SSL_CERT_FILE", open+"/ca.pem")
	expect(t, Spec{Hidden: under(open, "etc/closed/state"), Writable: under(open, "etc/closed/state/mine")}, open,
		[]string{"grep ok etc/resolv.conf", "grep ok ca.pem", "grep ok etc/closed/state/mine/file"},
		[]string{"cat run/other", "cat etc/closed/state/db"})
}

func TestEveryCertificateVariableLeadsSomewhere(t *testing.T) {
	var reads []string
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"} {
		file := layout(t, "put "+name+" ok") + "/" + name
		t.Setenv(name, file)
		reads = append(reads, "grep ok "+file)
	}
	expect(t, Spec{}, "/", reads, nil)
}

func TestSandboxesNest(t *testing.T) {
	dir := t.TempDir()
	expect(t, Spec{Writable: []string{dir}}, dir, []string{
		"bwrap --unshare-all --ro-bind / / --bind . $PWD --proc /proc --dev /dev --die-with-parent touch made && test -e made",
		"unshare --user --map-root-user --net true",
	}, nil)
}

func TestEverythingDiesWithTheGateway(t *testing.T) {
	probe(t)
	out, in, err := os.Pipe()
	must(t, err)
	defer out.Close()
	cmd := gateway(t, "confining", `trap '' TERM HUP; setsid sh -c 'echo ready; exec sleep 60' & sleep 60`)
	cmd.Stdout = in
	must(t, cmd.Start())
	must(t, in.Close())
	must(t, out.SetDeadline(time.Now().Add(30*time.Second)))
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		t.Errorf("got %q, %v", line, err)
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	// The pipe ends when the last process that holds it does.
	_, err = io.Copy(io.Discard, out)
	must(t, err)
}

func TestHardenHidesTheGatewayFromItsChildren(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read any process")
	}
	const script = `cat /proc/$PPID/environ; ls /proc/$PPID/fd && echo descriptors; (: </proc/$PPID/mem) && echo memory; echo done`
	out, err := gateway(t, "careless", script).Output()
	if err != nil || !strings.Contains(string(out), "canary") {
		t.Fatalf("without Harden the environment should show, got %q, %v", out, err)
	}
	if out, err = gateway(t, "hardened", script).Output(); string(out) != "done\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestWrapNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	for want, spec := range map[string]Spec{
		"command is empty":     {},
		"no-such-agent":        {Argv: []string{"no-such-agent"}},
		"would not be visible": {Argv: []string{"true"}, Dir: dir},
		"no such file":         {Argv: []string{"true"}, Dir: dir + "/missing"},
	} {
		if _, err := (&Sandbox{}).Wrap(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestProbeRefusesABubblewrapThatDoesNotWork(t *testing.T) {
	for want, script := range map[string]string{
		"install the package bubblewrap": "",
		"bubblewrap does not work here":  `put bwrap '#!/bin/sh\nexit 0'`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Setenv("PATH", layout(t, script))
			if _, err := Probe(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func BenchmarkStart(b *testing.B) {
	s, dir := probe(b), b.TempDir()
	for b.Loop() {
		run(b, s, Spec{Argv: []string{"true"}, Dir: dir, Writable: []string{dir}})
	}
}
