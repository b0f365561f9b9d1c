package proc

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const countInput = 0x4004667f // FIONREAD

func pids() []int {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	all := make([]int, len(infos))
	for i := range infos {
		all[i] = int(infos[i].Proc.P_pid)
	}
	return all
}

func inspect(pid int) (process, bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return process{}, false
	}
	return process{ID{pid, strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)}, int(info.Eproc.Ppid)}, true
}

// environment also returns the arguments, which the system keeps in the same block.
func environment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}
