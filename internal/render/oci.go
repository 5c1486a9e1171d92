package render

import (
	"context"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/podfit/podfit/internal/result"
)

func pull(_ context.Context, address string, _ Options) (*helmchart.Chart, error) {
	return nil, result.BadInput(address, 0, "oci:// charts are not read yet: run `helm pull` and name the archive")
}
