package acp_test

import (
	"context"
	"fmt"
	"log"

	"chatbot/acp"
)

// cannedAgent stands in for a real command, such as {"opencode", "acp"}.
var cannedAgent = []string{"sh", "-c", `
read initialize; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}'
read new;        echo '{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}'
read prompt;     echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Hello."}}}}'
                 echo '{"jsonrpc":"2.0","id":3,"result":{"stopReason":"end_turn"}}'`}

func Example() {
	if err := ask(context.Background(), "Say hello."); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Hello.
	// stopped: end_turn
}

func ask(ctx context.Context, question string) error {
	client, err := acp.Spawn(ctx, acp.Command{Argv: cannedAgent, Env: acp.Environ()}, acp.Options{})
	if err != nil {
		return err
	}
	defer client.Close()

	session, err := client.NewSession(ctx, acp.SessionConfig{Dir: "/srv/project"})
	if err != nil {
		return err
	}
	turn, err := session.Prompt(ctx, acp.Text(question))
	if err != nil {
		return err
	}
	for event := range turn.Events() {
		switch event := event.(type) {
		case acp.MessageChunk:
			fmt.Print(event.Text)
		case *acp.PermissionRequest:
			event.Dismiss() // or Select one of event.Options
		}
	}
	reason, err := turn.Result()
	if err != nil {
		return err
	}
	fmt.Println("\nstopped:", reason)
	return nil
}
