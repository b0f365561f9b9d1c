// Package upkeep looks after a home: it makes backups, removes old files and keeps repeats out of the log.
// Its subpackages alert the owner, diagnose a home and keep the last good version of each agent.
package upkeep
