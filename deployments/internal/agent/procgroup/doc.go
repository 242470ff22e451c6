// Package procgroup starts and stops a command together with its descendants.
package procgroup
