// Package schemas holds the JSON Schemas of podfit's files, and the tests that hold each to the code.
package schemas
