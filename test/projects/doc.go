// Package projects tests promise P9, that people see only their projects, on every surface at once.
package projects
