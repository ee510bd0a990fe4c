package servertest

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// HoldReleased fails for each line of testdata/released.txt that is no longer offered. With keep, it
// then records all that is offered.
func HoldReleased(t testing.TB, offered []string, keep bool) {
	t.Helper()
	const file = "testdata/released.txt"
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); !slices.Contains(offered, line) {
			t.Errorf("this was released, and is gone or has changed: %s", line)
		}
	}
	if keep && !t.Failed() {
		if err := os.WriteFile(file, []byte(strings.Join(slices.Sorted(slices.Values(offered)), "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
