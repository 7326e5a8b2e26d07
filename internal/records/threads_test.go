package records

import "testing"

func TestExportedTextCannotOverwriteALine(t *testing.T) {
	if got, want := harmless("rm -rf\rls\r\n\tok\x1b[2K\n"), "rm -rf\ufffdls\r\n\tok\ufffd[2K\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
