// Package safely keeps a panic in one job or request from ending the process.
package safely

import (
	"fmt"
	"runtime/debug"
)

// Run gives work's error, or its panic as one that holds the stack. Every
// goroutine that runs a part of a request or a background job starts with it.
func Run(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
