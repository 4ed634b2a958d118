package localstack

import "slices"

// processInfo is a row of the system's process table.
type processInfo struct {
	pid, parent int
	state       rune // the letter that ps shows
}

func (i processInfo) isDead() bool   { return i.state == 'Z' || i.state == 'X' }
func (i processInfo) isHalted() bool { return i.state == 'T' || i.isDead() }

func listChildren(pid int) []processInfo {
	return slices.DeleteFunc(listProcesses(), func(i processInfo) bool { return i.parent != pid })
}
