package render

import (
	"context"
	"errors"
	"io"

	"github.com/podfit/podfit/internal/model/yamldoc"
)

func readFiles(ctx context.Context, paths []string, stdin io.Reader) ([]yamldoc.Document, error) {
	var docs []yamldoc.Document
	var errs []error
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name, text, err := yamldoc.ReadPath(path, stdin)
		docs = append(docs, yamldoc.Split(name, text)...)
		errs = append(errs, err)
	}
	return docs, errors.Join(errs...)
}
