package sessions

import (
	"strconv"
	"time"

	"chatbot/internal/ids"
)

// The names of all values, counts and logs. They are part of the stored format.

const (
	formatKey = "format"
	auditLog  = "audit"
)

func messageKey(id ids.Message) string   { return "message/" + string(id) }
func onceKey(key string) string          { return "once/" + key }
func noteKey(key string) string          { return "note/" + key }
func leaseKey(id ReplicaID) string       { return "replica/" + string(id) }
func transcriptLog(id ids.Thread) string { return "transcript/" + string(id) }
func contentLog(id ids.Thread) string    { return "content/" + string(id) }
func threadsLog(id ids.User) string      { return "threads/" + string(id) }

func usageKey(day time.Time, of Account, measure string) string {
	return "usage/" + day.UTC().Format(time.DateOnly) + "/" + string(of) + "/" + measure
}

func checkpointKey(id ids.Thread, repo, part string) string {
	return "checkpoint/" + string(id) + "/" + repo + "/" + part
}

func patchKey(id ids.Thread, of ApprovalID) string { return "patch/" + string(id) + "/" + string(of) }

func previewKey(id ids.Thread, of ApprovalID) string {
	return "preview/" + string(id) + "/" + string(of)
}

func slotKey(of ids.User, n int) string { return "slot/" + string(of) + "/" + strconv.Itoa(n) }

func fileKey(id ids.Thread, of DeliveryID) string {
	return "file/" + string(id) + "/" + strconv.Itoa(int(of))
}
