package helm

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// renderList renders a template of `- item` lines.
func renderList(t *testing.T, items string, opts Options) []string {
	t.Helper()
	text, err := renderTemplate(t, "items:\n"+items, opts)
	require.NoError(t, err)
	var doc struct{ Items []string }
	require.NoError(t, yaml.Unmarshal([]byte(text), &doc))
	return doc.Items
}

func TestRandomFunctionsDifferByCallAndRevisionButNotByRun(t *testing.T) {
	const key = `(genPrivateKey "rsa")`
	for _, call := range []string{
		"randAlphaNum 5", "randAlpha 5", "randAscii 5", "randNumeric 5", "randBytes 8", "randInt 0 1000000", "uuidv4",
		`shuffle "abcdefghij"`, key, `bcrypt "a"`, `htpasswd "a" "b"`, `encryptAES "a" "b"`,
		`(genCA "a" 1).Cert`, `(genCAWithKey "a" 1 ` + key + `).Cert`,
		`(genSelfSignedCert "a" nil nil 1).Key`, `(genSelfSignedCertWithKey "a" nil nil 1 ` + key + `).Cert`,
		`(genSignedCert "a" nil nil 1 (genCA "b" 1)).Cert`,
		`(genSignedCertWithKey "a" nil nil 1 (genCA "b" 1) ` + key + `).Cert`,
	} {
		t.Run(call, func(t *testing.T) {
			twice := strings.Repeat("- {{ "+call+" | quote }}\n", 2)
			install, upgrade := renderList(t, twice, Options{}), renderList(t, twice, Options{Upgrade: true})
			distinct := map[string]bool{install[0]: true, install[1]: true, upgrade[0]: true, upgrade[1]: true}
			assert.Len(t, distinct, 4)
			assert.Equal(t, install, renderList(t, twice, Options{}))
			assert.Equal(t, upgrade, renderList(t, twice, Options{Upgrade: true}))
		})
	}
}

func TestAnUpgradeNeverRepeatsADigitByLuck(t *testing.T) {
	const digits = "{{ range until 50 }}- {{ randNumeric 1 | quote }}\n{{ end }}"
	upgrade := renderList(t, digits, Options{Upgrade: true})
	for i, digit := range renderList(t, digits, Options{}) {
		assert.NotEqual(t, digit, upgrade[i])
	}
}

func TestTheClockMovesOnlyBetweenRevisions(t *testing.T) {
	const times = `- {{ dateInZone "Jan 2 15:04:05" now "UTC" | quote }}
- {{ htmlDateInZone "no time" "UTC" | quote }}
- {{ ago (now | dateModify "-1h") }}
- {{ durationRound (now | dateModify "-49h") }}`
	assert.Equal(t, []string{"Jun 15 12:30:30", "2026-06-15", "1h0m0s", "2d"}, renderList(t, times, Options{}))
	assert.Equal(t, []string{"Jun 16 13:31:31", "2026-06-16", "1h0m0s", "2d"},
		renderList(t, times, Options{Upgrade: true}))
}

func TestGeneratedSecretsAreWellFormed(t *testing.T) {
	made := renderList(t, `{{ $ca := genCA "ca" 9 }}{{ $ca = buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}
{{- $cert := genSignedCert "web" (list "10.0.0.1") (list "web.test") 9 $ca }}
- {{ quote $ca.Cert }}
- {{ quote $cert.Cert }}
- {{ quote $cert.Key }}
- {{ encryptAES "key" "plain" | decryptAES "key" }}`, Options{})
	pair, err := tls.X509KeyPair([]byte(made[1]), []byte(made[2]))
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(made[0])))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "web.test", CurrentTime: frozen().now()})
	require.NoError(t, err)
	assert.Equal(t, "plain", made[3])

	_, err = renderTemplate(t, `{{ genSelfSignedCert "a" (list "no address") nil 1 }}`, Options{})
	require.ErrorContains(t, err, "error parsing ip")
}

func TestRandomNamesStayAsBaselinesHaveThemUnlessTheyClash(t *testing.T) {
	inFolder(t, map[string]string{
		"c/Chart.yaml": chartfile("c"),
		"c/templates/t.yaml": configMap("a-{{ randAlphaNum 5 }}") +
			"data: {x: {{ randAlpha 5 }}, z: {{ randAlpha 5 }}}\n---\n" + configMap("b-{{ uuidv4 | trunc 4 }}") +
			"{{ range until 3 }}---\n" + configMap("c-{{ randAlphaNum 5 }}") + "{{ end }}",
	})
	docs, err := renderChart(t, "c", Options{})
	require.NoError(t, err)
	names := map[string]map[string]string{}
	for _, doc := range docs {
		var object struct {
			Metadata struct{ Name string }
			Data     map[string]string
		}
		require.NoError(t, yaml.Unmarshal(doc.YAML, &object))
		names[object.Metadata.Name] = object.Data
	}
	assert.Len(t, names, 5)
	for _, name := range []string{"a-x7k2m", "b-7d9f", "c-x7k2m"} {
		assert.Contains(t, names, name)
	}
	assert.NotEqual(t, names["a-x7k2m"]["x"], names["a-x7k2m"]["z"])
}

func TestAnUpgradeLooksUpWhatIsInstalled(t *testing.T) {
	var crd map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(widgetCRD("example.com")), &crd))
	installed := []map[string]any{crd, {
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": "default", "name": "s"},
		"stringData": map[string]any{"password": "kept"},
	}}
	assert.Equal(t, []string{"kept", "0", "1", "true"}, renderList(t, `
- {{ (lookup "v1" "Secret" "default" "s").data.password | b64dec }}
- {{ lookup "v1" "Secret" "other" "s" | len | quote }}
- {{ (lookup "v1" "Secret" "" "").items | len | quote }}
- {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}`, Options{Upgrade: true, Installed: installed}))
}
