// Package upkeep looks after a home: it makes and restores backups, removes old files and keeps repeats out of the log.
// Its subpackages alert the owner, diagnose a home, rename and remove personas, keep a Mac awake, and keep the last
// good version of each agent.
package upkeep
