//go:build !unix

package atomicfile

import "os"

// Here no path names a descriptor, so the only ones are those of standard output and standard error.
func checkDescriptor(int) error { return nil }

func writeDescriptor(fd int, data []byte) error {
	stream := os.Stdout
	if fd == 2 {
		stream = os.Stderr
	}
	_, err := stream.Write(data)
	return err
}

func checkAccess(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
