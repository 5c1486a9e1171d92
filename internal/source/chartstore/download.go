package chartstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	helmrepo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
	"github.com/podfit/podfit/internal/source/helm"
	"github.com/podfit/podfit/internal/source/repo"
	"github.com/podfit/podfit/internal/util/atomicfile"
	"github.com/podfit/podfit/internal/util/fspath"
)

// download puts a chart in the cache. An exact version that is there already needs no request.
func (s *Store) download(ctx context.Context, ref helm.Ref) (location helm.Location, err error) {
	entry, err := entryOf(ref.Repository)
	if err != nil {
		return location, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return location, failed(err)
	}
	cache = filepath.Join(cache, "podfit", "charts", fmt.Sprintf("%.8x", sha256.Sum256([]byte(entry.URL))))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return location, failed(err)
	}
	// The name has no version, so that a finding stays the same one after an update.
	location.Path = repo.WithoutLogin(entry.URL) + "/" + ref.Name
	location.File = filepath.Join(cache, url.QueryEscape(ref.Name+"-"+ref.Version)+".tgz")
	_, err = semver.StrictNewVersion(strings.TrimPrefix(ref.Version, "v"))
	if (err == nil || strings.Contains(ref.Version, "@")) && fspath.IsFile(location.File) {
		return location, nil
	}
	var archive []byte
	if registry.IsOCI(entry.URL) {
		archive, err = s.pull(ctx, entry.URL+"/"+ref.Name, ref.Version)
	} else {
		archive, err = interruptibly(ctx, func() ([]byte, error) { return s.get(entry, ref, cache) })
	}
	switch {
	case ctx.Err() != nil:
		return location, ctx.Err()
	case err == nil:
		return location, failed(atomicfile.Write(location.File, archive))
	case errors.Is(err, result.ErrOutage):
		return location, err
	case isOutage(err):
		return location, failed(err)
	}
	return location, errors.New(repo.WithoutLogin(err.Error()))
}

// failed marks an error, if there is one, as the environment's.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", result.ErrOutage, repo.WithoutLogin(err.Error()))
}

// Helm's getter has a response's status only in the text of its error.
var failingServer = regexp.MustCompile(`^failed to fetch \S+ : (5\d\d|429)\b`)

// isOutage tells a repository that cannot be reached, or that fails, from one that lacks or refuses the chart.
func isOutage(err error) bool {
	_, unreachable := errors.AsType[net.Error](err)
	return unreachable && !errors.Is(err, http.ErrSchemeMismatch) ||
		errors.Is(err, io.ErrUnexpectedEOF) || failingServer.MatchString(err.Error())
}

// entryOf returns what `helm repo add` has recorded for an address or an alias, or else the address alone.
func entryOf(address string) (*helmrepo.Entry, error) {
	address = strings.TrimSuffix(address, "/")
	known, err := helmrepo.LoadFile(
		cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml")))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, entry := range known.Repositories {
		if entry == nil {
			continue
		}
		entry.URL = strings.TrimSuffix(entry.URL, "/")
		if address == entry.URL || address == "@"+entry.Name || address == "alias:"+entry.Name {
			return entry, nil
		}
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" ||
		parsed.Scheme != "http" && parsed.Scheme != "https" && parsed.Scheme != "oci" {
		return nil, errors.New("it has no http, https or oci address to be fetched from")
	}
	return &helmrepo.Entry{URL: address}, nil
}

func (s *Store) pull(ctx context.Context, address, version string) ([]byte, error) {
	if _, digest, pinned := strings.Cut(version, "@"); pinned {
		address, version = address+"@"+digest, ""
	} else if _, err := semver.NewConstraint(version); err != nil && version != "" {
		address, version = address+":"+version, ""
	}
	archive, err := helm.Pull(ctx, address, helm.Options{Version: version, PlainHTTP: s.PlainHTTP})
	if bad, ok := errors.AsType[*result.InputError](err); ok {
		return nil, errors.New(bad.Message)
	}
	return archive, failed(err)
}

// get downloads from a Helm repository. Its getters are Helm's built-in ones, so no plugin runs.
func (s *Store) get(entry *helmrepo.Entry, ref helm.Ref, cache string) ([]byte, error) {
	entry.Name = "repository" // of its index in the cache
	client, err := helmrepo.NewChartRepository(entry, getter.Getters(getter.WithTimeout(helm.MaxPullTime)))
	if err != nil {
		return nil, err
	}
	client.CachePath = cache
	index, err := s.indexes.Do(entry.URL, func() (*helmrepo.IndexFile, error) {
		file, err := client.DownloadIndexFile()
		if err != nil {
			return nil, err
		}
		return helmrepo.LoadIndexFile(file)
	})
	if err != nil {
		return nil, err
	}
	version, err := index.Get(ref.Name, ref.Version)
	if err != nil || len(version.URLs) == 0 {
		return nil, errors.New("the repository has no such chart or version")
	}
	address, err := helmrepo.ResolveReferenceURL(entry.URL, version.URLs[0])
	if err != nil {
		return nil, err
	}
	if registry.IsOCI(address) {
		return s.pull(context.Background(), address, "")
	}
	archive, err := client.Client.Get(address,
		getter.WithURL(entry.URL), getter.WithMaxResponseBodySize(yamldoc.MaxBytes),
		getter.WithBasicAuth(entry.Username, entry.Password), getter.WithPassCredentialsAll(entry.PassCredentialsAll),
		getter.WithTLSClientConfig(entry.CertFile, entry.KeyFile, entry.CAFile),
		getter.WithInsecureSkipVerifyTLS(entry.InsecureSkipTLSVerify))
	if err != nil {
		return nil, err
	}
	return archive.Bytes(), nil
}

// interruptibly gives up on work that takes no context.
func interruptibly(ctx context.Context, work func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
