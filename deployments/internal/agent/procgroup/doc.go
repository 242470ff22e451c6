// Package procgroup starts and stops a command together with its descendants.
// If this process dies, the commands that it has started are killed.
package procgroup
