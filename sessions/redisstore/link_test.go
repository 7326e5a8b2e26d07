package redisstore

import (
	"errors"
	"testing"
	"testing/synctest"
)

func TestARepeatedCallFailsWithItsOwnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("connection refused")
		if _, err := retry(t.Context(), func() (int, error) { return 0, cause }); err.Error() != cause.Error() {
			t.Errorf("error = %q, want %q", err, cause)
		}
	})
}
