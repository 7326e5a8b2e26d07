package agents

import "os"

// DemoCommand is the hidden subcommand under which this program is the demo agent.
const DemoCommand = "demo-agent"

var demo = Profile{
	Command:    []string{self(), DemoCommand},
	ModeOption: "mode", AskValue: "ask", ReadOnlyValue: "read-only",
	Modes:        []string{"read-only", "ask"},
	SelfLimiting: true,
}

func self() string {
	path, _ := os.Executable()
	return path
}
