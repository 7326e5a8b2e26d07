package workspace

import (
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"chatbot/acp"
)

// The test runs itself again, as the gateway that is killed in the middle of a fetch.
func TestGitsHelperIsReapedAfterAKill(t *testing.T) {
	if tag := os.Getenv("GATEWAY_TAG"); tag != "" {
		m := open(t, Repo{URL: os.Getenv("GATEWAY_URL")}, Options{Dir: os.Getenv("GATEWAY_DIR"), Marks: []string{acp.MarkVariable(tag)}})
		t.Fatal(m.Sync(t.Context(), "demo"))
	}
	r, tag := serve(t), rand.Text()
	asked, hungUp := make(chan struct{}), make(chan struct{})
	r.answer(func(_ http.ResponseWriter, req *http.Request) {
		close(asked)
		select {
		case <-req.Context().Done():
			close(hungUp)
		case <-t.Context().Done():
		}
	})
	await := func(event <-chan struct{}, failure string) {
		select {
		case <-event:
		case <-time.After(15 * time.Second):
			t.Fatal(failure)
		}
	}
	gateway := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
	gateway.Env = append(os.Environ(), "GATEWAY_TAG="+tag, "GATEWAY_URL="+r.url(), "GATEWAY_DIR="+t.TempDir())
	must(t, gateway.Start())
	await(asked, "no fetch began")
	must(t, gateway.Process.Kill())
	_ = gateway.Wait()
	must(t, acp.Reap(tag))
	await(hungUp, "git's helper still holds its connection")
}
