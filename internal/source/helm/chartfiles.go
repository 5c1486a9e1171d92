package helm

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"
)

const subchartFolders = `^(charts/[^/._][^/]*/)*`

// The files that Helm parses or unpacks as it loads a chart, and the folders that may hold them.
var (
	parsedFile     = regexp.MustCompile(subchartFolders + `((Chart|requirements)\.(yaml|lock)|values\.yaml)$`)
	packedSubchart = regexp.MustCompile(subchartFolders + `charts/[^/._][^/]*\.tgz$`)
	chartFolder    = regexp.MustCompile(subchartFolders + `(charts/)?$`)
)

// eachParsedFile visits the YAML files that loading the chart would parse, in its subcharts too, packed or not.
// It passes over what cannot be read, which the loader reports.
func (o origin) eachParsedFile(visit func(file string, text []byte) error) error {
	w := chartWalk{visit, archive.NewBudgetedReader(archive.MaxDecompressedChartSize, archive.MaxChartTarEntryCount)}
	if o.Dir == "" {
		return w.archive(o.Path, o.Archive, 0)
	}
	rules, err := ignore.ParseFile(filepath.Join(o.Dir, ignore.HelmIgnore))
	if err != nil {
		rules = ignore.Empty()
	}
	return w.folder(o, rules, "")
}

type chartWalk struct {
	visit  func(file string, text []byte) error
	reader *archive.BudgetedReader
}

func (w chartWalk) folder(o origin, rules *ignore.Rules, folder string) error {
	entries, _ := os.ReadDir(filepath.Join(o.Dir, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		info, err := os.Stat(filepath.Join(o.Dir, name)) // Helm follows links
		switch {
		case err != nil || rules.Ignore(name, info):
			continue
		case info.IsDir() && chartFolder.MatchString(name+"/"):
			err = w.folder(o, rules, name)
		case info.Mode().IsRegular() && (parsedFile.MatchString(name) || packedSubchart.MatchString(name)):
			data, _ := w.reader.ReadFileWithBudget(filepath.Join(o.Dir, name), info.Size())
			err = w.file(o.Path, name, data, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w chartWalk) archive(location string, data []byte, depth int) error {
	files, _ := archive.LoadArchiveFilesWithBudget(bytes.NewReader(data), w.reader)
	for _, file := range files {
		if err := w.file(location, file.Name, file.Data, depth); err != nil {
			return err
		}
	}
	return nil
}

func (w chartWalk) file(location, name string, data []byte, depth int) error {
	switch {
	case parsedFile.MatchString(name):
		return w.visit(join(location, name), data)
	case packedSubchart.MatchString(name) && depth < archive.MaxChartDependencyDepth:
		return w.archive(join(location, name), data, depth+1)
	}
	return nil
}
