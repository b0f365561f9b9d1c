package proc

// Args returns the process's command line, or nothing if it has ended.
func (id ID) Args() []string {
	args := arguments(id.PID)
	if !id.Alive() {
		return nil
	}
	return args
}

// Find returns the live processes whose command line matches.
func Find(matches func(args []string) bool) []ID {
	var found []ID
	for _, pid := range pids() {
		if p, ok := inspect(pid); ok && matches(arguments(pid)) {
			found = append(found, p.ID)
		}
	}
	return found
}
