package home

// Change is the rename or the removal of a persona.
type Change struct {
	Persona string `json:"persona"`
	// NewName is set for a rename, and Remove for a removal.
	NewName string `json:"new_name,omitempty"`
	Remove  bool   `json:"remove,omitempty"`
}

// Names returns the names that the change concerns.
func (c Change) Names() []string {
	if c.Remove {
		return []string{c.Persona}
	}
	return []string{c.Persona, c.NewName}
}

func (c Change) String() string {
	if c.Remove {
		return "the removal of " + c.Persona
	}
	return "the rename of " + c.Persona + " to " + c.NewName
}
