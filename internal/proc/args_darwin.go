package proc

import (
	"encoding/binary"
	"strings"
)

// arguments reads the system's block, which has the number of arguments, the program's path, padding, the arguments,
// and then the environment.
func arguments(pid int) []string {
	const countSize = 4
	block := environment(pid)
	if len(block) < countSize {
		return nil
	}
	count := int(binary.NativeEndian.Uint32(block))
	_, afterPath, _ := strings.Cut(string(block[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(afterPath, "\x00"), "\x00")
	return words[:min(count, len(words))]
}
