package helm

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"
)

// keyFuncs replace the template functions that make keys, certificates and salted hashes. Every key is Ed25519, the
// one kind that Go derives from a seed alone, and no hash is that of its password.
func (r *randomness) keyFuncs() template.FuncMap {
	funcs := template.FuncMap{
		"genPrivateKey": func(kind string) string {
			if !slices.Contains([]string{"", "rsa", "dsa", "ecdsa", "ed25519"}, kind) {
				return "Unknown type " + kind
			}
			return encodeKey(r.key())
		},
		"bcrypt": r.bcrypt,
		"htpasswd": func(user, password string) string {
			if strings.Contains(user, ":") {
				return "invalid username: " + user
			}
			return user + ":" + r.bcrypt(password)
		},
		"encryptAES": r.encryptAES,
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		withKey := reflect.ValueOf(sprigFuncs()[name+"WithKey"])
		funcs[name] = r.certificateFunc(reflect.TypeOf(sprigFuncs()[name]), withKey)
		funcs[name+"WithKey"] = r.certificateFunc(withKey.Type(), withKey)
	}
	return funcs
}

func (r *randomness) key() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(r.bytes(ed25519.SeedSize))
}

func encodeKey(key ed25519.PrivateKey) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it fails only for an unknown type
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// certificateFunc has Sprig check the arguments and fill in a certificate, whose type it does not export.
func (r *randomness) certificateFunc(signature reflect.Type, withKey reflect.Value) any {
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		key := r.key()
		if len(args) < withKey.Type().NumIn() {
			args = append(args, reflect.ValueOf(encodeKey(key)))
		}
		results := withKey.Call(args)
		if !results[1].IsNil() {
			return results
		}
		made := reflect.New(results[0].Type()).Elem()
		made.Set(results[0])
		issuer := made
		if ca := args[len(args)-2]; ca.Type() == made.Type() {
			issuer = ca
		}
		cert := made.FieldByName("Cert")
		cert.SetString(r.reissue(cert.String(), issuer.FieldByName("Key").String(), key))
		return []reflect.Value{made, results[1]}
	}).Interface()
}

// reissue takes the serial number and the dates of a certificate from own and the revision. It signs with own too,
// unless the issuer's key is Ed25519.
func (r *randomness) reissue(certPEM, issuerKeyPEM string, own ed25519.PrivateKey) string {
	// Sprig has just made the one and parsed the other.
	certBlock, _ := pem.Decode([]byte(certPEM))
	keyBlock, _ := pem.Decode([]byte(issuerKeyPEM))
	cert, err := x509.ParseCertificate(certBlock.Bytes)
	if err != nil {
		return certPEM
	}
	issuerKey, _ := x509.ParsePKCS8PrivateKey(keyBlock.Bytes)
	signer, isEd25519 := issuerKey.(ed25519.PrivateKey)
	if !isEd25519 {
		signer = own
	}
	cert.SerialNumber, cert.SignatureAlgorithm = new(big.Int).SetBytes(own.Seed()[:16]), x509.PureEd25519
	cert.NotBefore, cert.NotAfter = r.now(), r.now().Add(cert.NotAfter.Sub(cert.NotBefore).Round(time.Hour))
	issuer := &x509.Certificate{RawSubject: cert.RawIssuer}
	der, err := x509.CreateCertificate(rand.Reader, cert, issuer, cert.PublicKey, signer)
	if err != nil {
		return certPEM
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func (r *randomness) bcrypt(string) string {
	const saltAndHash = 53
	text := base64.RawStdEncoding.EncodeToString(r.bytes(saltAndHash))[:saltAndHash]
	return "$2a$10$" + strings.ReplaceAll(text, "+", ".")
}

// encryptAES gives what Sprig's decryptAES reads: the vector, then the padded text in CBC mode.
func (r *randomness) encryptAES(password, text string) (string, error) {
	var key [32]byte
	copy(key[:], password)
	block, err := aes.NewCipher(key[:])
	if err != nil || text == "" {
		return "", err
	}
	padding := aes.BlockSize - len(text)%aes.BlockSize
	data := slices.Concat(r.bytes(aes.BlockSize), []byte(text), bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
	return base64.StdEncoding.EncodeToString(data), nil
}
