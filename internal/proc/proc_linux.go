package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const countInput = unix.TIOCINQ

// Start times count from boot, so that setting the clock changes no ID.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func pids() []int {
	entries, _ := os.ReadDir("/proc")
	var all []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

func inspect(pid int) (process, bool) {
	const state, parent, start = 0, 1, 19 // fields after the program's name
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, false
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= start || fields[state] == "Z" || fields[state] == "X" {
		return process{}, false
	}
	ppid, _ := strconv.Atoi(fields[parent])
	return process{
		ID:      ID{PID: pid, Start: bootID() + "/" + fields[start]},
		parent:  ppid,
		stopped: fields[state] == "T",
	}, true
}

func environment(pid int) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // another user's is unreadable
	return data
}

// memory returns the bytes that the processes hold. It counts swap too, and leaves out the mapped programs that all sessions share.
func memory(ids []ID) (total uint64) {
	for _, id := range ids {
		status, _ := os.ReadFile("/proc/" + strconv.Itoa(id.PID) + "/status") // it may have just ended
		for line := range strings.Lines(string(status)) {
			fields := strings.Fields(line)
			if len(fields) > 1 && isCountedMemory(fields[0]) {
				kilobytes, _ := strconv.ParseUint(fields[1], 10, 64)
				total += kilobytes << 10
			}
		}
	}
	return total
}

func isCountedMemory(label string) bool {
	return label == "RssAnon:" || label == "RssShmem:" || label == "VmSwap:"
}

func peerPID(socket int) int {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(peer.Pid)
}
