package suite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// Find lists suite files, each once. A file counts whatever its name; a folder gives every *.suite.yaml or
// *.suite.yml below it, outside hidden folders, in order. No path means the working folder.
func Find(paths []string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var files []string
	var errs []error
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := findIn(path)
		errs = append(errs, err)
		for _, file := range found {
			absolute, err := filepath.Abs(file)
			if err != nil {
				return nil, err
			}
			if !seen[absolute] {
				seen[absolute] = true
				files = append(files, file)
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return files, nil
}

func findIn(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, result.BadInput(root, 0, "%v", yamldoc.Cause(err))
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return result.BadInput(filepath.Join(root, path), 0, "%v", yamldoc.Cause(err))
		case path != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && isSuiteName(entry.Name()):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = result.BadInput(root, 0, "holds no *.suite.yaml file; `podfit init PATH` writes a first one")
	}
	return files, err
}

func isSuiteName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".suite.yaml") || strings.HasSuffix(name, ".suite.yml")
}
