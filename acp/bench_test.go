package acp

import (
	"strings"
	"testing"
)

func benchmarkTurn(b *testing.B, update string, count int) {
	a := connect(b, Options{}, allCapabilities)
	s := a.session()
	output := []byte(strings.Repeat(updateLine("s", update), count))
	b.SetBytes(int64(len(output)))
	b.ReportAllocs()
	for b.Loop() {
		turn, prompt := a.prompt(s)
		go func() {
			must(a.conn.Write(output))
			a.reply(prompt, endTurn)
		}()
		events := 0
		for range turn.Events() {
			events++
		}
		equal(b, events, count)
	}
}

func BenchmarkBurstOf100000Chunks(b *testing.B) {
	benchmarkTurn(b, chunk("a few words of it "), 100_000)
}

func BenchmarkChunkOf50MiB(b *testing.B) { benchmarkTurn(b, chunk(strings.Repeat("x", 50<<20)), 1) }

func BenchmarkDiffOf50MiB(b *testing.B) {
	benchmarkTurn(b, `{"sessionUpdate":"tool_call_update","toolCallId":"c","content":[{"type":"diff","path":"p","newText":"`+
		strings.Repeat("x", 50<<20)+`"}]}`, 1)
}

func BenchmarkClose(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		c, _ := spawn(b, self("agent", ""), Options{})
		b.StartTimer()
		is(b, c.Close(), nil)
	}
}
