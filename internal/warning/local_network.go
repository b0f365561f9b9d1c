package warning

// AllowLocalNetwork is the remedy when macOS denies the local network to the login service.
const AllowLocalNetwork = "If it works from a terminal, allow pantheon in System Settings > Privacy & Security > Local Network."
