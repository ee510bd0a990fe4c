package config

import (
	"fmt"
	"strings"
)

// MaxQueueNameBytes bounds a queue's name, and every other name in the settings.
const MaxQueueNameBytes = 253

// CheckQueueName says why name cannot be one part of a queue's path, or returns nil.
func CheckQueueName(name string) error { return checkName(name, "_-") }

// CheckQueuePath says why path cannot be a queue's name or full path, or returns nil.
func CheckQueuePath(path string) error {
	if strings.Count(path, ".") > MaxQueueDepth {
		return fmt.Errorf("queues may be only %d deep", MaxQueueDepth)
	}
	for name := range strings.SplitSeq(path, ".") {
		if err := CheckQueueName(name); err != nil {
			return fmt.Errorf("each name in a path such as root.batch %w", err)
		}
	}
	return nil
}

// CheckID says why id cannot name a partition, a node, a request or a sub-cluster, or returns nil.
func CheckID(id string) error { return checkName(id, "._:-") }

// checkName accepts letters and digits, and the punctuation after the first of them.
func checkName(name, punctuation string) error {
	ok := name != "" && len(name) <= MaxQueueNameBytes
	for i := 0; ok && i < len(name); i++ {
		b := name[i]
		ok = 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || i > 0 && strings.IndexByte(punctuation, b) >= 0
	}
	if ok {
		return nil
	}
	return fmt.Errorf("must be 1 to %d of A-Z a-z 0-9 %s, starting with a letter or digit, not %s",
		MaxQueueNameBytes, strings.Join(strings.Split(punctuation, ""), " "), quote(name))
}
