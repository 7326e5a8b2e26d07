package sessions

import (
	"context"
	"encoding/json"
)

// Observe has see called with each audit event that this store has written, less
// its content. Call it before the store is shared. See must not block.
func (s *Store) Observe(see func(Event)) { s.backend = observed{s.backend, see} }

type observed struct {
	Backend
	see func(Event)
}

func (o observed) Write(ctx context.Context, w Write) error {
	if err := o.Backend.Write(ctx, w); err != nil {
		return err
	}
	for _, entry := range w.Entries {
		var e Event
		if entry.Log == auditLog && json.Unmarshal(entry.Data, &e) == nil {
			o.see(e)
		}
	}
	return nil
}
