package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/internal/ids"
	"chatbot/sessions/redisstore/redistest"
)

// migrateFails runs the command, and returns what it said.
func (w *world) migrateFails() string {
	w.Helper()
	out, err := w.command("migrate").CombinedOutput()
	equal(w, "migrate fails", err != nil, true)
	return string(out)
}

func TestAThreadGoesOnInRedisAfterAMigration(t *testing.T) {
	w := newWorld(t, setup{options: `permission_mode = "bypassPermissions"`})
	embedded, redis := w.env, "REDIS_URL="+redistest.Start(t)
	w.has(w.migrateFails(), "set REDIS_URL")
	w.env = append(w.env, redis)
	w.has(w.migrateFails(), "no store to migrate")

	w.env = embedded
	w.serve()
	question := w.ask(script.Say("pelican"), script.Edit("a.txt", "heron"))
	w.answer(question.Thread, 1)
	w.env = append(w.env, redis)
	w.has(w.migrateFails(), "stop it first")
	w.stop(syscall.SIGTERM)

	w.env = embedded
	records := func() string { return w.cli("sessions", "export", string(question.Thread)) + w.cli("audit") }
	file := func() []byte {
		data, err := os.ReadFile(filepath.Join(w.state, "store.db"))
		w.must(err)
		return data
	}
	before, fileBefore := records(), file()
	w.env = append(w.env, redis)
	w.serve()
	w.has(w.gateway.log(), "`chatbot migrate`")
	w.stop(syscall.SIGTERM)
	w.has(w.cli("migrate"), "Copied 1 thread ", "chatbot serve", "store.db is unchanged")
	w.has(w.cli("migrate"), "Copied 0 threads", "An earlier run had copied 1 thread")
	equal(w, "transcript and audit log", records(), before)
	equal(w, "the file is unchanged", bytes.Equal(file(), fileBefore), true)

	w.serve()
	w.has(w.gateway.log(), "¬chatbot migrate")
	w.Redeliver(question.ID)
	w.has(w.followUp(question.Thread, script.Recall("pelican"), script.Read("a.txt")).Body, script.Remembered, "heron")
	equal(w, "sessions", len(w.received("session/new")), 1)
	equal(w, "prompts", len(w.prompts()), 2)
}

func TestTheGatewayGoesOnAcrossASentinelFailover(t *testing.T) {
	w := newWorld(t, setup{})
	redis := redistest.NewSentinel(t, redistest.Options{TLS: true})
	_, roots, _ := strings.Cut(w.net.Env()[1], "SSL_CERT_FILE=")
	simulators, err := os.ReadFile(roots)
	w.must(err)
	w.env = append(w.env, "REDIS_URL="+redis.URL(), "SSL_CERT_FILE="+w.write("roots.pem", string(simulators)+redistest.Certificate()))
	w.serve()
	thread := w.ask(script.Say("pelican")).Thread
	w.answer(thread, 1)
	redis.Failover()
	w.has(w.followUp(thread, script.Recall("pelican")).Body, script.Remembered)
}

// fillDisk makes every write of the gateway's to a file fail, until free is called.
func (w *world) fillDisk() (free func()) {
	if _, err := exec.LookPath("prlimit"); err != nil && os.Getenv("CI") == "" {
		w.Skip(err)
	}
	limit := func(size string) {
		w.must(exec.Command("prlimit", "--pid", strconv.Itoa(w.gateway.cmd.Process.Pid), "--fsize="+size+":").Run())
	}
	limit("0")
	return func() { limit("unlimited") }
}

func TestAFullDiskGrantsNothingAndLosesNothing(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Say("I will edit it."), script.Edit("a.txt", "x")).Thread
		allow := w.button(thread, "Allow")
		free := w.fillDisk()
		filled, used := time.Now(), w.cpuTime(w.gateway)
		w.told(w.ada, "try again", func() { w.Click(w.ada, allow) })
		var unstored ids.Thread
		ask := func() { unstored = w.ask(script.Say("stored at last")).Thread }
		if w.slack != nil { // which delivers again what was not acknowledged
			ask()
		} else {
			w.told(w.ada, "try again", ask)
		}
		w.awaitLog(w.gateway, "lost touch with the store")
		w.has(w.gateway.log(), "store.db", "file too large")
		equal(w, "the gateway spins", w.cpuTime(w.gateway)-used > time.Since(filled)/4, false)
		w.has(w.decisions(), "¬allow")
		equal(w, "prompts", len(w.prompts()), 1)

		free()
		w.has(shows(w.answer(thread, 1)), "Interrupted", "[Retry]")
		if w.slack == nil {
			ask()
		}
		equal(w, "the answer", w.answer(unstored, 1).Body, "stored at last")
		w.has(w.decisions(), "¬allow")
		equal(w, "files", len(w.inWorkspaces("a.txt")), 0)
		equal(w, "prompts", len(w.prompts()), 2)
	})
}
