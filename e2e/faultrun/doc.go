// Package faultrun has no code but its tests, which keep three gateways busy on
// Redis while things break around them. A checker then judges the run by what the
// simulators, the agents' log and /proc show, and never by the gateways' own word.
//
// Only the checker's own tests run by default. docs/reliability.md has the flags.
package faultrun
