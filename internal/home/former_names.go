package home

import "slices"

// AddFormerName records a name that the persona has had. It is safe to repeat.
func (f Folder) AddFormerName(name string) error {
	names, _ := f.FormerNames().Read() // a damaged list is replaced, because it is used only for hints in error messages
	if slices.Contains(names, name) {
		return nil
	}
	if err := f.Create(); err != nil {
		return err
	}
	return f.FormerNames().Write(append(names, name))
}

// RenamedTo returns the present name of the persona that once had a name, or "" if none had it.
func (h Home) RenamedTo(former string) string {
	for _, folder := range h.Personas() {
		if names, _ := folder.FormerNames().Read(); slices.Contains(names, former) { // a damaged list names nobody
			return folder.Name()
		}
	}
	return ""
}
