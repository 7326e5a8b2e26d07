package e2e

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

var measuring = flag.Bool("measure", false, "run the TestMeasure benchmarks of the built binary, and print their table")

// table collects the benchmarks' figures, by measure and then by store.
var table struct {
	sync.Mutex
	measures []string
	figures  map[string]map[string]string
}

// onEachStore runs a benchmark, alone, on the embedded store and on Redis. It
// reports each figure with its unit.
func onEachStore(t *testing.T, run func(t *testing.T, redis bool, report func(measure, figure string))) {
	if !*measuring {
		t.Skip("a benchmark: add -measure")
	}
	for _, store := range []string{"embedded", "redis"} {
		t.Run(store, func(t *testing.T) {
			run(t, store == "redis", func(measure, figure string) {
				table.Lock()
				defer table.Unlock()
				if table.figures == nil {
					table.figures = map[string]map[string]string{}
				}
				if !slices.Contains(table.measures, measure) {
					table.measures, table.figures[measure] = append(table.measures, measure), map[string]string{}
				}
				table.figures[measure][store] = figure
			})
		})
	}
}

func printTable() {
	if len(table.measures) == 0 {
		return
	}
	rows := []string{"| Measure | Embedded | Redis |", "|---|---|---|"}
	for _, measure := range table.measures {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", measure, table.figures[measure]["embedded"], table.figures[measure]["redis"]))
	}
	fmt.Fprintln(os.Stdout, strings.Join(rows, "\n"))
}
