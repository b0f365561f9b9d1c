package proc

import (
	"os"
	"strconv"
	"unsafe"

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
	const stopped, zombie = 4, 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return process{}, false
	}
	return process{
		ID:      ID{PID: pid, Start: strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)},
		parent:  int(info.Eproc.Ppid),
		stopped: info.Proc.P_stat == stopped,
	}, true
}

// environment returns a process's environment together with its arguments, which the system keeps in the same block.
func environment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}

// memory returns the processes' physical footprint in bytes, since the resident size leaves out compressed pages.
func memory(ids []ID) (total uint64) {
	const pidRusage, version = 9, 0 // the call behind proc_pid_rusage
	for _, id := range ids {
		var usage struct {
			_         [72]byte
			footprint uint64
			_         [16]byte
		}
		//nolint:staticcheck // without cgo there is no other way to this call
		_, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, pidRusage, uintptr(id.PID), version, 0, uintptr(unsafe.Pointer(&usage)), 0)
		if errno == 0 {
			total += usage.footprint
		}
	}
	return total
}

func peerPID(socket int) int {
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}
