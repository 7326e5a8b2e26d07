// Package e2e tests the built binary as its users meet it: through simulated
// platforms, on both stores, with scripted and real agents.
package e2e
