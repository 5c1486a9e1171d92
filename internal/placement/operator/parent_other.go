//go:build unix && !linux

package operator

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
