package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
)

var picture = simtest.File{Name: "graph.png", MIME: "image/png", Content: string(script.PNG())}

// attached returns the content of every attachment that has been saved, sorted.
func (w *world) attached() string {
	return strings.Join(slices.Sorted(slices.Values(w.inWorkspaces(filepath.Join(".chatbot-attachments", "*", "*")))), "|")
}

func TestAttachmentsReachTheAgent(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.Share(w.ada, w.general, script.Run(script.Blocks()), picture,
			simtest.File{Name: "../notes.md", Content: "notes"}, simtest.File{Name: "log.txt", Content: "one"}, simtest.File{Name: "log.txt", Content: "two"},
			simtest.File{Name: "paper.pdf", MIME: "application/pdf", Content: "%PDF-1.7 paper"},
		).Thread
		answer := strings.ReplaceAll(w.answer(thread, 1).Body, `\`, "")
		w.has(answer, "block: image image/png", "block: resource_link application/pdf")
		equal(w, "embedded texts", strings.Count(answer, "block: resource text/plain"), 3)
		equal(w, "saved", w.attached(), "%PDF-1.7 paper|notes|one|two|"+picture.Content)
		w.Reply(w.ada, thread, "!diff")
		w.see(thread, "Nothing has been changed")
	})
}

func TestAnAgentThatTakesOnlyTextGetsFilesAndTheirCountIsCapped(t *testing.T) {
	w := start(t, setup{switches: agenttest.Switches{NoMedia: true}})
	answer := shows(w.answer(w.Share(w.ada, w.general, script.Run(script.Blocks()), slices.Repeat([]simtest.File{picture}, 11)...).Thread, 1))
	equal(w, "links", strings.Count(strings.ReplaceAll(answer, `\`, ""), "block: resource_link image/png"), 10)
	w.has(answer, "past the limit of 10 files")
}

func TestTheAgentsFilesAndTheWorkspacesAreUploaded(t *testing.T) {
	onBoth(t, setup{options: unasked}, func(w *world) {
		secret := w.write("outside", "private")
		thread := w.ask(script.Image(), script.Resource("report.csv", "text/csv", "a,b"), script.Shell("ln -s "+secret+" link")).Thread
		equal(w, "image", w.file(thread, ".png").File, picture.Content)
		equal(w, "resource", w.file(thread, "report.csv").File, "a,b")
		w.answer(thread, 1)

		w.Reply(w.ada, thread, "!file `README.md`")
		readme, err := os.ReadFile(filepath.Join(w.repo, "README.md"))
		w.must(err)
		equal(w, "file", w.file(thread, "README.md").File, string(readme))
		for _, path := range []string{"link", "../../record.json", secret, ".git/config", "typo.md"} {
			w.Reply(w.ada, thread, "!file "+path)
		}
		w.see(thread, "There is no file typo.md")
		equal(w, "refusals", strings.Count(w.screen(thread), "⚠️"), 5)
	})
}

func TestASignInPageNeverReachesTheAgent(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		modes := []slacksim.FileServer{slacksim.ServeSignInPage, slacksim.RedirectElsewhere}
		if w.discord != nil {
			w.discord.ServePages(true)
			modes = modes[:1]
		}
		for _, mode := range modes {
			if w.slack != nil {
				w.slack.SetFileServer(mode)
			}
			w.has(shows(w.answer(w.Share(w.ada, w.general, script.Run(script.Blocks()), picture).Thread, 1)), "no blocks", "graph.png, which could not be fetched")
		}
		equal(w, "saved", w.attached(), "")
	})
}
